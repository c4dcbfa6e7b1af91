package verify

import (
	"errors"
	"fmt"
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

// Every float32 is a whole number of 2^-149ths, so sums and products of them are exact in enough bits.
func exactly(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(big.MaxPrec) }

// sums holds a layer's last inputs x, and W x + b for them.
type sums struct{ x, y []*big.Float }

// update corrects the sums for each input that has changed. Values are multiples of 1/unit.
func (s *sums) update(l denseLayer, x []*big.Float, unit *big.Float) {
	if s.x == nil {
		s.x = slices.Repeat([]*big.Float{exactly(0)}, len(x))
		for _, b := range l.Bias {
			s.y = append(s.y, exactly(0).Mul(exactly(b), unit))
		}
	}
	change, term := exactly(0), exactly(0)
	for j := range x {
		if change.Sub(x[j], s.x[j]).Sign() != 0 {
			for i, row := range l.Weight {
				s.y[i].Add(s.y[i], term.Mul(term.SetFloat64(float64(row[j])), change))
			}
		}
	}
	s.x = x
}

// labels evaluates the network on inputs times unit, and names each layer's state.
func (c *checker) labels(n denseNetwork, memory []sums, x []*big.Float, unit *big.Float) (column []string) {
	least, z := new(big.Float).Neg(unit), exactly(0)
	for k, l := range n.Dense {
		memory[k].update(l, x, unit)
		y, regions, gain := make([]*big.Float, len(l.Bias)), make([]byte, len(l.Bias)), exactly(l.Gain)
		for i, sum := range memory[k].y {
			switch z.Mul(sum, gain); {
			case l.Activation == "hardtanh" && z.Cmp(unit) >= 0:
				y[i], regions[i] = unit, '+'
			case l.Activation == "hardtanh" && z.Cmp(least) <= 0:
				y[i], regions[i] = least, '-'
			default:
				y[i], regions[i] = exactly(0).Set(z), '0'
			}
		}
		if x, column = y, append(column, string(regions)); k == len(n.Dense)-1 {
			column[k] = n.Classes[slices.Index(y, slices.MaxFunc(y, (*big.Float).Cmp))]
		}
		c.within(0)
	}
	return column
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
	whole := func(x *big.Rat) *big.Float { return exactly(0).SetInt(new(big.Rat).Mul(x, unit).Num()) }
	var columns [][]string
	text := 0
	alphabets, memory := make([][]string, len(n.Dense)), make([]sums, len(n.Dense))
	g := c.slide(stream, len(n.Shift), func(window []int, _ label) []label {
		if c.stopped != nil {
			return nil
		}
		x := make([]*big.Float, len(window))
		for i, s := range window {
			x[i] = whole(inputs[s][i])
		}
		columns = append(columns, c.labels(n, memory, x, whole(big.NewRat(1, 1))))
		for k, name := range columns[len(columns)-1] {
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
