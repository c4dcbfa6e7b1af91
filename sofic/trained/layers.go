package trained

import (
	"fmt"
	"slices"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/bounds"
	"github.com/orient/orient/models"
)

// Dense is a layer as an analysis or a proof writes it. It computes Activation(Gain * (Weight x + Bias)).
type Dense struct {
	Weight     [][]float32      `json:"weight"`
	Bias       []float32        `json:"bias"`
	Gain       float32          `json:"gain"`
	Activation graph.Activation `json:"activation"`
}

func written(layers []models.Layer) (dense []Dense) {
	for _, l := range layers {
		rows := slices.Collect(slices.Chunk(l.Weight.Data, l.Weight.Cols))
		dense = append(dense, Dense{rows, l.Bias, l.Gain, l.Activation})
	}
	return dense
}

// plain returns layers as package bounds takes them.
func plain(layers ...models.Layer) (converted []bounds.Layer) {
	for _, l := range layers {
		converted = append(converted,
			bounds.Layer{Weight: l.Weight.Data, Bias: l.Bias, Gain: l.Gain, Activation: l.Activation.String()})
	}
	return converted
}

// piecewiseLinear returns a classifier's layers, if they can be evaluated exactly.
// A tanh or sigmoid on the last layer is left off, since it keeps the order of the scores.
func piecewiseLinear(c *models.Classifier) ([]models.Layer, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	layers := slices.Clone(c.Network.Layers)
	for k, l := range layers {
		name := l.Activation.String()
		_, _, piecewise := bounds.Clamp(name)
		switch {
		case piecewise:
		case k == len(layers)-1 && (l.Activation == graph.Tanh || l.Activation == graph.Sigmoid):
			layers[k].Activation = graph.Linear
		default:
			return nil, fmt.Errorf("layer %d uses %s, which is not piecewise linear, so it has no exact values; "+
				"train the model with `activation` hardtanh or relu", k+1, name)
		}
	}
	return layers, nil
}

// apply runs layers in float64. Its result guides a search, and proves nothing.
func apply(layers []models.Layer, x []float64) []float64 {
	x = slices.Clone(x)
	for _, l := range layers {
		y := make([]float64, len(l.Bias))
		for i, bias := range l.Bias {
			sum := float64(bias)
			for j, w := range l.Weight.Row(i) {
				sum += float64(w) * x[j]
			}
			y[i] = l.Activation.At(float64(l.Gain) * sum)
		}
		x = y
	}
	return x
}
