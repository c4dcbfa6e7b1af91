package margin_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/internal/margin"
)

// fit returns a layer, after checking that it gives every point its class.
func fit(t *testing.T, how func(*margin.Problem, context.Context) (*margin.Layer, error),
	points [][]float64, labels []int, classes int,
) *margin.Layer {
	t.Helper()
	var copies [][]float64
	for _, x := range points {
		copies = append(copies, slices.Clone(x))
	}
	problem, err := margin.New(copies, labels, classes, sofic.Budget{})
	if err != nil {
		t.Fatal(err)
	}
	layer, err := how(problem, t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; layer != nil && i < len(points); i++ {
		scores := make([]float64, classes)
		for class := range scores {
			scores[class] = float64(layer.Bias[class])
			for j, x := range points[i] {
				scores[class] += x * float64(layer.Weight[class*len(points[i])+j])
			}
		}
		lead, _ := margin.Of(scores, labels[i])
		if lead < 0.99*margin.Least {
			t.Fatalf("point %d has the margin %g", i, lead)
		}
	}
	return layer
}

// Of the 256 functions of three bits, 104 are threshold functions.
func TestExactlyTheThresholdFunctionsAreSeparated(t *testing.T) {
	separated := 0
	for function := range 256 {
		var points [][]float64
		var labels []int
		for bits := range 8 {
			points = append(points, []float64{float64(bits & 1), float64(bits >> 1 & 1), float64(bits >> 2)})
			labels = append(labels, function>>bits&1)
		}
		if fit(t, (*margin.Problem).Widest, points, labels, 2) != nil {
			separated++
		}
	}
	if separated != 104 {
		t.Errorf("%d functions were separated", separated)
	}
}

// The class is the largest of the first four inputs, and the other twenty are noise.
func TestOnlyTheInputsThatMatterAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var points [][]float64
	var labels []int
	for len(points) < 600 {
		x := make([]float64, 24)
		for j := range x {
			x[j] = 3 + random.Float64()
		}
		class := floats.MaxIdx(x[:4])
		lead, _ := margin.Of(x[:4], class)
		if lead > 0.05 {
			points, labels = append(points, x), append(labels, class)
		}
	}
	for i, w := range fit(t, (*margin.Problem).Sparsest, points, labels, 4).Weight {
		if (w != 0) != (i%24 < 4) {
			t.Errorf("input %d has the weight %g in class %d", i%24, w, i/24)
		}
	}
}
