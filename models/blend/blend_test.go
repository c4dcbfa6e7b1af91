package blend

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
)

func normal(random *rand.Rand, rows, cols int) datasets.Matrix {
	x := datasets.NewMatrix(rows, cols)
	for i := range x.Data {
		x.Data[i] = float32(random.NormFloat64())
	}
	return x
}

func outputs(t *testing.T, n *models.Network, x datasets.Matrix) []float32 {
	t.Helper()
	y, err := n.Apply(t.Context(), cpu.Backend{}, x)
	if err != nil {
		t.Fatal(err)
	}
	return y.Data
}

func checkClose(t *testing.T, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("output %d is %g, want %g", i, got[i], want[i])
		}
	}
}

func TestOneNetworkGivesTheSumOfSeveral(t *testing.T) {
	random, shares := rand.New(rand.NewPCG(1, 1)), []float64{0.5, 0, 2}
	x, want := normal(random, 20, 3), make([]float32, 20*2)
	var networks []*models.Network
	for member, a := range []models.Architecture{{3, 4, 5, 2}, {3, 9, 9, 2}, {3, 6, 1, 2}} {
		n, err := models.NewNetwork(a, graph.Tanh, 1)
		if err == nil {
			err = n.SetWeights(normal(random, 1, a.Weights()).Data)
		}
		if err != nil {
			t.Fatal(err)
		}
		for i, y := range outputs(t, n, x) {
			want[i] += float32(shares[member]) * y
		}
		networks = append(networks, n)
	}
	merged, err := sum(networks, shares)
	if err != nil || merged.Architecture().String() != "3-10-6-2" {
		t.Fatalf("got %v, %v", merged, err)
	}
	checkClose(t, outputs(t, merged, x), want, 1e-5)
}

// Labels are drawn from the softmax of 0.5 times one member's logits and 2 times another's. A third is noise.
func TestTheFitFindsTheSharesThatMadeTheLabels(t *testing.T) {
	const rows = 8000
	random, want := rand.New(rand.NewPCG(1, 1)), []float64{0.5, 2, 0}
	h := heldOut{labels: make([]int32, rows), classWeights: []float32{1, 1}}
	for range want {
		h.logits = append(h.logits, normal(random, rows, 2))
	}
	z := h.sum(want)
	for row := range rows {
		if random.Float64() < 1/(1+math.Exp(float64(z.Row(row)[0]-z.Row(row)[1]))) {
			h.labels[row] = 1
		}
	}
	got, _ := h.fit(t.Context())
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 0.15 }) {
		t.Errorf("got the shares %v, want %v", got, want)
	}
	withTrees := Plan{Members: []Member{{}, {}, {Trees: 1}}}
	if shares := withTrees.shares(t.Context(), h); shares[2] != 0 {
		t.Errorf("trees that say nothing have the shares %v", shares)
	}
}

// The inputs are whole numbers, so no row lies within the soft edge of a plane.
func TestTheNetworkOfTreesGivesTheirLogits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	x := datasets.NewMatrix(600, 3)
	b := &booster{weights: []float32{1, 1, 1}, random: random}
	for row := range x.Rows {
		v := x.Row(row)
		v[0], v[1], v[2] = float32(random.IntN(10)), float32(random.IntN(10)), float32(random.IntN(10))
		switch {
		case v[0] > 6 && v[1] < 5:
			b.labels = append(b.labels, 0)
		case v[2] == 3:
			b.labels = append(b.labels, 1)
		default:
			b.labels = append(b.labels, 2)
		}
	}
	for input := range x.Cols {
		b.inputs = append(b.inputs, bin(x, input))
	}
	boxes, err := b.boost(t.Context(), 10, 8)
	if err != nil {
		t.Fatal(err)
	}
	n, err := networkOf(boxes, b.inputs)
	if err != nil {
		t.Fatal(err)
	}
	got := outputs(t, n, x)
	checkClose(t, got, b.logits.Data, 0.02) // a unit reaches 0.999, and not 1
	for row, label := range b.labels {
		if z := got[3*row : 3*row+3]; z[label] != slices.Max(z) {
			t.Fatalf("%v is of class %d, and has the logits %v", x.Row(row), label, z)
		}
	}
}

// Lone values lie between common ones, a column is constant, and two values have no float32 between them.
func TestBinsKeepTheOrderOfValues(t *testing.T) {
	var values []float32
	for i := range bins {
		values = append(values, float32(i), float32(i)+0.5, float32(i)+0.5, float32(i)+0.5)
	}
	for _, column := range [][]float32{values, slices.Repeat(values, 9), {7, 7, 7}, {1, math.Nextafter32(1, 2)}} {
		slices.Sort(column)
		b := bin(datasets.Matrix{Rows: len(column), Cols: 1, Data: column}, 0)
		if !slices.IsSorted(b.bins) || len(b.edges) > math.MaxUint8 || len(b.medians) != len(b.edges)+1 {
			t.Errorf("%d values have the bins %v, with %d edges", len(column), b.bins, len(b.edges))
		}
		for edge := range b.edges {
			if slope := b.slope(edge); !(slope > 0 && slope <= 1000) {
				t.Errorf("edge %g has the slope %g", b.edges[edge], slope)
			}
		}
	}
}
