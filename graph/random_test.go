package graph_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/conformance"
)

const units = 4000

// factors returns the slope of f at each unit of one row, in the engine's next step. The loss must be total.
func factors(t *testing.T, engine graph.Engine, row int32) []float64 {
	t.Helper()
	gradient := make([]float32, units)
	ok(t, engine.Gradient(gradient, []int32{row}, 1))
	var wide []float64
	for _, g := range gradient {
		wide = append(wide, float64(g))
	}
	return wide
}

func total(y, _ node) (node, error) { return G.Mean(must(G.Sum(y, 1))) }

func TestDropoutDependsOnTheSeedTheStepAndTheRow(t *testing.T) {
	model, x := after(units, func(x node) node { return must(G.Dropout(x, 0.2)) }), slices.Repeat([]float32{1}, 2*units)
	model.Loss = total
	for _, backend := range backends {
		engine := open(t, backend, model, x, 1)
		first := factors(t, engine, 0)
		if slices.Min(first) != 0 || slices.Max(first) != 1.25 || math.Abs(stat.Mean(first, nil)-1) > 0.03 {
			t.Errorf("%s: the factors go up to %g, with a mean of %g",
				backend.Name(), slices.Max(first), stat.Mean(first, nil))
		}
		if !slices.Equal(first, factors(t, open(t, graph.Tape{}, model, x, 1), 0)) {
			t.Errorf("%s: another engine drew another mask", backend.Name())
		}
		others := map[string][]float64{
			"row":               factors(t, engine, 1),
			"seed":              factors(t, open(t, backend, model, x, 2), 0),
			"high half of seed": factors(t, open(t, backend, model, x, 1+1<<32), 0),
			"unit":              append(slices.Clone(first[1:]), first[0]),
		}
		ok(t, engine.Update(make([]float32, units), 0))
		others["step"] = factors(t, engine, 0)
		for what, other := range others {
			r := stat.Correlation(first, other, nil)
			if !(math.Abs(r) < 4/math.Sqrt(units)) {
				t.Errorf("%s: the mask of another %s has a correlation of %g", backend.Name(), what, r)
			}
		}
	}
}

func TestNoiseIsNormal(t *testing.T) {
	// The slope of (x + noise)^2 / 2 at x = 0 is the noise.
	model := after(units, func(x node) node {
		return must(G.Mul(must(G.Square(must(graph.AddNoise(x, 3)))), graph.Constant(x, 0.5)))
	})
	model.Loss = total
	for _, backend := range backends {
		noise := factors(t, open(t, backend, model, make([]float32, units), 1), 0)
		slices.Sort(noise)
		distance := 0.0 // Kolmogorov's, which passes 1.95 / sqrt(n) once in a thousand samples
		for i, z := range noise {
			distance = max(distance, math.Abs(math.Erfc(-z/3/math.Sqrt2)/2-float64(i)/units))
		}
		if !(distance < 1.95/math.Sqrt(units)) {
			t.Errorf("%s: the noise is %g from normal", backend.Name(), distance)
		}
	}
}

func TestPredictingAndScoringDrawNothing(t *testing.T) {
	model := after(3, func(x node) node {
		x = must(G.Add(x, G.GaussianRandomNode(x.Graph(), x.Dtype(), 0, 1, x.Shape()...)))
		count := G.BinomialRandomNode(x.Graph(), x.Dtype(), 2, 0.5, x.Shape()[0])
		x = must(G.BroadcastHadamardProd(x, count, nil, []byte{1}))
		return must(G.Dropout(must(graph.AddNoise(x, 1)), 0.5))
	})
	x := []float32{1, 2, 3, -4, 5, 6}
	for _, backend := range backends {
		engine := open(t, backend, model, x, 1)
		ok(t, engine.Train([]int32{0, 1}, []float32{0}))
		ok(t, conformance.Close(backend.Name(), predict(t, engine, x), x, 0))
		score, err := engine.Score([]int32{0, 1})
		ok(t, err)
		if !(math.Abs(score.Loss-91.0/3) < 1e-5) {
			t.Errorf("%s: the loss is %g, want that of x itself", backend.Name(), score.Loss)
		}
	}
}

// A row of weight 2 counts as two copies of it, and so does a row of a class of weight 2.
func TestAWeightCountsAsCopies(t *testing.T) {
	for _, loss := range []graph.Loss{graph.CrossEntropy, graph.SquaredError} {
		c := conformance.Case{Widths: []int{3, 5, 2}, Activation: graph.Tanh, Gain: 1, Loss: loss, Batch: 12}
		gradient := func(backend graph.Backend, job graph.Job, rows ...int32) []float32 {
			copy(job.Data.Labels, []int32{0, 1, 1})
			engine, err := backend.Open(job)
			ok(t, err)
			g := make([]float32, len(job.Weights))
			ok(t, engine.Gradient(g, rows, 12))
			ok(t, engine.Close())
			return g
		}
		weighted := c.Job()
		weighted.Model.Loss = loss.Weighted([]float32{1, 2})
		weighted.Data.RowWeights = append([]float32{3, 0, 2}, make([]float32, weighted.Rows()-3)...)
		for _, backend := range backends {
			want := gradient(backend, c.Job(), 0, 0, 0, 2, 2, 2, 2)
			ok(t, conformance.Close(loss.String(), gradient(backend, weighted, 0, 1, 2), want, 1e-5))
		}
	}
}

func TestRowWeightsAreNeverIgnored(t *testing.T) {
	for want, weights := range map[string][]float32{
		"does not read":     {1, 2},
		"1 weights for 2":   {1},
		"has the weight -1": {1, -1},
	} {
		data := graph.Data{X: make([]float32, 8), Labels: []int32{0, 1}, RowWeights: weights}
		job := graph.Job{Model: mirror(), Weights: make([]float32, mirror().Size()), Data: data}
		err := job.Check()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
