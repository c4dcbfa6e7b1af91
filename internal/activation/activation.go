// Package activation states each activation function once, for training and for serving.
package activation

import "math"

// Function is the function f of a unit that computes f(gain * z).
type Function struct {
	Name  string                  // as a model file spells it
	At    func(z float64) float64 // f(z)
	Slope func(y float64) float64 // f'(z) from y = f(z), so that z need not be kept
}

// All holds every activation. A graph.Activation is an index into it.
var All = []Function{
	{
		Name:  "linear",
		At:    func(z float64) float64 { return z },
		Slope: func(float64) float64 { return 1 },
	},
	{
		Name:  "tanh",
		At:    math.Tanh,
		Slope: func(y float64) float64 { return 1 - y*y },
	},
	{
		Name: "hardtanh",
		At:   func(z float64) float64 { return max(-1, min(z, 1)) },
		Slope: func(y float64) float64 {
			if math.Abs(y) >= 1 {
				return 0
			}
			return 1
		},
	},
	{
		Name:  "relu",
		At:    func(z float64) float64 { return max(z, 0) },
		Slope: func(y float64) float64 { return min(math.Ceil(y), 1) },
	},
	{
		Name:  "sigmoid",
		At:    func(z float64) float64 { return 1 / (1 + math.Exp(-z)) },
		Slope: func(y float64) float64 { return y * (1 - y) },
	},
}

// Names returns the names of All, in order.
func Names() []string {
	names := make([]string, len(All))
	for i, f := range All {
		names[i] = f.Name
	}
	return names
}
