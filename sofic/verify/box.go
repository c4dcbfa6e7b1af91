package verify

import (
	"errors"
	"math"
	"slices"

	"github.com/orient/orient/sofic"
)

// boxClaim is the claim that two networks give the same class wherever the original wins by the gap.
type boxClaim struct {
	*circuit
	before, after []int // the units that are each network's scores
	gap           float64
}

// cell is a box of the networks' inputs.
type cell struct{ low, high []float64 }

// sameInBox bisects the box until the claim holds on every cell, or fails in exact arithmetic at the middle of one.
func (c *checker) sameInBox(n *networks, d sofic.Domain) error {
	whole, err := enclosingCell(n.scaling, d)
	if err != nil {
		return err
	}
	claim := boxClaim{circuit: newCircuit(len(n.Shift)), gap: d.Gap}
	claim.before, claim.after = claim.add(n.Original), claim.add(n.Reduced)
	reach := make([]float64, len(n.Shift)) // how far each input moves the first layer
	for _, row := range n.Original[0].Weight {
		for j, w := range row {
			reach[j] = math.Hypot(reach[j], float64(w))
		}
	}
	for j := range reach { // the reduced network might read an input that the original ignores
		reach[j] = max(reach[j], slices.Max(reach)/1024, 0x1p-100)
	}
	cells := []cell{whole}
	for len(cells) > 0 && c.withinWindows(len(cells)) {
		next, middle := cells[0], make([]float64, len(reach))
		cells = cells[1:]
		widest := 0
		for j, low := range next.low {
			middle[j] = low/2 + next.high[j]/2
			if (next.high[j]-low)*reach[j] > (next.high[widest]-next.low[widest])*reach[widest] {
				widest = j
			}
		}
		values := claim.values(middle)
		if claim.seemsFalse(values) {
			if err := c.sameAt(n, [][]float32{nearestPoint(n.scaling, d, middle)}, d.Gap); err != nil {
				return err
			}
		}
		if claim.enter(next.low, next.high) && claim.holds(values) {
			continue
		}
		left, right := cell{next.low, slices.Clone(next.high)}, cell{slices.Clone(next.low), next.high}
		left.high[widest], right.low[widest] = middle[widest], middle[widest]
		cells = append(cells, left, right)
	}
	return c.stopped
}

// enclosingCell scales a box exactly, and rounds its ends outward.
func enclosingCell(s scaling, d sofic.Domain) (whole cell, err error) {
	if len(d.Low) != len(s.Shift) || len(d.High) != len(s.Shift) || !(d.Gap > 0) {
		return cell{}, errors.New(`a box needs "low" and "high" for each input, and a positive "gap"`)
	}
	for j := range d.Low {
		if d.Low[j] > d.High[j] {
			return cell{}, errors.New(`"low" is above "high"`)
		}
		low, _ := s.input(j, exactly(d.Low[j])).Float64()
		high, _ := s.input(j, exactly(d.High[j])).Float64()
		whole.low = append(whole.low, math.Nextafter(low, math.Inf(-1)))
		whole.high = append(whole.high, math.Nextafter(high, math.Inf(1)))
	}
	return whole, nil
}

// nearestPoint returns a point of the box, in the data's units, that gives nearly the inputs x.
func nearestPoint(s scaling, d sofic.Domain, x []float64) (point []float32) {
	for j, input := range x {
		value := input*float64(s.Scale[j]) + float64(s.Shift[j])
		point = append(point, float32(min(max(value, float64(d.Low[j])), float64(d.High[j]))))
	}
	return point
}

// bestBut returns the class with the highest score, leaving out one class. It returns -1 if there is no other.
func bestBut(values []float64, scores []int, excluded int) int {
	best := -1
	for class, score := range scores {
		if class != excluded && (best < 0 || values[score] > values[scores[best]]) {
			best = class
		}
	}
	return best
}

// seemsFalse reports whether the rounded values at a point contradict the claim.
func (b *boxClaim) seemsFalse(values []float64) bool {
	class := bestBut(values, b.before, -1)
	if class == bestBut(values, b.after, -1) {
		return false
	}
	return values[b.before[class]]-values[b.before[bestBut(values, b.before, class)]] >= b.gap
}

// holds reports whether the bounds prove the claim on the cell that was entered. The values at its middle choose
// which inequalities to try.
func (b *boxClaim) holds(values []float64) bool {
	for class := range b.before {
		rival := bestBut(values, b.before, class)
		if rival < 0 || b.least(1, b.gap, []int{b.before[rival], b.before[class]}, []float64{1, -1}) > 0 {
			continue // the class never beats its rival by the gap
		}
		for other := range b.after {
			ahead := other == class || b.staysAhead(class, other, other) ||
				other != rival && b.staysAhead(class, other, rival)
			if !ahead {
				return false
			}
		}
	}
	return true
}

// staysAhead reports whether the new score of a class is above that of another, wherever its old score beats
// a rival's by the gap. It is enough that for some m >= 0, the new lead minus m (old lead - gap) is positive.
func (b *boxClaim) staysAhead(class, other, rival int) bool {
	terms := []int{b.after[class], b.after[other], b.before[class], b.before[rival]}
	with := func(m float64) float64 { return b.least(1, m*b.gap, terms, []float64{1, -1, -m, m}) }
	if with(0) > 0 {
		return true
	}
	// The best m is of the order of the ratio of the leads' ranges. Climb from there, in ever smaller steps.
	span := func(pair []int) float64 {
		return -b.least(1, 0, pair, []float64{1, -1}) - b.least(-1, 0, pair, []float64{1, -1})
	}
	m := math.Abs(span(terms[:2]) / span(terms[2:]))
	best := with(m)
	for step := 4.0; step > 1.03 && !(best > 0); step = math.Sqrt(step) {
		for _, tried := range []float64{m / step, m * step} {
			bound := with(tried)
			if bound > best {
				m, best = tried, bound
			}
		}
	}
	return best > 0
}
