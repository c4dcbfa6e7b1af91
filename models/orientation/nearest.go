package orientation

import (
	"math"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/lookup"
	"github.com/orient/orient/models/internal/linear"
)

// ranking is the cluster with the largest d . s, that product, and the largest among the other classes.
type ranking struct {
	cluster     int32
	best, rival float32
}

// rank compares some rows of x with every cluster.
func (m *Model) rank(pool linear.Pool, x datasets.Matrix, rows []int32, use func(row int32, r ranking)) {
	const rowsAtOnce, clustersAtOnce = 8 * block, 256
	q, none := m.stages[len(m.stages)-1].Len(), float32(math.Inf(-1))
	for ; len(rows) > 0 && !pool.Stopped(); rows = rows[min(rowsAtOnce, len(rows)):] {
		s := datasets.NewMatrix(min(rowsAtOnce, len(rows)), q)
		rankings := make([]ranking, s.Rows)
		pool.Blocks(s.Rows, block, func(first, end int) {
			p := m.newPass()
			for i := first; i < end; i++ {
				for j, z := range p.values(x.Row(int(rows[i]))) {
					s.Row(i)[j] = float32(math.Tanh(z))
				}
				rankings[i] = ranking{0, none, none}
			}
		})
		for first := 0; first < m.Clusters() && !pool.Stopped(); first += clustersAtOnce {
			d := datasets.NewMatrix(min(clustersAtOnce, m.Clusters()-first), q)
			for i := range d.Rows {
				lookup.Unpack(d.Row(i), m.table.Code(first+i))
			}
			pool.Products(s, d, func(i int, dots []float32) { rankings[i].meet(dots, first, m.classes) })
		}
		for i, r := range rankings {
			use(rows[i], r)
		}
	}
}

// meet takes in the products with the clusters from first on.
func (r *ranking) meet(dots []float32, first int, classes []int32) {
	for i, dot := range dots {
		if dot <= r.rival {
			continue
		}
		if classes[first+i] != classes[r.cluster] {
			r.rival = min(dot, r.best)
		}
		if dot > r.best {
			r.cluster, r.best = int32(first+i), dot
		}
	}
}

// pass is the memory in which one thread takes rows through the planes.
type pass struct {
	stages []stage
	z      [][]float64
	sides  []float32
}

func (m *Model) newPass() *pass {
	p := &pass{stages: m.stages, sides: make([]float32, m.stages[0].Len())}
	for _, s := range m.stages {
		p.z = append(p.z, make([]float64, s.Len()))
	}
	return p
}

// values returns the values of the last planes at a row.
func (p *pass) values(x []float32) []float64 {
	p.stages[0].at(p.z[0], x)
	if len(p.stages) == 1 {
		return p.z[0]
	}
	lookup.Sides(p.sides, p.z[0])
	p.stages[1].at(p.z[1], p.sides)
	return p.z[1]
}
