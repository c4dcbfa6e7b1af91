package models

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/orient/orient/datasets"
)

// Each use of a seed draws from its own stream.
const (
	glorotStream = iota + 0x6d6f64
	planesStream
	perturbStream
)

// Glorot draws every weight uniformly from +-sqrt(6 / (in + out)) and zeroes the biases.
func (n *Network) Glorot(seed uint64) {
	random := rand.New(rand.NewPCG(seed, glorotStream))
	for _, l := range n.Layers {
		limit := math.Sqrt(6 / float64(l.Weight.Rows+l.Weight.Cols))
		for i := range l.Weight.Data {
			l.Weight.Data[i] = float32(limit * (2*random.Float64() - 1))
		}
		clear(l.Bias)
	}
}

// planeLength is the length of a random plane's normal. On standardised inputs
// its unit then turns from -1 to 1 within a third of a deviation.
const planeLength = 6

// scatterPlanes makes the first layer sharp planes in random directions, each
// passing halfway between the origin and a random row of x. Glorot's soft planes
// all start at the origin, and do not find their way to those that lie off it.
func (n *Network) scatterPlanes(x datasets.Matrix, seed uint64) {
	random, first := rand.New(rand.NewPCG(seed, planesStream)), n.Layers[0]
	normal := make([]float64, x.Cols)
	for unit := range first.Bias {
		squares := 0.0
		for j := range normal {
			normal[j] = random.NormFloat64()
			squares += normal[j] * normal[j]
		}
		first.Bias[unit] = 0
		for j, through := range x.Row(random.IntN(x.Rows)) {
			w := float32(planeLength * normal[j] / math.Sqrt(squares))
			first.Weight.Row(unit)[j] = w
			first.Bias[unit] -= w * through / 2
		}
	}
}

// Perturb adds normal noise to every weight and bias, of a size that moves each
// unit's W x + b by about deviation when its inputs are +-1.
func (n *Network) Perturb(deviation float64, seed uint64) error {
	if !(deviation >= 0 && deviation <= 1e6) {
		return fmt.Errorf("the deviation of the noise must be from 0 to 1e6, not %g", deviation)
	}
	random := rand.New(rand.NewPCG(seed, perturbStream))
	for _, l := range n.Layers {
		each := deviation / math.Sqrt(float64(l.Weight.Cols+1))
		for _, weights := range [][]float32{l.Weight.Data, l.Bias} {
			for i := range weights {
				weights[i] += float32(each * random.NormFloat64())
			}
		}
	}
	return nil
}

// Widen returns a network of architecture a that computes the same function.
// The extra units are idle: nothing reads them until training gives them a use.
func (n *Network) Widen(a Architecture, seed uint64) (*Network, error) {
	have := n.Architecture()
	if err := a.Fits(have[0], have[len(have)-1]); err != nil {
		return nil, err
	}
	for i := range have {
		if len(a) != len(have) || a[i] < have[i] {
			return nil, fmt.Errorf("architecture %v cannot hold these weights; it needs the widths %v or more", a, have)
		}
	}
	wide, err := NewNetwork(a, n.Layers[0].Activation, 1)
	if err != nil {
		return nil, err
	}
	wide.Glorot(seed)
	for i, l := range n.Layers {
		w := &wide.Layers[i]
		w.Activation, w.Gain = l.Activation, l.Gain
		copy(w.Bias, l.Bias)
		for unit := range l.Bias {
			clear(w.Weight.Row(unit))
			copy(w.Weight.Row(unit), l.Weight.Row(unit))
		}
	}
	return wide, nil
}
