package infer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orient/orient/internal/activation"
	"github.com/orient/orient/internal/affine"
	"github.com/orient/orient/internal/kernels"
	"github.com/orient/orient/internal/modelfile"
	"github.com/orient/orient/internal/probability"
)

var fastest = kernels.Available()[0]

type layerDescription struct {
	Activation string  `json:"activation"`
	Gain       float32 `json:"gain"`
}

// layer computes f(gain (W x + b)) for one row. Training lays rows across the vector
// lanes; here there is one row, so the units lie across them.
type layer struct {
	layerDescription
	transposed, bias []float32
	activate         func(dst, z []float32, gain float32)
}

// dense is a network, with the memory for one row.
type dense struct {
	layers  []layer
	units   [][]float32 // the outputs of each layer, padded to whole vectors
	outputs []float32   // those of the last, without padding
	product kernels.Product
}

func readDense(f *modelfile.File, d description) (func() classifier, error) {
	maps, err := affine.Read(f, "", len(d.Layers))
	if err != nil {
		return nil, err
	}
	inputs, outputs := maps[0].Inputs, maps[len(maps)-1].Units()
	if inputs != d.Schema.Width() || outputs != len(d.Schema.Classes) {
		return nil, f.Damaged(fmt.Errorf("its network has %d inputs and %d classes, and its preprocessing %d and %d",
			inputs, outputs, d.Schema.Width(), len(d.Schema.Classes)))
	}
	layers := make([]layer, len(maps))
	for i, m := range maps {
		l := layer{layerDescription: d.Layers[i], bias: m.Bias}
		l.transposed = affine.Transpose(m.Weight, m.Units(), m.Inputs)
		l.activate = activator(l.Activation)
		if l.activate == nil || l.Gain <= 0 {
			return nil, f.Damaged(fmt.Errorf("layer %d has activation %q and gain %g", i, l.Activation, l.Gain))
		}
		layers[i] = l
	}
	return func() classifier { return newDense(layers) }, nil
}

// activator returns what writes dst = f(gain z), or nil for an unknown name.
// Where training has a kernel, it is that kernel, so that the two round alike.
func activator(name string) func(dst, z []float32, gain float32) {
	switch name {
	case "linear":
		return fastest.Scale
	case "tanh":
		return fastest.Tanh
	case "hardtanh":
		return fastest.HardTanh
	}
	i := slices.Index(activation.Names(), name)
	if i < 0 {
		return nil
	}
	at := activation.All[i].At
	return func(dst, z []float32, gain float32) {
		for j := range dst {
			dst[j] = float32(at(float64(gain * z[j])))
		}
	}
}

func newDense(layers []layer) *dense {
	n := &dense{layers: layers}
	for _, l := range layers {
		units := kernels.Aligned(kernels.Pad(len(l.bias)))
		n.units = append(n.units, units)
		n.outputs = units[:len(l.bias)]
	}
	return n
}

func (n *dense) class(x []float32) (int, error) {
	for i := range n.layers {
		l, z := &n.layers[i], n.units[i]
		clear(z[copy(z, l.bias):])
		n.product = kernels.Product{
			C: z, A: x, B: l.transposed, Start: kernels.FromC,
			Rows: 1, Depth: len(x), Cols: len(z), ARow: len(x), ADepth: 1,
		}
		fastest.Multiply(&n.product)
		l.activate(z, z, l.Gain)
		x = z[:len(l.bias)]
	}
	if !affine.Finite(n.outputs) {
		return 0, errors.New("the network's outputs overflow; check the row for huge values")
	}
	return probability.ArgMax(n.outputs), nil
}

func (n *dense) probabilities(p []float32) {
	probability.OfOutputs(p, n.outputs, n.layers[len(n.layers)-1].Activation)
}
