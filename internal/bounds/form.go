package bounds

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// tiny is far more than all that underflow can lose in one sum of float64s.
const tiny = 0x1p-500

// relativeError bounds the error of a float64 sum of products, as a fraction of the sum of their sizes.
// It is at least eight times the usual bound, which also covers the rounding of the error terms themselves.
func relativeError(terms int) float64 { return float64(terms+8) * 0x1p-50 }

// Form is a value that varies over a box: centre + the sum of noise[k] e[k], give or take slack. Each point of the
// box fixes every noise symbol e[k] somewhere in [-1, 1], for all forms at once. The slack holds rounding errors.
// The value is also within reach of middle. That plain interval is the narrower where a steep unit has made the
// form overshoot its clamp, and knowing both takes several times fewer boxes.
//
// If a sum overflows, the bounds are NaN or infinite, so a test of them must be written to fail on NaN.
type Form struct {
	centre float64
	noise  []float64 // symbols past its end have coefficient 0
	slack  float64

	middle, reach float64
}

// reset makes the form a constant, with room for a number of symbols.
func (f *Form) reset(value float64, symbols int) {
	*f = Form{centre: value, middle: value, noise: append(f.noise[:0], make([]float64, symbols)...)}
}

func (f Form) coefficient(symbol int) float64 {
	if symbol >= len(f.noise) {
		return 0
	}
	return f.noise[symbol]
}

// spread is the most by which the value can leave the centre, but for rounding.
func (f Form) spread() float64 {
	sum := f.slack
	for _, g := range f.noise {
		sum += math.Abs(g)
	}
	return sum
}

func (f Form) size() float64 { return math.Abs(f.centre) + f.spread() }

func (f Form) intervalSize() float64 { return math.Abs(f.middle) + f.reach }

// Centre returns the value when every noise symbol is 0.
func (f Form) Centre() float64 { return f.centre }

// Range returns an interval that holds the value.
func (f Form) Range() (least, most float64) {
	radius := f.spread()
	radius += relativeError(len(f.noise))*(math.Abs(f.centre)+radius) + tiny
	reach := f.reach + relativeError(0)*f.intervalSize() + tiny
	return max(f.centre-radius, f.middle-reach), min(f.centre+radius, f.middle+reach)
}

// Minus returns f - g.
func (f Form) Minus(g Form) Form { return f.minusMultiple(1, g) }

// minusMultiple returns f - factor g, for a factor that is not negative.
func (f Form) minusMultiple(factor float64, g Form) Form {
	d := Form{noise: make([]float64, max(len(f.noise), len(g.noise)))}
	copy(d.noise, f.noise)
	floats.AddScaled(d.noise[:len(g.noise)], -factor, g.noise)
	d.centre = f.centre - factor*g.centre
	d.slack = f.slack + factor*g.slack + relativeError(0)*(f.size()+factor*g.size()) + tiny
	d.middle = f.middle - factor*g.middle
	d.reach = f.reach + factor*g.reach + relativeError(0)*(f.intervalSize()+factor*g.intervalSize()) + tiny
	return d
}

// clamp replaces the value z by its clamp to [low, high], and reports whether it made a new symbol.
// Across a corner, the clamp is its chord's slope times z, plus a remainder that becomes that symbol.
func (f *Form) clamp(low, high float64, symbols int) bool {
	least, most := f.Range()
	left, right := min(max(least, low), high), min(max(most, low), high) // the ends of the image
	if most <= low || high <= least {
		f.reset(left, 0)
		return false
	}
	f.middle = (left + right) / 2
	f.reach = (right-left)/2 + relativeError(0)*max(math.Abs(left), math.Abs(right)) + tiny
	if low <= least && most <= high {
		return false
	}
	slope := (right - left) / (most - least)
	// The remainder is piecewise linear, so its extremes are at the ends and the corners.
	vertices := []float64{left - slope*least, left - slope*left, right - slope*right, right - slope*most}
	under, over := slices.Min(vertices), slices.Max(vertices)
	f.slack = slope*f.slack + relativeError(8)*f.size() + tiny
	f.centre = slope*f.centre + (under+over)/2
	floats.Scale(slope, f.noise)
	f.noise = append(f.noise, make([]float64, symbols-len(f.noise))...)
	f.noise = append(f.noise, (over-under)/2)
	return true
}

// Where returns a form that is at most f in that part of the box where g is at least level, and whose lower bound
// is as high as may be. It is f - lambda (g - level), for some lambda >= 0.
func (f Form) Where(g Form, level float64) Form {
	excess := g.Minus(Form{centre: level, middle: level})
	return f.minusMultiple(bestMultiplier(f, excess), excess)
}

// Positive reports whether the value is certainly above 0.
func (f Form) Positive() bool {
	least, _ := f.Range()
	return least > 0
}

// bestMultiplier returns the lambda >= 0 that gives f - lambda g the highest lower bound. That bound is concave
// and piecewise linear in lambda, with a corner wherever a coefficient changes sign.
func bestMultiplier(f, g Form) float64 {
	type corner struct{ lambda, fall float64 }
	var corners []corner
	slope := -g.centre
	for k, b := range g.noise {
		if f.coefficient(k)*b > 0 {
			slope += math.Abs(b)
			corners = append(corners, corner{f.coefficient(k) / b, 2 * math.Abs(b)})
		} else {
			slope -= math.Abs(b)
		}
	}
	slices.SortFunc(corners, func(a, b corner) int { return cmp.Compare(a.lambda, b.lambda) })
	lambda := 0.0
	for _, c := range corners {
		if slope <= 0 {
			break
		}
		lambda, slope = c.lambda, slope-c.fall
	}
	return lambda
}
