package orientation_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models/orientation"
)

func TestCubesInClosedForm(t *testing.T) {
	for _, c := range []struct {
		spec         string
		layers       int
		architecture string
		weights      int
	}{
		{"cubes:samples=5,test=5", 3, "4-12-256-8", 5444},
		{"cubes:samples=5,test=5", 4, "4-12-4-16-8", 328},
		{"cubes:samples=5,test=5,rotate=3", 4, "4-12-4-16-8", 328},
		{"cubes:dim=3,levels=3,samples=2,test=2", 4, "3-21-3-8-4", 218},
		{"cubes:dim=6,samples=1,test=1", 4, "6-18-6-64-32", 2768},
		{"cubes:dim=2,levels=6,samples=1,test=1", 3, "2-126-4096-2", 528764},
	} {
		for _, f := range []graph.Activation{graph.Tanh, graph.HardTanh} {
			p, e := open(t, c.spec), orientation.Exact{Layers: c.layers, Activation: f}
			built := certified(t, e, p)
			if a := built.Architecture(); a.String() != c.architecture || a.Weights() != c.weights {
				t.Errorf("%s: %v with %d weights, want %s with %d", c.spec, a, a.Weights(), c.architecture, c.weights)
			}
			dense := must(built.Dense())
			if a, b := must(built.Accuracy(t.Context(), p.Test)), must(dense.Accuracy(t.Context(), cpu.Backend{}, p.Test)); a != 1 || b != 1 {
				t.Errorf("%s, %v: look-up %g, dense %g", c.spec, f, a, b)
			}
			if !reflect.DeepEqual(dense, must(e.Classifier(p))) {
				t.Errorf("%s: the network from the clusters is not that from the rows", c.spec)
			}
		}
	}
}

func TestDefaultGainIsTwiceTheBound(t *testing.T) {
	built := certified(t, orientation.Exact{}, open(t, "cubes:samples=2"))
	if got, want := built.Layers()[0].Gain, math.Log(47)/0.3; math.Abs(float64(got)-want) > 1e-5 || math.Abs(built.Margin()-0.3) > 1e-12 {
		t.Errorf("gain %g at margin %g, want %g at 0.3", got, built.Margin(), want)
	}
}

func TestPrintedPlanesCutTheClusters(t *testing.T) {
	p := open(t, "cubes:samples=20")
	printed := orientation.Planes{Normals: p.Geometry.Normals}
	for _, offset := range p.Geometry.Offsets {
		printed.Offsets = append(printed.Offsets, offset/2)
	}
	if c := must(orientation.Exact{Planes: &printed}.Construct(t.Context(), p)); c.Certified() || c.Planes().Len() != 12 {
		t.Errorf("planes at 0 and +-1 gave %v, certified %t", c.Architecture(), c.Certified())
	}
	completed := certified(t, orientation.Exact{Planes: &printed, Complete: true}, p)
	if !slices.Equal(completed.Planes().Offsets[:12], printed.Offsets) {
		t.Error("completing moved the given planes")
	}
}

func TestLookUpAgreesWithTheDenseNetwork(t *testing.T) {
	for _, e := range []orientation.Exact{{}, {Layers: 4}, {Prune: true}, {Prune: true, Activation: graph.HardTanh}} {
		p := iris(t)
		c := certified(t, e, p)
		for _, d := range []*datasets.Dataset{p.Train, p.Test} {
			dense := must(must(c.Dense()).Predict(t.Context(), cpu.Backend{}, d))
			for row, match := range must(c.Match(t.Context(), d)) {
				if match.Owned && match.Class != dense[row] {
					t.Errorf("%+v, line %d: look-up %d, dense %d", e, d.Line(row), match.Class, dense[row])
				}
			}
		}
	}
}

func TestUnownedRowsGetTheLargestProduct(t *testing.T) {
	all := noise(900, 5, 3).Train
	kept, held := all.Split(0.2, 1)
	c, test := certified(t, orientation.Exact{}, &datasets.Problem{Train: all.Subset(kept)}), all.Subset(held)
	d, x := must(c.Dense()).Network.Layers[1].Weight, must(c.Schema.Encode(test))
	classOf := map[int32]int32{}
	for _, match := range must(c.Match(t.Context(), all.Subset(kept))) {
		classOf[match.Cluster] = match.Class
	}
	unowned := 0
	for row, e := range must(c.Explain(t.Context(), test)) {
		z := values(c.Planes(), x.Row(row))
		products, best, rival, owned := make([]float64, d.Rows), math.Inf(-1), math.Inf(-1), false
		for i := range products {
			same := true
			for j, side := range d.Row(i) {
				products[i], same = products[i]+float64(side)*math.Tanh(z[j]), same && side > 0 == (z[j] >= 0)
			}
			if best, owned = max(best, products[i]), owned || same; classOf[int32(i)] != e.Class {
				rival = max(rival, products[i])
			}
		}
		if e.Owned != owned || products[e.Cluster] < best-1e-4 || e.Class != classOf[e.Cluster] || math.Abs(e.Confidence-math.Tanh((best-rival)/2)) > 1e-4 {
			t.Errorf("row %d: %+v, with a product of %g; the best is %g and its rival %g", row, e, products[e.Cluster], best, rival)
		}
		if !owned {
			unowned++
		}
	}
	if unowned == 0 {
		t.Error("no row was on an unowned code")
	}
}

func TestHardTablesEnd(t *testing.T) {
	for name, p := range map[string]*datasets.Problem{
		"alternating on a line": table(200, 1, 2, func(i int, x []float32) int { x[0] = float32(i); return i % 2 }),
		"collinear in space":    table(60, 3, 3, func(i int, x []float32) int { x[0], x[1], x[2] = float32(i), float32(2*i), 1; return i % 3 }),
		"repeated rows":         table(300, 2, 2, func(i int, x []float32) int { x[0], x[1] = float32(i%2), float32(i/2%2); return (i + i/2) % 2 }),
		"a class of one row":    table(50, 2, 2, func(i int, x []float32) int { x[0], x[1] = float32(i%7), float32(i/7); return min(1, max(i-24, 24-i)) }),
		"two rows":              noise(2, 1, 2),
		"more columns":          noise(12, 300, 3),
		"overlapping":           noise(300, 2, 2),
		"neighbours in float32": table(9, 1, 2, func(i int, x []float32) int {
			x[0] = math.Float32frombits(math.Float32bits(1) + uint32(i))
			return i % 2
		}),
		"huge and tiny": table(20, 2, 2, func(i int, x []float32) int { x[0], x[1] = 3e37*float32(i-10), 1e-30*float32(i%3); return i % 2 }),
	} {
		t.Run(name, func(t *testing.T) {
			for method := orientation.Auto; method <= orientation.Random; method++ {
				if method != orientation.Anneal || p.Train.X.Rows < 100 {
					certified(t, orientation.Exact{Method: method}, p)
				}
			}
			certified(t, orientation.Exact{Layers: 4, Prune: true}, p)
			must(orientation.Soft{}.Classifier(t.Context(), p.Train))
		})
	}
}

// On a small grid rows often coincide. The model must miss exactly those that no classifier could get.
func TestOnlyOutvotedRowsAreWrong(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		votes := map[string]*[3]int{}
		p := table(rapid.IntRange(2, 30).Draw(r, "rows"), rapid.IntRange(1, 3).Draw(r, "cols"), 3, func(i int, x []float32) int {
			for j := range x {
				x[j] = float32(rapid.IntRange(0, 2).Draw(r, "x"))
			}
			class := i
			if i > 1 {
				class = rapid.IntRange(0, 2).Draw(r, "class")
			}
			if votes[fmt.Sprint(x)] == nil {
				votes[fmt.Sprint(x)] = new([3]int)
			}
			votes[fmt.Sprint(x)][class]++
			return class
		})
		outvoted, groups := 0, 0
		for _, v := range votes {
			lost := v[0] + v[1] + v[2] - slices.Max(v[:])
			outvoted, groups = outvoted+lost, groups+min(lost, 1)
		}
		c := must(orientation.Exact{
			Method: rapid.SampledFrom([]orientation.Method{orientation.Auto, orientation.Gaps, orientation.Midpoint, orientation.Random}).Draw(r, "method"),
			Layers: rapid.IntRange(3, 4).Draw(r, "layers"), Prune: rapid.Bool().Draw(r, "prune"),
		}.Construct(t.Context(), p))
		if len(c.Wrong) != outvoted || len(c.Conflicts) != groups {
			r.Fatalf("%d wrong in %d groups, want %d in %d", len(c.Wrong), len(c.Conflicts), outvoted, groups)
		}
	})
}

func TestCapIsReported(t *testing.T) {
	c := must(orientation.Exact{MaxPlanes: 10}.Construct(t.Context(), noise(300, 2, 2)))
	if !c.Capped || c.Certified() || c.Planes().Len() != 10 {
		t.Errorf("capped %t, certified %t with %d planes", c.Capped, c.Certified(), c.Planes().Len())
	}
	many := orientation.Planes{Normals: noise(513, 2, 2).Train.X, Offsets: make([]float32, 513)}
	if _, err := (orientation.Exact{Planes: &many, Layers: 4}).Construct(t.Context(), noise(9, 2, 2)); !strings.Contains(fmt.Sprint(err), "at most 512") {
		t.Errorf("four layers on 513 planes: %v", err)
	}
}

// countdown is a context that is cancelled once it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtAnyPoint(t *testing.T) {
	p := blind(t, "cubes:dim=2,samples=12")
	for name, run := range map[string]func(context.Context) error{
		"auto": func(ctx context.Context) error {
			return second(orientation.Exact{Layers: 4, Threads: 1}.Construct(ctx, p))
		},
		"margin": func(ctx context.Context) error {
			return second(orientation.Exact{Method: orientation.Margin, Prune: true, Threads: 1}.Construct(ctx, p))
		},
		"anneal": func(ctx context.Context) error {
			return second(orientation.Exact{Method: orientation.Anneal, MaxPlanes: 1, Threads: 1}.Construct(ctx, p))
		},
		"soft": func(ctx context.Context) error {
			return second(orientation.Soft{Layers: 4, Threads: 1}.Classifier(ctx, p.Train))
		},
	} {
		for looks := 0; ; looks += 1 + looks/8 {
			ctx := &countdown{t.Context(), looks}
			err := run(ctx)
			if cancelled := ctx.left < 0; cancelled != errors.Is(err, context.Canceled) {
				t.Fatalf("%s, cancelled after %d looks: %v", name, looks, err)
			} else if !cancelled {
				break
			}
		}
	}
}

func second[T any](_ T, err error) error { return err }

// The rows lie on the planes but for rounding, where float32 sums would often put them on the wrong side.
func TestSidesAreExact(t *testing.T) {
	planes := orientation.Planes{Normals: noise(70, 9, 2).Train.X, Offsets: make([]float32, 70)}
	p := noise(700, 9, 2)
	for row := range p.Train.X.Rows {
		x := p.Train.X.Row(row)
		x[0] -= float32(values(planes, x)[row%70] / float64(planes.Normals.Row(row % 70)[0]))
	}
	c := must(orientation.Exact{Planes: &planes}.Construct(t.Context(), p))
	d := must(c.Dense()).Network.Layers[1].Weight
	for row, match := range must(c.Match(t.Context(), p.Train)) {
		for j, z := range values(planes, p.Train.X.Row(row)) {
			if z >= 0 != (d.Row(int(match.Cluster))[j] > 0) {
				t.Fatalf("row %d is at %g from plane %d, and its code says otherwise", row, z, j)
			}
		}
	}
}
