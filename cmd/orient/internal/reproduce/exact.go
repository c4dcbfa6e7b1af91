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

func exactChecks() (checks []Check) {
	for _, problem := range []struct {
		group       string
		dim, levels int
	}{{"cube3", 3, 1}, {"cube4", 4, 1}, {"nested", 4, 2}} {
		for _, layers := range []int{3, 4} {
			checks = append(checks, Check{
				fmt.Sprintf("%s/constructed-%d-layers", problem.group, layers), "100%, by the theorem of section III",
				constructed(datasets.NestedCubes(problem.dim, problem.levels), orientation.Exact{Layers: layers}, ""),
			})
		}
	}
	return append(checks,
		Check{"nested/gain-5", "a gain of 5 suffices", constructed(datasets.NestedCubes(4, 2), orientation.Exact{Gain: 5},
			"At a margin of 0.3 it is guaranteed only for up to 5 planes: q planes need ln(4q - 1) / (2 margin).")},
		Check{"nested/planes", "the planes at 0 and +-1 on each axis separate the clusters", checkPrintedPlanes},
		Check{"distances/dimension", "3n planes in place of 2^(2n) distances (IV-D)", growth("dimension n", 2, 8,
			func(n int) datasets.Cubes { return datasets.NestedCubes(n, 2) })},
		Check{"distances/levels", "(2^r - 1)n planes in place of 2^(rn) distances (IV-E)", growth("levels r, in 3 dimensions", 1, 5,
			func(r int) datasets.Cubes { return datasets.NestedCubes(3, r) })},
	)
}

func constructed(cubes datasets.Cubes, exact orientation.Exact, note string) func(context.Context, *Lab, *Claim) error {
	return func(ctx context.Context, lab *Lab, c *Claim) error {
		p, err := cubes.Generate()
		if err != nil {
			return err
		}
		model, err := exact.Classifier(p)
		if err != nil {
			return err
		}
		accuracy, err := model.Accuracy(ctx, lab.Backend, p.Test)
		a, rows := model.Network.Architecture(), p.Train.X.Rows
		c.Ours = fmt.Sprintf("%v, untrained: test %s, %d weights, PEW %.2f", a, percent(accuracy), a.Weights(), a.PEW(rows, accuracy))
		c.Holds, c.Note = accuracy == 1, note
		return err
	}
}

func checkPrintedPlanes(_ context.Context, _ *Lab, c *Claim) error {
	p, err := datasets.NestedCubes(4, 2).Generate()
	if err != nil {
		return err
	}
	g := p.Geometry
	cut := func(offset float64) (clusters int) {
		for i := range g.Centres.Rows {
			if slices.ContainsFunc(g.Centres.Row(i), func(x float32) bool {
				distance := math.Abs(float64(x))
				return min(distance, math.Abs(distance-offset)) < g.Radius
			}) {
				clusters++
			}
		}
		return clusters
	}
	c.Ours, c.Holds = fmt.Sprintf("they cut %d of the %d clusters", cut(1), g.Centres.Rows), cut(1) == 0
	c.Note = fmt.Sprintf("The planes belong at 0 and +-2, where they cut %d.", cut(2))
	return nil
}

// growth constructs a family of cubes, and counts the planes and clusters of each classifier that it gets.
func growth(axis string, from, to int, family func(int) datasets.Cubes) func(context.Context, *Lab, *Claim) error {
	return func(ctx context.Context, lab *Lab, c *Claim) error {
		planes, distances := report.Series{Name: "planes", Markers: true}, report.Series{Name: "distances", Markers: true}
		worst := 1.0
		c.Holds = true
		for size := from; size <= to; size++ {
			cubes := family(size)
			cubes.Samples, cubes.Test = 1, 1
			p, err := cubes.Generate()
			if err != nil {
				return err
			}
			model, err := orientation.Exact{}.Construct(ctx, p)
			if err != nil {
				return err
			}
			accuracy, err := model.Accuracy(ctx, p.Test)
			if err != nil {
				return err
			}
			q, m := model.Planes().Len(), model.Clusters()
			worst = min(worst, accuracy)
			c.Holds = c.Holds && worst == 1 && q == (1<<cubes.Levels-1)*cubes.Dim && m == 1<<(cubes.Levels*cubes.Dim)
			c.Ours = fmt.Sprintf("at least %s for %s from %d to %d, ending with %d planes for %d clusters", percent(worst), axis, from, to, q, m)
			planes.X, planes.Y, distances.Y = append(planes.X, float64(size)), append(planes.Y, float64(q)), append(distances.Y, float64(m))
		}
		distances.X = planes.X
		lab.Page.Lines(report.Axes{Title: c.Name, X: axis, Y: "computations a row", LogY: true}, planes, distances)
		c.Note = "The saving needs a table of codes, as construct has. The paper's network still has a unit for every cluster."
		return nil
	}
}
