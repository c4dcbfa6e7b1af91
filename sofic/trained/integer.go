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

// integerLayer keeps its sums for the last inputs. Neighbouring windows leave
// most saturated units as they were, so few terms need correcting.
type integerLayer struct {
	rows      [][]*big.Int // each unit's weights
	x, sums   []*big.Int
	low, high *big.Int // what stand for -1 and 1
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
		width := len(d.Weight[0])
		layer := integerLayer{x: slices.Repeat([]*big.Int{new(big.Int)}, width), saturates: d.Activation == graph.HardTanh}
		for row := range slices.Chunk(weights, width+1) {
			layer.rows, layer.sums = append(layer.rows, row[:width]), append(layer.sums, row[width].Mul(row[width], one))
		}
		one = scale.Mul(scale, one)
		layer.low, layer.high = new(big.Int).Neg(one), one
		n.layers = append(n.layers, layer)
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
		for j, input := range x {
			if input.Cmp(layer.x[j]) == 0 {
				continue
			}
			change := new(big.Int).Sub(input, layer.x[j])
			for i, sum := range layer.sums {
				sum.Add(sum, term.Mul(layer.rows[i][j], change))
			}
			layer.x[j] = input
		}
		y, regions := make([]*big.Int, len(layer.sums)), make([]byte, len(layer.sums))
		for i, sum := range layer.sums {
			switch {
			case layer.saturates && sum.Cmp(layer.high) >= 0:
				y[i], regions[i] = layer.high, '+'
			case layer.saturates && sum.Cmp(layer.low) <= 0:
				y[i], regions[i] = layer.low, '-'
			default:
				y[i], regions[i] = new(big.Int).Set(sum), '0'
			}
		}
		x, symbols = y, append(symbols, string(regions))
	}
	return symbols[:len(symbols)-1], slices.Index(x, slices.MaxFunc(x, (*big.Int).Cmp))
}
