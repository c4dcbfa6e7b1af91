package sofic

import (
	"context"
	"math/big"
)

// Conjugate graphs have shift-equivalent adjacency matrices, and so the same
// Bowen-Franks groups, the cokernels of I - A^n. These are compared by their ranks
// modulo small primes. A shift of finite type is conjugate to its graph, and by
// Krieger's theorem conjugate irreducible shifts have conjugate Fischer covers.

const highestPower = 12

func (c *comparison) byBowenFranks(ctx context.Context) (*Certificate, error) {
	if (c.x.StrictlySofic || c.y.StrictlySofic) && (!c.x.Irreducible || !c.y.Irreducible) {
		return nil, nil
	}
	for n := 1; n <= highestPower; n++ {
		for _, prime := range []int{2, 3, 5, 7, 11, 13} {
			if err := c.options.Budget.checkOrder(ctx, max(c.x.Graph.States, c.y.Graph.States), "a Bowen-Franks group"); err != nil {
				return nil, err
			}
			if x, y := c.x.Graph.fixedDimension(n, prime), c.y.Graph.fixedDimension(n, prime); x != y {
				return &Certificate{Kind: ByBowenFranks, Length: n, Prime: prime, Counts: []*big.Int{big.NewInt(x), big.NewInt(y)}}, nil
			}
		}
	}
	return nil, nil
}

// fixedDimension is the nullity of A^n - I modulo a prime.
func (g Graph) fixedDimension(n, prime int) (nullity int64) {
	pivots := make([][]int, g.States) // by leading column
	for s := range g.States {
		row := make([]int, g.States)
		row[s] = 1
		for range n {
			next := make([]int, g.States)
			for _, e := range g.Edges {
				next[e.To] = (next[e.To] + row[e.From]) % prime
			}
			row = next
		}
		row[s] = (row[s] - 1) % prime
		if !eliminate(row, pivots, prime) {
			nullity++
		}
	}
	return nullity
}

// eliminate reduces a row by the pivots, and reports whether anything is left to become one.
func eliminate(row []int, pivots [][]int, prime int) bool {
	for j, pivot := range pivots {
		lead := row[j]
		if lead == 0 {
			continue
		}
		if pivot == nil {
			pivots[j] = row
			return true
		}
		for k := j; k < len(row); k++ {
			row[k] = (row[k]*pivot[j] - lead*pivot[k]) % prime
		}
	}
	return false
}
