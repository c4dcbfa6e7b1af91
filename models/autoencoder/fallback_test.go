package autoencoder

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
)

func TestPCAStandsInOnlyWhereItIsBetter(t *testing.T) {
	if testing.Short() {
		t.Skip("trains eight networks")
	}
	for _, c := range []struct {
		name       string
		rows, cols int
		value      func(column int, a, b, noise float64) float64
		fallsBack  bool
	}{
		{"one column dwarfs the rest", 700, 4, func(j int, a, _, noise float64) float64 {
			return []float64{1e4 * math.Exp(2*a), noise, noise, noise}[j]
		}, true},
		{"few rows of noise", 40, 12, func(_ int, _, _, noise float64) float64 { return noise }, true},
		{"a curved surface", 700, 4, func(j int, a, b, _ float64) float64 {
			return []float64{a, b, a * b, a * a}[j]
		}, false},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		draw := func(rows int) *datasets.Dataset {
			x := datasets.NewMatrix(rows, c.cols)
			for i := range rows {
				a, b := random.NormFloat64(), random.NormFloat64()
				for j := range c.cols {
					x.Row(i)[j] = float32(c.value(j, a, b, random.NormFloat64()))
				}
			}
			return table(x, nil)
		}
		d, test := draw(c.rows), draw(1000)
		m := must(Random{Seed: 1}.Model(d))
		o, widths := m.Options(c.rows), m.Network.Architecture()
		o.Backend = backend
		must(m.Train(t.Context(), d, nil, o))
		trained := must(m.MSE(t.Context(), backend, test))
		fellBack := must(m.FallBackOnPCA(t.Context(), backend, d, 1))
		pca := must(must(PCA(t.Context(), d, m.CodeWidth())).MSE(t.Context(), backend, test))
		got := must(m.MSE(t.Context(), backend, test))
		if fellBack != c.fallsBack || got != min(trained, pca) || !slices.Equal(m.Network.Architecture(), widths) {
			t.Errorf("%s: fell back %v, to an error of %g; the network had %g and PCA has %g",
				c.name, fellBack, got, trained, pca)
		}
		if fellBack != (m.Network.Layers[0].Activation == graph.Linear) {
			t.Errorf("%s: the units are %v", c.name, m.Network.Layers[0].Activation)
		}
	}
}

func TestRowErrorsFindTheOddRowAndItsColumn(t *testing.T) {
	m, d := must(PCA(t.Context(), iris(), 1)), iris()
	nan := float32(math.NaN())
	d.X.Row(7)[1] = 30
	d.X.Row(8)[0] = nan
	copy(d.X.Row(9), []float32{nan, nan, nan, nan})
	errors := must(m.RowErrors(t.Context(), backend, d))
	y := must(m.Decode(t.Context(), backend, must(m.Encode(t.Context(), backend, d))))
	want := 0.0
	for j := 1; j < 4; j++ {
		want += math.Pow(float64(y.Row(8)[j])-float64(d.X.Row(8)[j]), 2) / 3
	}
	if errors[8].Cells != 3 || math.Abs(errors[8].MSE-want) > 1e-12 || errors[9] != (RowError{Worst: -1}) {
		t.Errorf("rows with missing cells have %+v; want %g, and nothing", errors[8:10], want)
	}
	if errors[7].Worst != 1 || slices.ContainsFunc(errors, func(e RowError) bool { return e.MSE > errors[7].MSE }) {
		t.Errorf("the odd row has %+v", errors[7])
	}
}
