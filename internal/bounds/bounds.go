// Package bounds encloses the outputs of a dense network over a box of inputs.
//
// All rounding is outward, so a bound may be too wide but is never wrong. The
// package takes plain slices, and knows nothing of graphs or data sets.
package bounds

import (
	"errors"
	"fmt"
	"math"
)

// Layer computes Activation(Gain * (Weight x + Bias)).
type Layer struct {
	Weight     []float32 // a row for each bias
	Bias       []float32
	Gain       float32
	Activation string // "linear", "tanh", "hardtanh", "relu" or "sigmoid"
}

// activation is a function that never decreases, so it maps the ends of an interval to the ends of its image.
type activation struct {
	at func(float64) float64
	// slack is the most by which a backend's value may be off, beyond the rounding of the argument.
	slack float64
}

// smoothError is allowed to a backend's tanh or sigmoid: ten times the error of the CPU's tanh.
const smoothError = 0x1p-18

var activations = map[string]activation{
	"linear":   {at: func(z float64) float64 { return z }},
	"relu":     {at: func(z float64) float64 { return max(z, 0) }},
	"hardtanh": {at: func(z float64) float64 { return max(-1, min(z, 1)) }, slack: 0x1p-50}, // for float64's rounding
	"tanh":     {at: math.Tanh, slack: smoothError},
	"sigmoid":  {at: func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }, slack: smoothError},
}

// check reports whether the layers fit together and have known activations.
func check(layers []Layer) error {
	if len(layers) == 0 {
		return errors.New("the network has no layers")
	}
	for i, l := range layers {
		_, known := activations[l.Activation]
		switch {
		case !known:
			return fmt.Errorf("layer %d: no bounds are known for the activation %q", i+1, l.Activation)
		case len(l.Bias) == 0 || len(l.Weight) == 0 || len(l.Weight)%len(l.Bias) != 0:
			return fmt.Errorf("layer %d has %d weights for %d units", i+1, len(l.Weight), len(l.Bias))
		case i > 0 && l.inputs() != len(layers[i-1].Bias):
			return fmt.Errorf("layer %d does not fit the one before", i+1)
		}
	}
	return nil
}

func (l Layer) inputs() int { return len(l.Weight) / len(l.Bias) }
