package verify

import (
	"fmt"
	"math"
	"slices"
)

// circuit is two networks as one. A unit that both have, with the same inputs and weights, is held once.
// Its units are in an order in which each reads only those before it, and the first are the inputs.
//
// It bounds a weighted sum of units over a box by substitution. From the last unit to the first, each is replaced
// by a straight line in its inputs that errs on the safe side, until only the inputs are left.
type circuit struct {
	units   []unit
	inputs  int
	known   map[string]int // each unit's index, by its description
	scratch []float64
}

// unit is the clamp to [floor, ceiling] of z = bias + the sum of weights[i] times the unit sources[i].
type unit struct {
	sources        []int
	weights        []float64
	bias           float64
	floor, ceiling float64

	// Over the present box, z is within [low, high], and the sizes of its terms sum to no more than size.
	low, high, size float64
}

func (u *unit) at(z float64) float64 { return min(max(z, u.floor), u.ceiling) }

// largest bounds the size of the unit's output.
func (u *unit) largest() float64 { return max(-u.at(u.low), u.at(u.high)) }

// bends reports whether z can lie on both sides of a corner.
func (u *unit) bends() bool {
	return u.low < u.floor && u.floor < u.high || u.low < u.ceiling && u.ceiling < u.high
}

func newCircuit(inputs int) *circuit {
	input := unit{floor: math.Inf(-1), ceiling: math.Inf(1)}
	return &circuit{units: slices.Repeat([]unit{input}, inputs), inputs: inputs, known: map[string]int{}}
}

// add includes a network, and returns the units that are its outputs.
func (c *circuit) add(layers []denseLayer) (outputs []int) {
	for j := range c.inputs {
		outputs = append(outputs, j)
	}
	for _, l := range layers {
		sources := outputs
		outputs = nil
		for i, row := range l.Weight {
			ends := clamps[l.Activation]
			u := unit{sources: sources, bias: l.gained(l.Bias[i]), floor: ends[0], ceiling: ends[1]}
			for _, w := range row {
				u.weights = append(u.weights, l.gained(w))
			}
			description := fmt.Sprint(u) // in which different numbers print differently
			if c.known[description] == 0 {
				c.known[description] = len(c.units)
				c.units = append(c.units, u)
			}
			outputs = append(outputs, c.known[description])
		}
	}
	c.scratch = make([]float64, len(c.units))
	return outputs
}

// values runs the circuit at a point. They are rounded, and serve only as a guide.
func (c *circuit) values(x []float64) []float64 {
	values := slices.Clone(x)
	for _, u := range c.units[c.inputs:] {
		z := u.bias
		for i, source := range u.sources {
			z += u.weights[i] * values[source]
		}
		values = append(values, u.at(z))
	}
	return values
}

// huge is the most that a size or a weight may be for the bounds to be trusted. Below it, all that underflow
// can lose is less than the smallest allowance.
const huge = 0x1p200

// allowance bounds the rounding error of any sum here, given the total size of its terms. A term meets fewer than
// twice as many roundings as there are units, plus a few, and each is of at most 2^-53. The rest is to spare.
func (c *circuit) allowance(size float64) float64 {
	return float64(len(c.units)+16)*0x1p-49*size + 0x1p-600
}

// enter bounds every unit over a box of inputs, and reports whether the bounds can be used.
func (c *circuit) enter(low, high []float64) bool {
	for i := range c.units {
		u := &c.units[i]
		if i < c.inputs {
			u.low, u.high, u.size = low[i], high[i], max(-low[i], high[i])
		} else {
			c.bound(u)
		}
		if !(u.size < huge) {
			return false
		}
	}
	return true
}

// bound finds the range of a unit's z from the ranges of its sources, and by substitution if it may then bend.
func (c *circuit) bound(u *unit) {
	u.low, u.high, u.size = u.bias, u.bias, math.Abs(u.bias)
	for i, source := range u.sources {
		w, from := u.weights[i], &c.units[source]
		a, b := w*from.at(from.low), w*from.at(from.high)
		u.low, u.high, u.size = u.low+min(a, b), u.high+max(a, b), u.size+max(math.Abs(a), math.Abs(b))
	}
	u.low, u.high = u.low-c.allowance(u.size), u.high+c.allowance(u.size)
	if u.bends() && u.sources[0] >= c.inputs {
		u.low = max(u.low, c.least(1, u.bias, u.sources, u.weights))
		u.high = min(u.high, -c.least(-1, u.bias, u.sources, u.weights))
	}
}

// least returns a lower bound, over the box, on sign * (constant + the sum of weights[i] times the unit terms[i]).
func (c *circuit) least(sign, constant float64, terms []int, weights []float64) float64 {
	pending := c.scratch[:slices.Max(terms)+1] // the weight that each unit has in the sum
	clear(pending)
	bound, size := sign*constant, math.Abs(constant)
	for i, term := range terms {
		pending[term] += sign * weights[i]
		size += math.Abs(weights[i]) * c.units[term].largest()
	}
	for i := len(pending) - 1; i >= 0; i-- {
		weight, u := pending[i], &c.units[i]
		if weight == 0 {
			continue
		}
		if !(math.Abs(weight) < huge) {
			return math.Inf(-1)
		}
		slope := 0.0 // an input is replaced by its worst value
		if i >= c.inputs {
			slope = weight * u.slope(weight)
		}
		bound += u.leastGap(weight, slope) + slope*u.bias
		size += math.Abs(weight)*u.largest() + math.Abs(slope)*(u.size+max(-u.low, u.high))
		if slope != 0 {
			for j, source := range u.sources {
				pending[source] += slope * u.weights[j]
			}
		}
	}
	return bound - c.allowance(size)
}

// leastGap returns the least value of weight * clamp(z) - slope * z. It is piecewise linear in z, so that is at an
// end or a corner. Whatever the slope, the line with this offset is a lower bound: a poor slope is only loose.
func (u *unit) leastGap(weight, slope float64) float64 {
	least := math.Inf(1)
	for _, z := range [...]float64{u.low, u.floor, u.ceiling, u.high} {
		if u.low <= z && z <= u.high {
			least = min(least, weight*u.at(z)-slope*z)
		}
	}
	return least
}

// slope chooses the slope of the line that bounds the clamp, from below if the weight is positive and otherwise
// from above. It is that of the clamp's convex or concave hull at the middle of the range, which loses least area.
func (u *unit) slope(weight float64) float64 {
	start, end := max(u.low, u.floor), min(u.high, u.ceiling) // of the sloping piece
	middle := (u.low + u.high) / 2
	switch {
	case start >= end:
		return 0
	case weight > 0 && middle >= start:
		return (end - start) / (u.high - start)
	case weight < 0 && middle <= end:
		return (end - start) / (end - u.low)
	}
	return 0
}
