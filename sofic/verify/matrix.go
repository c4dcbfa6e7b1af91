package verify

import (
	"errors"
	"maps"
	"math"
	"math/big"
	"slices"
)

// matrix is sparse: row, then column, to a non-zero entry.
type matrix []map[int]int

// matrices returns the adjacency matrix of each strongly connected component
// that has a cycle. An arc whose second track is 1 counts as -1.
func (g graph) matrices() []matrix {
	g = g.cyclic()
	class, count := g.classes()
	all, row := make([]matrix, count), make([]int, g.n)
	for v, k := range class {
		row[v], all[k-1] = len(all[k-1]), append(all[k-1], map[int]int{})
	}
	for _, a := range g.arcs {
		all[class[a.from]-1][row[a.from]][row[a.to]] += 1 - 2*a.label[1]
	}
	return all
}

// condensed has m's non-zero eigenvalues. If m = DE, where E holds m's distinct rows, it goes to ED, transposed.
func (c *checker) condensed(m matrix) matrix {
	for unchanged := 0; unchanged < 2 && c.within(len(m)); unchanged++ {
		var rows names
		class := make([]int, len(m))
		for i, row := range m {
			var entries []int
			for _, j := range slices.Sorted(maps.Keys(row)) {
				if row[j] != 0 {
					entries = append(entries, j, row[j])
				}
			}
			class[i] = rows.of(entries...)
		}
		next := make(matrix, len(rows.lists))
		for i := range next {
			next[i] = map[int]int{}
		}
		for i, entries := range rows.lists {
			for entry := range slices.Chunk(entries, 2) {
				next[class[entry[0]]][i] += entry[1]
			}
		}
		if len(next) < len(m) {
			unchanged = -1
		}
		m = next
	}
	return m
}

// determinant returns det(I - xM) by the recurrence of Faddeev and LeVerrier.
func (c *checker) determinant(m matrix) poly {
	m = c.condensed(m)
	n, p := len(m), poly{big.NewInt(1)}
	if !c.within(n * n / 2) {
		return p
	}
	b, next := make([]big.Int, n*n), make([]big.Int, n*n)
	var term big.Int
	for k := 1; k <= n && c.within(0); k++ {
		for i := range n {
			b[i*n+i].Add(&b[i*n+i], p[k-1])
		}
		trace := new(big.Int)
		for i, row := range m {
			target := next[i*n : (i+1)*n]
			for j := range target {
				target[j].SetInt64(0)
			}
			for l, value := range row {
				factor := big.NewInt(int64(value))
				for j := range target {
					target[j].Add(&target[j], term.Mul(factor, &b[l*n+j]))
				}
			}
			trace.Add(trace, &target[i])
		}
		p, b, next = append(p, trace.Quo(trace, big.NewInt(int64(-k)))), next, b
	}
	for p[len(p)-1].Sign() == 0 {
		p = p[:len(p)-1]
	}
	return p
}

// radius returns exact bounds on the spectral radius of an irreducible
// non-negative matrix: the extremes of (Mv)_i / v_i for a positive v.
func (c *checker) radius(m matrix) (low, high *big.Rat) {
	m = c.condensed(m)
	v := slices.Repeat([]float64{1}, len(m))
	for c.within(0) {
		w, least, most := slices.Clone(v), math.Inf(1), 0.0
		for i, row := range m {
			for j, value := range row {
				w[i] += float64(value) * v[j]
			}
			least, most = min(least, w[i]/v[i]), max(most, w[i]/v[i])
		}
		if most <= least*(1+2e-13) {
			break
		}
		top := slices.Max(w)
		for i := range v {
			v[i] = max(w[i]/top, 1e-300)
		}
	}
	for i, row := range m {
		ratio := new(big.Rat)
		for j, value := range row {
			ratio.Add(ratio, new(big.Rat).Mul(big.NewRat(int64(value), 1), new(big.Rat).SetFloat64(v[j])))
		}
		ratio.Quo(ratio, new(big.Rat).SetFloat64(v[i]))
		if low == nil || ratio.Cmp(low) < 0 {
			low = ratio
		}
		if high == nil || ratio.Cmp(high) > 0 {
			high = ratio
		}
	}
	return low, high
}

// nullity returns that of I - A^n modulo a prime, by Gaussian elimination.
func (c *checker) nullity(g graph, n, prime int) (*big.Int, error) {
	if n < 1 || n > 1<<10 || prime > 1<<15 || !big.NewInt(int64(prime)).ProbablyPrime(0) || !c.within(g.n*g.n/16) {
		return nil, errors.New(`it needs a small "length" and a small "prime"`)
	}
	rows, out := make([][]int, g.n), g.leaving()
	for v := range rows {
		p := paths{v: big.NewInt(-1)}
		for k := 0; k < n && c.within(0); k++ {
			p = p.longer(out)
		}
		p.add(v, big.NewInt(1))
		rows[v] = make([]int, g.n)
		for end, count := range p {
			rows[v][end] = int(count.Mod(count, big.NewInt(int64(prime))).Int64())
		}
	}
	for j := 0; j < g.n && c.within(0); j++ {
		if i := slices.IndexFunc(rows, func(row []int) bool { return row[j] != 0 }); i >= 0 {
			pivot := rows[i]
			rows = slices.Delete(rows, i, i+1)
			for _, row := range rows {
				for k := g.n - 1; k >= j; k-- {
					row[k] = (pivot[j]*row[k] - row[j]*pivot[k]) % prime
				}
			}
		}
	}
	return big.NewInt(int64(len(rows))), nil
}
