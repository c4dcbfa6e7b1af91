package models_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/conformance"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
)

// randomOutputs returns those of a random network for standard normal rows.
func randomOutputs(t *testing.T, a models.Architecture, f graph.Activation) []float32 {
	x, random := datasets.NewMatrix(100, a[0]), rand.New(rand.NewPCG(1, 1))
	for i := range x.Data {
		x.Data[i] = float32(random.NormFloat64())
	}
	n, err := models.NewNetwork(a, f, 1)
	if err != nil {
		t.Fatal(err)
	}
	n.Randomize(1)
	y, err := n.Apply(t.Context(), cpu.Backend{}, x)
	if err != nil {
		t.Fatal(err)
	}
	return y.Data
}

func TestASigmoidNetworkStartsAsTheTanhNetwork(t *testing.T) {
	a := models.Architecture{5, 20, 30, 3}
	got, want := randomOutputs(t, a, graph.Sigmoid), randomOutputs(t, a, graph.Tanh)
	if err := conformance.Close("y", got, want, 1e-5); err != nil {
		t.Error(err)
	}
}

// From Glorot's weights, eight layers would leave 1/256 of it.
func TestADeepReLUNetworkKeepsTheVarianceOfItsInputs(t *testing.T) {
	y, variance := randomOutputs(t, slices.Repeat(models.Architecture{256}, 10), graph.ReLU), 0.0
	for _, v := range y {
		variance += float64(v*v) / float64(len(y))
	}
	if variance < 0.25 || variance > 4 {
		t.Errorf("the variance is %g", variance)
	}
}

func TestANetworkWithAnUnknownActivationIsNotValid(t *testing.T) {
	n, err := models.NewNetwork(models.Architecture{2, 3, 2}, graph.Tanh, 1)
	if err == nil {
		n.Layers[0].Activation = 99
		err = n.Validate()
	}
	if err == nil || !strings.Contains(err.Error(), "no activation 99") {
		t.Errorf("got %v", err)
	}
}
