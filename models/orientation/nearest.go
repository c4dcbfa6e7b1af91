package orientation

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/lookup"
	"github.com/orient/orient/internal/probability"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/internal/linear"
)

// In a new model of over manyClusters, a row meets only about usualCandidates of them; see [lookup.Groups].
const manyClusters, usualCandidates = 1 << 14, 1 << 12

// setTable gives the model its clusters. They are grouped only once a row needs that.
func (m *Model) setTable(table *lookup.Table, classes []int32, candidates int) {
	m.table, m.classes, m.candidates = table, classes, candidates
	m.groups = sync.OnceValue(func() *lookup.Groups { return lookup.NewGroups(table, candidates) })
}

// Groups returns the clusters that lead the model's groups, and the members of each. A row is compared with the groups
// whose leaders' codes are within the fewest bits of its own that give it so many candidates. With 0, it meets all.
// The slices must not be changed.
func (m *Model) Groups() (leaders []int32, members [][]int32, candidates int) {
	g := m.groups()
	return g.Leaders, g.Members, g.Candidates
}

// ranking is the cluster with the largest d . s, that product, and the largest among the other classes.
type ranking struct {
	cluster     int32
	best, rival float32
}

// rank compares some rows of x with their candidates.
func (m *Model) rank(pool linear.Pool, x datasets.Matrix, rows []int32, use func(row int32, r ranking)) {
	none := float32(math.Inf(-1))
	rankings := slices.Repeat([]ranking{{0, none, none}}, len(rows))
	m.compare(pool, x, rows, func(i int, clusters []int32, dots []float32) {
		rankings[i].meet(clusters, dots, m.classes)
	})
	for i, r := range rankings {
		use(rows[i], r)
	}
}

// Probabilities returns, for each row of d, the softmax of the greatest d . s among its candidates of each class.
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
	m.compare(pool, x, linear.Range(x.Rows), func(row int, clusters []int32, dots []float32) {
		scores := p.Row(row)
		for i, cluster := range clusters {
			class := m.classes[cluster]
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

// compare gives use the products d . s of rows[i] with some clusters, until every row has met all its
// candidates. Calls for different rows may overlap.
func (m *Model) compare(pool linear.Pool, x datasets.Matrix, rows []int32, use func(int, []int32, []float32)) {
	const numbersAtOnce, clustersAtOnce = 1 << 22, 256
	if len(rows) == 0 {
		return
	}
	phase := progress.Begin(pool.Context, "comparing rows with clusters", int64(len(rows))*int64(m.Clusters()))
	defer phase.End()
	q := m.stages[len(m.stages)-1].Len()
	rowsAtOnce := min(len(rows), max(8*block, numbersAtOnce/max(q, 128)))
	room := make([]float32, 0, rowsAtOnce*q)
	for done := 0; done < len(rows) && !pool.Stopped(); done += rowsAtOnce {
		s, visitors := m.visit(pool, x, rows[done:min(done+rowsAtOnce, len(rows))])
		for group, members := range m.groups().Members {
			visiting := datasets.Matrix{Rows: len(visitors[group]), Cols: q, Data: room}
			for _, i := range visitors[group] {
				visiting.Data = append(visiting.Data, s.Row(int(i))...)
			}
			for clusters := range slices.Chunk(members, clustersAtOnce) {
				if visiting.Rows > 0 && !pool.Stopped() {
					pool.Products(visiting, m.orientations(clusters), func(i int, dots []float32) {
						use(done+int(visitors[group][i]), clusters, dots)
					})
				}
				phase.Add(int64(s.Rows * len(clusters)))
			}
		}
	}
}

// visit returns s for some rows of x, and for each group of clusters the rows of s that have it among their candidates.
func (m *Model) visit(pool linear.Pool, x datasets.Matrix, rows []int32) (s datasets.Matrix, visitors [][]int32) {
	s = datasets.NewMatrix(len(rows), m.stages[len(m.stages)-1].Len())
	groups, near := m.groups(), make([][]int32, len(rows))
	pool.Blocks(len(rows), block, func(first, end int) {
		p, finder, code := m.newPass(), groups.NewFinder(), make([]uint64, m.table.Words())
		for i := first; i < end; i++ {
			values := p.values(x.Row(int(rows[i])))
			for j, z := range values {
				s.Row(i)[j] = float32(math.Tanh(z))
			}
			lookup.Pack(code, values)
			near[i] = slices.Clone(finder.Near(code))
		}
	})
	visitors = make([][]int32, len(groups.Members))
	for i, found := range near {
		for _, group := range found {
			visitors[group] = append(visitors[group], int32(i))
		}
	}
	return s, visitors
}

// meet takes in the products with some clusters. Of equals, the first in the table is the best.
func (r *ranking) meet(clusters []int32, dots []float32, classes []int32) {
	for i, dot := range dots {
		if dot < r.rival {
			continue
		}
		if classes[clusters[i]] != classes[r.cluster] {
			r.rival = min(dot, r.best)
		}
		if dot > r.best || dot == r.best && clusters[i] < r.cluster {
			r.cluster, r.best = clusters[i], dot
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
