package sofic

import (
	"context"
	"math/big"
	"slices"

	"github.com/orient/orient/sofic/internal/tuple"
)

// matrix is a sparse square matrix of integers, by rows.
type matrix [][]entry

type entry struct{ column, value int }

// blocks returns the adjacency matrix of each strongly connected component
// that has a cycle, with edge i counted weight(i) times.
func (g Graph) blocks(weight func(i int) int) []matrix {
	component, count := g.components()
	blocks, place := make([]matrix, count), make([]int, g.States)
	for s, c := range component {
		place[s], blocks[c] = len(blocks[c]), append(blocks[c], nil)
	}
	for i, e := range g.Edges {
		if c := component[e.From]; c == component[e.To] {
			blocks[c][place[e.From]] = append(blocks[c][place[e.From]], entry{place[e.To], weight(i)})
		}
	}
	return slices.DeleteFunc(blocks, func(m matrix) bool { return len(m[0]) == 0 })
}

func once(int) int { return 1 }

// amalgamated merges equal rows and equal columns while it can. That turns a
// product DE into ED, and so keeps the non-zero eigenvalues.
func (m matrix) amalgamated() matrix {
	for idle := 0; idle < 2; idle++ {
		var rows tuple.Table
		class, first := make([]int, len(m)), []int{}
		for i, row := range m {
			var flat []int
			for _, e := range row {
				flat = append(flat, e.column, e.value)
			}
			if class[i] = rows.ID(flat...); class[i] == len(first) {
				first = append(first, i)
			}
		}
		transposed := make(matrix, len(first))
		for i, old := range first {
			for _, e := range m[old] {
				row := &transposed[class[e.column]]
				if last := len(*row) - 1; last < 0 || (*row)[last].column != i {
					*row = append(*row, entry{i, e.value})
				} else if (*row)[last].value += e.value; (*row)[last].value == 0 {
					*row = (*row)[:last]
				}
			}
		}
		if len(transposed) < len(m) {
			idle = -2
		}
		m = transposed
	}
	return m
}

// determinant returns det(I - xM), from the traces of M's powers by Newton's identities.
func (m matrix) determinant(ctx context.Context, budget Budget) (Polynomial, error) {
	n, term := len(m), new(big.Int)
	if err := budget.checkOrder(ctx, n, "a characteristic polynomial"); err != nil {
		return nil, err
	}
	traces, v, next := zeros(n+1), zeros(n), zeros(n)
	for start := range n {
		for _, c := range v {
			c.SetInt64(0)
		}
		v[start].SetInt64(1)
		for k := 1; k <= n; k++ {
			for i, row := range m {
				next[i].SetInt64(0)
				for _, e := range row {
					if e.value == 1 {
						next[i].Add(next[i], v[e.column])
					} else {
						next[i].Add(next[i], term.Mul(v[e.column], big.NewInt(int64(e.value))))
					}
				}
			}
			v, next = next, v
			traces[k].Add(traces[k], v[start])
		}
		if err := CheckTime(ctx); err != nil {
			return nil, err
		}
	}
	p := append(one(), zeros(n)...)
	for k := 1; k <= n; k++ {
		for i := 1; i <= k; i++ {
			p[k].Sub(p[k], term.Mul(traces[i], p[k-i]))
		}
		p[k].Quo(p[k], big.NewInt(int64(k)))
	}
	return p.trimmed(), nil
}
