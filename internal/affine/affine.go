// Package affine holds the map W x + b of a stored layer: how a model file names it,
// what makes it sound, and its values at a row.
package affine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orient/orient/internal/kernels"
	"github.com/orient/orient/internal/modelfile"
)

// Map is W x + b.
type Map struct {
	Inputs int
	Weight []float32 // a row of Inputs numbers for each unit
	Bias   []float32 // one for each unit
}

// Units returns the number of outputs.
func (m Map) Units() int { return len(m.Bias) }

// WeightName returns the name of a layer's W in a model file.
func WeightName(layer int) string { return fmt.Sprintf("layers.%d.weight", layer) }

// BiasName returns the name of a layer's b in a model file.
func BiasName(layer int) string { return fmt.Sprintf("layers.%d.bias", layer) }

// Put stores the map in a file as the given layer, with a prefix to its tensors' names.
func (m Map) Put(f *modelfile.File, prefix string, layer int) {
	modelfile.Put(f, prefix+WeightName(layer), m.Weight, m.Units(), m.Inputs)
	modelfile.Put(f, prefix+BiasName(layer), m.Bias, m.Units())
}

// Read returns so many layers of a file, after checking that there is one and that each can feed the next.
func Read(f *modelfile.File, prefix string, layers int) ([]Map, error) {
	if layers == 0 {
		return nil, f.Damaged(errors.New("it has no layers"))
	}
	var maps []Map
	for i := range layers {
		weight, shape, err := modelfile.Get[float32](f, prefix+WeightName(i), 2)
		if err != nil {
			return nil, err
		}
		bias, _, err := modelfile.Get[float32](f, prefix+BiasName(i), 1)
		if err != nil {
			return nil, err
		}
		m := Map{Inputs: shape[1], Weight: weight, Bias: bias}
		switch {
		case len(weight) == 0 || len(weight) != m.Units()*m.Inputs:
			err = fmt.Errorf("layer %d has weights of shape %v and %d biases", i, shape, len(bias))
		case i > 0 && m.Inputs != maps[i-1].Units():
			err = fmt.Errorf("layer %d takes %d inputs, and the one before gives %d", i, m.Inputs, maps[i-1].Units())
		case !Finite(weight) || !Finite(bias):
			err = fmt.Errorf("layer %d has a weight that is not a finite number", i)
		}
		if err != nil {
			return nil, f.Damaged(err)
		}
		maps = append(maps, m)
	}
	return maps, nil
}

// Finite reports whether no number is NaN or infinite.
func Finite(x []float32) bool {
	return !slices.ContainsFunc(x, func(v float32) bool { return v-v != 0 })
}

// At writes each unit's value at x, with the same bits on every processor.
func (m Map) At(z []float64, x []float32) {
	for i, bias := range m.Bias {
		z[i] = Dot(x, m.Weight[i*m.Inputs:]) + float64(bias)
	}
}

// Dot returns a . b in float64. Every product is exact and the order of the
// sums is fixed, so every processor gives the same bits.
func Dot(a, b []float32) float64 {
	var even, odd float64
	b = b[:len(a)]
	i := 1
	for ; i < len(a); i += 2 {
		even += float64(a[i-1]) * float64(b[i-1])
		odd += float64(a[i]) * float64(b[i])
	}
	if i == len(a) {
		even += float64(a[i-1]) * float64(b[i-1])
	}
	return even + odd
}

// Transpose lays out a matrix W for the vector kernels: a row for each input, padded to whole vectors of units.
func Transpose(weight []float32, units, inputs int) []float32 {
	stride := kernels.Pad(units)
	transposed := kernels.Aligned(inputs * stride)
	for unit := range units {
		for j, w := range weight[unit*inputs:][:inputs] {
			transposed[j*stride+unit] = w
		}
	}
	return transposed
}
