package trained

import (
	"math/big"
	"slices"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/sofic/internal/exact"
)

// integerNetwork is a dense network with its denominators cleared: each layer's
// values are whole multiples of one fraction.
type integerNetwork struct {
	inputs [][]*big.Int // by position, then symbol
	layers []integerLayer
}

type integerLayer struct {
	rows      [][]*big.Int // each unit's weights, then its bias
	low, high *big.Int     // what stand for -1 and 1
	saturates bool
}

func newIntegerNetwork(src source, alphabet []*big.Rat) integerNetwork {
	rational := func(x float32) *big.Rat { return new(big.Rat).SetFloat64(float64(x)) }
	var numbers []*big.Rat
	for i := range src.Shift {
		for _, value := range alphabet {
			x := new(big.Rat).Sub(value, rational(src.Shift[i]))
			numbers = append(numbers, x.Quo(x, rational(src.Scale[i])))
		}
	}
	inputs, one := exact.Integers(numbers)
	n := integerNetwork{inputs: slices.Collect(slices.Chunk(inputs, len(alphabet)))}
	for _, d := range src.Dense {
		numbers = numbers[:0]
		for i, row := range d.Weight {
			for _, w := range append(slices.Clip(row), d.Bias[i]) {
				// The product of two float32s is exact in a float64.
				numbers = append(numbers, new(big.Rat).SetFloat64(float64(w)*float64(d.Gain)))
			}
		}
		weights, scale := exact.Integers(numbers)
		rows := slices.Collect(slices.Chunk(weights, len(d.Weight[0])+1))
		for _, row := range rows {
			row[len(row)-1].Mul(row[len(row)-1], one)
		}
		one = scale.Mul(scale, one)
		n.layers = append(n.layers, integerLayer{rows, new(big.Int).Neg(one), one, d.Activation == graph.HardTanh})
	}
	return n
}

// evaluate returns the symbol of each hidden layer, and the first class with the largest score.
func (n integerNetwork) evaluate(window int) (symbols []string, class int) {
	x, term := make([]*big.Int, len(n.inputs)), new(big.Int)
	for i, values := range slices.Backward(n.inputs) {
		x[i], window = values[window%len(values)], window/len(values)
	}
	for _, layer := range n.layers {
		y, regions := make([]*big.Int, len(layer.rows)), make([]byte, len(layer.rows))
		for i, row := range layer.rows {
			y[i], regions[i] = new(big.Int).Set(row[len(x)]), '0'
			for j, input := range x {
				y[i].Add(y[i], term.Mul(row[j], input))
			}
			if layer.saturates && y[i].Cmp(layer.high) >= 0 {
				y[i], regions[i] = layer.high, '+'
			} else if layer.saturates && y[i].Cmp(layer.low) <= 0 {
				y[i], regions[i] = layer.low, '-'
			}
		}
		x, symbols = y, append(symbols, string(regions))
	}
	return symbols[:len(symbols)-1], slices.Index(x, slices.MaxFunc(x, (*big.Int).Cmp))
}
