package autoencoder

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/internal/bounds"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/internal/linear"
)

func distance(x, y []float32) float64 { return floats.Distance(widen(x), widen(y), 2) }

// raw returns the n-n-n linear network x -> a x, on unscaled inputs.
func raw(d *datasets.Dataset, a float32) *Model {
	n := d.X.Cols
	m := &Model{must(datasets.Fit(d, datasets.Raw)), must(models.NewNetwork(models.Architecture{n, n, n}, graph.Linear, 1)), 1}
	for j := range n {
		m.Network.Layers[0].Weight.Row(j)[j], m.Network.Layers[1].Weight.Row(j)[j] = a, 1
	}
	return m
}

// drawRows draws classes round centres, or on a grid so coarse that rows and distances repeat.
func drawRows(t *rapid.T) *datasets.Dataset {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	x := datasets.NewMatrix(rapid.IntRange(2, 250).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "cols"))
	classes, spacing, grid := rapid.Int32Range(2, 40).Draw(t, "classes"), rapid.SampledFrom([]float64{0, 3, 20}).Draw(t, "spacing"), rapid.Bool().Draw(t, "grid")
	labels := make([]int32, x.Rows)
	for row := range labels {
		if labels[row] = random.Int32N(classes); row < 2 {
			labels[row] = int32(row)
		}
		for j := range x.Cols {
			v := random.NormFloat64() + spacing*float64(labels[row])
			if grid {
				v = math.Round(v)
			}
			x.Row(row)[j] = float32(v)
		}
	}
	return table(x, labels)
}

func TestWorstPairAgreesWithBruteForce(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(rt *rapid.T) {
		d := drawRows(rt)
		m := raw(d, rapid.SampledFrom([]float32{0.5, 0.98, 0.999}).Draw(rt, "shrink"))
		errs, want := must(errorBounds(t.Context(), m.Network, d.X)), 0.0
		for i := range errs {
			for j := range i {
				if d.Labels[i] != d.Labels[j] {
					want = max(want, (errs[i]+errs[j])/distance(d.X.Row(i), d.X.Row(j)))
				}
			}
		}
		c := must(m.Certify(t.Context(), d, 0))
		i, j, got := c.Worst.Rows[0], c.Worst.Rows[1], c.Worst.Ratio()
		if !c.Exhaustive || c.Invertible != (want < 1) || math.Abs(1/got-1/want) > 1e-9/want || d.Labels[i] == d.Labels[j] ||
			math.Abs(c.Worst.Distance-distance(d.X.Row(i), d.X.Row(j))) > 1e-9 {
			rt.Fatalf("got %+v with %+v, and the worst ratio is %g", c, c.Worst, want)
		}
		verdicts[c.Invertible]++
		// Less effort may lose a certificate, and must never gain one.
		effort := Effort(math.Exp2(rapid.Float64Range(-30, -12).Draw(rt, "effort")))
		if c := must(m.Certify(t.Context(), d, effort)); c.Invertible && want >= 1 || c.Exhaustive && c.Worst.Ratio() != got {
			rt.Fatalf("with effort %g got %+v, and the worst ratio is %g", effort, c, want)
		}
	})
	if len(verdicts) != 2 {
		t.Errorf("only one verdict was tried: %v", verdicts)
	}
}

func TestBoundsHoldEveryBackendsOutput(t *testing.T) {
	backends := []graph.Backend{graph.Tape{}}
	for _, kernels := range cpu.Kernels() {
		backends = append(backends, cpu.Backend{Kernels: kernels}, cpu.Backend{Kernels: kernels, Unfused: true})
	}
	x := open("sparse:clusters=40,dim=6").Train.X
	for i, activation := range []graph.Activation{graph.Tanh, graph.HardTanh, graph.Linear} {
		for _, gain := range []float32{0.01, 0.5, 5, 100} {
			n := must(models.NewNetwork(models.Architecture{6, 70, 3, 20, 6}, activation, gain))
			if err := n.Perturb(1, uint64(i)); err != nil {
				t.Fatal(err)
			}
			intervals := must(newIntervals(n))
			for _, b := range backends {
				y := must(n.Apply(t.Context(), b, x))
				for row := range x.Rows {
					out, finite := intervals.Enclose(bounds.Box{Centre: widen(x.Row(row)), Radius: make([]float64, 6)})
					for j, v := range y.Row(row) {
						if !finite || !(math.Abs(float64(v)-out.Centre[j]) <= out.Radius[j]) || gain < 1 && out.Radius[j] > 1e-3 {
							t.Fatalf("%v at gain %g on %+v: %g, and the bound is %g +- %g", activation, gain, b, v, out.Centre[j], out.Radius[j])
						}
					}
				}
			}
		}
	}
}

// x -> (x + 2^24) - 2^24 has no error in exact arithmetic, yet in float32 it gives 0.25 and 0.5 one code.
func TestRoundingThatMergesClustersIsNotCertified(t *testing.T) {
	d := table(datasets.Matrix{Rows: 2, Cols: 1, Data: []float32{0.25, 0.5}}, []int32{0, 1})
	m := raw(d, 1)
	if !must(m.Certify(t.Context(), d, 0)).Invertible {
		t.Fatal("the identity is not certified")
	}
	m.Network.Layers[0].Bias[0], m.Network.Layers[1].Bias[0] = 1<<24, -1<<24
	if codes := must(m.Encode(t.Context(), backend, d)); codes.Data[0] != codes.Data[1] {
		t.Fatalf("the codes %v differ", codes.Data)
	}
	if c := must(m.Certify(t.Context(), d, 0)); c.Invertible {
		t.Errorf("certified with %+v", c.Worst)
	}
	// Likewise a code that overflows float32, and that float64 would scale back.
	d.X.Data = []float32{1e20, 2e20}
	m = raw(d, 0x1p100)
	m.Network.Layers[1].Weight.Data[0] = 0x1p-100
	if c := must(m.Certify(t.Context(), d, 0)); c.Invertible || c.Worst.Errors[0] != math.MaxFloat64 {
		t.Errorf("got %+v with %+v", c, c.Worst)
	}
}

func TestRowsWithoutLabelsAreTheirOwnClusters(t *testing.T) {
	x := datasets.Matrix{Rows: 4, Cols: 1, Data: []float32{0, 1, 5, float32(math.Copysign(0, -1))}}
	for _, labels := range [][]int32{nil, {0, 0, 0, 0}} {
		d := table(x, labels)
		if c := must(raw(d, 0.9).Certify(t.Context(), d, 0)); !c.Invertible || c.Between != "rows" || c.Worst.Clusters != [2]string{"line 2", "line 3"} {
			t.Errorf("got %+v with %+v", c, c.Worst)
		}
	}
	d := table(x, []int32{0, 0, 0, 1})
	if c := must(raw(d, 1).Certify(t.Context(), d, 0)); c.Invertible || c.Worst.Lines != [2]int{1, 4} || c.Worst.Distance != 0 {
		t.Errorf("equal rows of different classes give %+v with %+v", c, c.Worst)
	}
}

func TestTrainingCertifiesTheCube(t *testing.T) {
	p := open("cubes:dim=4,levels=1")
	for seed := range uint64(3) {
		m := must(Random{Architecture: models.Architecture{4, 16, 3, 16, 4}, Seed: seed}.Model(p.Train))
		if c := must(m.Certify(t.Context(), p.Train, 0)); c.Invertible || c.Worst.Ratio() < 1 {
			t.Errorf("seed %d, untrained: %+v", seed, c)
		}
		must(m.Train(t.Context(), p.Train, nil, m.Options(p.Train.X.Rows)))
		e := must(m.Examine(t.Context(), backend, p, 0))
		if !e.Certificate.Invertible || slices.ContainsFunc(e.Layers, func(l Space) bool { return l.Collisions > 0 || l.Gap == 0 }) {
			t.Errorf("seed %d, trained: %+v and %+v", seed, e.Certificate, e.Layers)
		}
		if testing.Short() {
			break
		}
	}
}

func TestEffortBoundsTheWork(t *testing.T) {
	const effort, budget = 0x1p-10, 1 << 21
	d := open("sparse:clusters=3000,dim=32").Train
	m := raw(d, 0.6)
	s := worstSearch{kdTree: newKDTree(d.X, linear.Range(3000), d.Clusters, must(errorBounds(t.Context(), m.Network, d.X))), ratio: -1}
	if must(s.run(t.Context(), budget)) || s.work > budget+2*3000*(32+overhead) {
		t.Errorf("a search with a budget of %d did %d", budget, s.work)
	}
	if c := must(m.Certify(t.Context(), d, effort)); c.Invertible || c.Exhaustive || c.Worst == nil {
		t.Errorf("an unfinished search gives %+v", c)
	}
	// With every row at one point, all 4.5 million pairs collide.
	if l := must(raw(d, 0).Survey(t.Context(), backend, d, effort)).Layers[0]; l.Rows >= 3000 || l.Collisions == 0 || l.Collisions > budget/512 {
		t.Errorf("%d collisions among %d rows", l.Collisions, l.Rows)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Certify(ctx, d, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
