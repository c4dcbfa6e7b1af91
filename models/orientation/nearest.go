package orientation

import (
	"context"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/lookup"
	"github.com/orient/orient/internal/probability"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/internal/linear"
)

// ranking is the cluster with the largest d . s, that product, and the largest among the other classes.
type ranking struct {
	cluster     int32
	best, rival float32
}

// rank compares some rows of x with every cluster.
func (m *Model) rank(pool linear.Pool, x datasets.Matrix, rows []int32, use func(row int32, r ranking)) {
	none := float32(math.Inf(-1))
	rankings := slices.Repeat([]ranking{{0, none, none}}, len(rows))
	m.compare(pool, x, rows, func(i, first int, dots []float32) { rankings[i].meet(dots, first, m.classes) })
	for i, r := range rankings {
		use(rows[i], r)
	}
}

// Probabilities returns, for each row of d, the softmax of the greatest d . s among the clusters of each class.
// Nothing fitted these numbers: they order rows from doubtful to sure, and are not frequencies.
func (m *Model) Probabilities(ctx context.Context, d *datasets.Dataset) (datasets.Matrix, error) {
	x, err := m.Schema.Encode(d)
	if err != nil {
		return datasets.Matrix{}, err
	}
	p, err := models.NewProbabilities(x.Rows, len(m.Schema.Classes))
	if err != nil {
		return p, err
	}
	for i := range p.Data {
		p.Data[i] = float32(math.Inf(-1))
	}
	pool := linear.Pool{Context: ctx, Threads: m.Threads}
	m.compare(pool, x, linear.Range(x.Rows), func(row, first int, dots []float32) {
		scores := p.Row(row)
		for i, class := range m.classes[first:][:len(dots)] {
			if dots[i] > scores[class] {
				scores[class] = dots[i]
			}
		}
	})
	for row := range p.Rows {
		probability.Softmax(p.Row(row), p.Row(row))
	}
	return p, ctx.Err()
}

// compare gives use the products d . s of rows[i] with the clusters from first on, until
// every row has met every cluster, in order. Calls for different rows may overlap.
func (m *Model) compare(pool linear.Pool, x datasets.Matrix, rows []int32, use func(i, first int, dots []float32)) {
	const rowsAtOnce, clustersAtOnce = 8 * block, 256
	q := m.stages[len(m.stages)-1].Len()
	phase := progress.Begin(pool.Context, "comparing rows with clusters", int64(len(rows))*int64(m.Clusters()))
	defer phase.End()
	for done := 0; done < len(rows) && !pool.Stopped(); done += rowsAtOnce {
		s := datasets.NewMatrix(min(rowsAtOnce, len(rows)-done), q)
		pool.Blocks(s.Rows, block, func(first, end int) {
			p := m.newPass()
			for i := first; i < end; i++ {
				for j, z := range p.values(x.Row(int(rows[done+i]))) {
					s.Row(i)[j] = float32(math.Tanh(z))
				}
			}
		})
		for first := 0; first < m.Clusters() && !pool.Stopped(); first += clustersAtOnce {
			d := datasets.NewMatrix(min(clustersAtOnce, m.Clusters()-first), q)
			for i := range d.Rows {
				lookup.Unpack(d.Row(i), m.table.Code(first+i))
			}
			pool.Products(s, d, func(i int, dots []float32) { use(done+i, first, dots) })
			phase.Add(int64(s.Rows * d.Rows))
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
