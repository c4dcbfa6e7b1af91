package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/models/orientation"
)

// sparseSizes are the numbers of points, each its own class, in sparseDim dimensions.
var sparseSizes = []float64{100, 300, 1000, 4000}

const sparseDim = 64

func planeChecks() []Check {
	return []Check{
		{"planes/midpoint", "the midpoint method (VI) needs about log2 N planes: in practice 30 to 40% more (V-D)", planesAgainstLog(orientation.Midpoint,
			"A plane places at most n pairs, and parts the others by chance, so the count drifts towards that of random planes, 2 log2 N.")},
		{"planes/best", "1.4 log2 N planes are enough for N sparse clusters (V-A, V-D)", planesAgainstLog(orientation.Anneal,
			"By annealing. log2 N itself is the floor, and these are points: balls need more.")},
		{"planes/level-2", "K log2(N/K) + log2 K planes suffice for the nested cubes (V-B)", checkLevel2},
		{"planes/added", "added clusters need at worst as many more planes, and at best their logarithm (VI)", checkAdded},
	}
}

func planesAgainstLog(method orientation.Method, note string) func(context.Context, *Lab, *Claim) error {
	return func(ctx context.Context, lab *Lab, c *Claim) error {
		var counts, floor []float64
		worst := 0.0
		for _, n := range sparseSizes {
			p, err := datasets.SparseClusters(int(n), sparseDim).Generate()
			if err != nil {
				return err
			}
			model, err := orientation.Exact{Method: method, Seed: lab.Seed}.Construct(ctx, p)
			if err != nil {
				return err
			}
			q := float64(model.Planes().Len())
			if !model.Certified() {
				q = math.Inf(1)
			}
			counts, floor = append(counts, q), append(floor, orientation.Level1Planes(int(n)))
			worst = max(worst, q/floor[len(floor)-1])
		}
		c.Ours, c.Holds, c.Note = fmt.Sprintf("%v planes for N = %v: up to %.2f log2 N", counts, sparseSizes, worst), worst <= 1.4, note
		lab.Page.Lines(report.Axes{Title: c.Name, X: "clusters N", Y: "planes", LogX: true},
			report.Series{Name: method.String(), X: sparseSizes, Y: counts, Markers: true}, report.Series{Name: "log2 N", X: sparseSizes, Y: floor})
		return nil
	}
}

// checkLevel2 finds the planes in rotated rows, without being told the geometry.
func checkLevel2(ctx context.Context, lab *Lab, c *Claim) error {
	cubes := datasets.NestedCubes(4, 2)
	cubes.Rotate = 1
	p, err := cubes.Generate()
	if err != nil {
		return err
	}
	clusters := p.Geometry.Centres.Rows
	p.Train.Clusters = nil
	model, err := orientation.Exact{Seed: lab.Seed}.Construct(ctx, &datasets.Problem{Train: p.Train})
	if err != nil {
		return err
	}
	accuracy, err := model.Accuracy(ctx, p.Test)
	estimate, q := orientation.Level2Planes(clusters, orientation.Regions(clusters, cubes.Dim)), model.Planes().Len()
	c.Ours = fmt.Sprintf("%d planes found from rotated rows alone, where the estimate is %.0f; test %s", q, estimate, percent(accuracy))
	c.Holds = model.Certified() && float64(q) <= estimate
	return err
}

func checkAdded(ctx context.Context, lab *Lab, c *Claim) error {
	const before, after = 500, 1000
	p, err := datasets.SparseClusters(after, sparseDim).Generate()
	if err != nil {
		return err
	}
	rows := make([]int32, after)
	for i := range rows {
		rows[i] = int32(i)
	}
	exact := orientation.Exact{Seed: lab.Seed}
	old, err := exact.Construct(ctx, &datasets.Problem{Train: p.Train.Subset(rows[:before])})
	if err != nil {
		return err
	}
	grown, err := exact.Extend(ctx, old.Model, p.Train)
	if err != nil {
		return err
	}
	was, is := old.Planes(), grown.Planes()
	kept := slices.Equal(was.Normals.Data, is.Normals.Data[:len(was.Normals.Data)])
	c.Ours = fmt.Sprintf("from %d to %d clusters, the %d planes become %d", before, after, was.Len(), is.Len())
	c.Holds = grown.Certified() && kept && is.Len()-was.Len() <= after-before
	c.Note = "The best case would be one more plane for twice the clusters."
	return nil
}
