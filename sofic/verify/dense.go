package verify

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// denseNetwork is a trained network that slides along a stream of numbers.
type denseNetwork struct {
	Alphabet     []string
	Shift, Scale []float32
	Classes      []string
	Dense        []denseLayer
}

type denseLayer struct {
	Weight     [][]float32
	Bias       []float32
	Gain       float32
	Activation string
}

func (n denseNetwork) check() error {
	width := len(n.Shift)
	if width == 0 || len(n.Scale) != width || slices.Contains(n.Scale, 0) || len(n.Alphabet) == 0 {
		return errors.New("it needs an alphabet, and a shift and a scale for each input")
	}
	for k, l := range n.Dense {
		if len(l.Bias) == 0 || len(l.Weight) != len(l.Bias) || slices.ContainsFunc(l.Weight, func(row []float32) bool { return len(row) != width }) {
			return fmt.Errorf("layer %d does not fit the one before", k+1)
		}
		if width = len(l.Bias); l.Activation != "hardtanh" && l.Activation != "linear" {
			return fmt.Errorf("layer %d is not piecewise linear", k+1)
		}
	}
	if width != len(n.Classes) {
		return errors.New("it needs a class for each output")
	}
	return nil
}

// Every float32 is a whole number of 2^-149ths, so a weight times a gain is one of 2^-298ths.
const fractionBits = 298

// wholeLayer is a layer in whole numbers, with its last inputs and its sums for them.
type wholeLayer struct {
	columns   [][]*big.Int // the weights of each input
	x, sums   []*big.Int
	one       *big.Int // 1 in the units of the sums
	saturates bool
}

// whole converts a layer whose inputs are multiplied by unit.
func (c *checker) whole(l denseLayer, unit *big.Int) wholeLayer {
	scaled := func(w float32) *big.Int {
		x, _ := big.NewFloat(math.Ldexp(float64(w)*float64(l.Gain), fractionBits)).Int(nil)
		return x
	}
	inputs := len(l.Weight[0])
	w := wholeLayer{make([][]*big.Int, inputs), slices.Repeat([]*big.Int{new(big.Int)}, inputs), nil, new(big.Int).Lsh(unit, fractionBits), l.Activation == "hardtanh"}
	for i := 0; i < len(l.Bias) && c.within(i*inputs/4); i++ {
		w.sums = append(w.sums, new(big.Int).Mul(scaled(l.Bias[i]), unit))
		for j, weight := range l.Weight[i] {
			w.columns[j] = append(w.columns[j], scaled(weight))
		}
	}
	return w
}

// apply corrects the sums for each input that has changed, and names each unit's region.
func (l wholeLayer) apply(x []*big.Int) (y []*big.Int, regions string) {
	var change, term big.Int
	for j, column := range l.columns {
		if change.Sub(x[j], l.x[j]).Sign() != 0 {
			for i, w := range column {
				l.sums[i].Add(l.sums[i], term.Mul(w, &change))
			}
		}
	}
	copy(l.x, x)
	corners, names := []*big.Int{new(big.Int).Neg(l.one), nil, l.one}, make([]byte, len(l.sums))
	for i, sum := range l.sums {
		if l.saturates && sum.CmpAbs(l.one) >= 0 {
			y, names[i] = append(y, corners[sum.Sign()+1]), "-0+"[sum.Sign()+1]
		} else {
			y, names[i] = append(y, new(big.Int).Set(sum)), '0'
		}
	}
	return y, string(names)
}

func (c *checker) dense(n denseNetwork) (*source, error) {
	if err := n.check(); err != nil {
		return nil, err
	}
	stream, inputs, unit := graph{n: 1}, make([][]*big.Rat, len(n.Alphabet)), big.NewRat(1, 1)
	for s, text := range n.Alphabet {
		value, err := rational(text)
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(n.Shift) && c.within(0); i++ {
			x := new(big.Rat).Sub(value, new(big.Rat).SetFloat64(float64(n.Shift[i])))
			inputs[s] = append(inputs[s], x.Quo(x, new(big.Rat).SetFloat64(float64(n.Scale[i]))))
			unit.Mul(unit, new(big.Rat).SetInt(new(big.Rat).Mul(unit, x).Denom()))
		}
		stream.arcs = append(stream.arcs, arc{label: label{s}})
	}
	layers, one := make([]wholeLayer, len(n.Dense)), unit.Num()
	for k, l := range n.Dense {
		layers[k] = c.whole(l, one)
		one = layers[k].one
	}
	var columns [][]string
	alphabets, text := make([][]string, len(n.Dense)), 0
	g := c.slide(stream, len(n.Shift), func(window []int, _ label) []label {
		if c.stopped != nil {
			return nil
		}
		x, column := make([]*big.Int, len(window)), make([]string, len(layers))
		for i, s := range window {
			x[i] = new(big.Rat).Mul(inputs[s][i], unit).Num()
		}
		for k, l := range layers {
			x, column[k] = l.apply(x)
		}
		column[len(layers)-1] = n.Classes[slices.Index(x, slices.MaxFunc(x, (*big.Int).Cmp))]
		columns = append(columns, column)
		for k, name := range column {
			alphabets[k], text = append(alphabets[k], name), text+len(name)
		}
		c.withinWindows(text / 1024)
		return []label{{len(columns) - 1}}
	})
	for k := range alphabets {
		alphabets[k] = slices.Compact(slices.Sorted(slices.Values(alphabets[k])))
	}
	alphabets[len(alphabets)-1] = n.Classes
	return c.columns(g, alphabets, columns), nil
}
