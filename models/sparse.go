package models

import (
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
)

// Skipping silent units pays in a layer of at least manyUnits, of which a row wakes no more than one in fewAwake.
// A woken unit costs some tens of times what a unit of a dense layer does.
const (
	manyUnits = 1024
	fewAwake  = 64
)

// Centred is a network with 1 added to the outputs of one hidden layer, and taken back in the bias of the next:
//
//	W u + b  =  W (u + 1) + (b - the sum of W's columns)
//
// It computes the same function, but a unit at -1 now gives 0, and a backend can skip it; see [graph.Centre].
// Its weights are the Network's, but for that one bias.
type Centred struct {
	Network *Network
	Layer   int // the index of the centred one
}

// Centred returns the network with its widest layer centred, of those that can be:
// a hidden layer of tanh or hard tanh that follows another such. It reports whether there is one.
func (n *Network) Centred() (c Centred, ok bool) {
	for i := 1; i < len(n.Layers)-1; i++ {
		saturate := n.Layers[i-1].Activation.Saturates() && n.Layers[i].Activation.Saturates()
		if saturate && (!ok || len(n.Layers[i].Bias) > c.Units()) {
			c, ok = Centred{n, i}, true
		}
	}
	return c, ok
}

// Units returns the width of the centred layer.
func (c Centred) Units() int { return len(c.Network.Layers[c.Layer].Bias) }

// Model states the centred network as a gorgonia graph, with the Params of [Network.Model].
func (c Centred) Model(loss graph.Loss) *graph.Model { return c.Network.model(loss, c.Layer, 0) }

// Centre turns flat weights of the Network into those of the centred form, in place.
func (c Centred) Centre(weights []float32) { c.moveBias(weights, -1) }

// Fold is the inverse of Centre.
func (c Centred) Fold(weights []float32) { c.moveBias(weights, +1) }

func (c Centred) moveBias(weights []float32, sign float64) {
	a := c.Network.Architecture()
	units, outputs := a[c.Layer+1], a[c.Layer+2]
	next := weights[a[:c.Layer+2].Weights():]
	bias := next[outputs*units:][:outputs]
	for i := range bias {
		sum := 0.0
		for _, w := range next[i*units:][:units] {
			sum += float64(w)
		}
		bias[i] = float32(float64(bias[i]) + sign*sum)
	}
}

// Pays reports whether the layer is wide, and so few of its units wake for rows like those of x that skipping
// the rest is faster.
func (c Centred) Pays(x datasets.Matrix) bool {
	limit := float64(c.Units() / fewAwake)
	return c.Units() >= manyUnits && c.Awake(x, limit) <= limit
}

// Awake returns the mean number of units that are not silent, over a few rows spread through x.
// It stops counting once that is sure to pass limit.
func (c Centred) Awake(x datasets.Matrix, limit float64) float64 {
	rows, awake := min(x.Rows, 32), 0.0
	for i := 0; i < rows && awake <= limit; i++ {
		v := x.Row(i * x.Rows / rows)
		for _, l := range c.Network.Layers[:c.Layer] {
			v = l.inputs(v)
			for j, z := range v {
				v[j] = float32(l.Activation.At(float64(z)))
			}
		}
		l := c.Network.Layers[c.Layer]
		for _, z := range l.inputs(v) {
			if z > -l.Activation.SilentBelow() {
				awake += 1 / float64(rows)
			}
		}
	}
	return awake
}

// inputs returns Gain * (Weight x + Bias) for one row.
func (l Layer) inputs(x []float32) []float32 {
	z := slices.Clone(l.Bias)
	for i, sum := range z {
		for j, w := range l.Weight.Row(i) {
			sum += w * x[j]
		}
		z[i] = l.Gain * sum
	}
	return z
}
