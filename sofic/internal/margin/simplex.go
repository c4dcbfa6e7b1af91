package margin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// negligible is a shortfall, or a weight, that is taken for 0.
const negligible = 1e-7

// simplex minimises cost . x over x >= 0 by the dual simplex method, for costs that are positive. It starts at
// the origin, and constraints may be added at any time.
//
// It stands at a vertex, where as many constraints are tight as there are variables. An edge leads away from each.
type simplex struct {
	rows      []row // for each variable that it is at least 0, and then each constraint that was added
	objective row   // its value never falls, and is a lower bound on the optimum; its rates are never negative
}

// row is an affine function of the variables. That of a constraint must not be negative.
type row struct {
	value float64   // at the vertex
	rates []float64 // of change along each edge, as its tight constraint is loosened
}

// term is one coefficient of a constraint.
type term struct {
	variable    int
	coefficient float64
}

func newSimplex(costs []float64) *simplex {
	s := &simplex{objective: row{rates: slices.Clone(costs)}}
	for v := range costs {
		s.rows = append(s.rows, row{rates: make([]float64, len(costs))})
		s.rows[v].rates[v] = 1
	}
	return s
}

// x returns the value of a variable.
func (s *simplex) x(variable int) float64 { return s.rows[variable].value }

// require adds the constraint that some terms sum to at least a bound.
func (s *simplex) require(bound float64, terms ...term) {
	r := row{-bound, make([]float64, len(s.objective.rates))}
	for _, t := range terms {
		r.value += t.coefficient * s.x(t.variable)
		floats.AddScaled(r.rates, t.coefficient, s.rows[t.variable].rates)
	}
	s.rows = append(s.rows, r)
}

// mostBroken returns the constraint that is the longest way off along the edges, or nil if all are met.
// This is the rule of the steepest edge, which takes far fewer steps than that of the largest shortfall.
func (s *simplex) mostBroken() (worst *row) {
	farthest := 0.0
	for i := range s.rows {
		r := &s.rows[i]
		if r.value > -negligible {
			continue
		}
		distance := r.value * r.value / floats.Dot(r.rates, r.rates)
		if distance > farthest {
			worst, farthest = r, distance
		}
	}
	return worst
}

// tighten moves to the cheapest vertex at which a broken constraint is just met.
// It reports false if no edge leads towards one, which means that the constraints cannot all be met.
func (s *simplex) tighten(broken *row) bool {
	k := s.cheapestEdge(broken.rates)
	if k < 0 {
		return false
	}
	s.objective.rates[k] = max(s.objective.rates[k], 0)
	s.objective.exchange(broken, k)
	for i := range s.rows {
		if &s.rows[i] != broken {
			s.rows[i].exchange(broken, k)
		}
	}
	clear(broken.rates)
	broken.value, broken.rates[k] = 0, 1
	return true
}

// cheapestEdge is Harris's ratio test: of the edges that are nearly the cheapest way to meet the constraint, it
// takes the one that meets it fastest, so that the division that follows is by a large number.
func (s *simplex) cheapestEdge(rates []float64) int {
	const tolerance = 1e-9
	slowest := tolerance * max(1, floats.Norm(rates, math.Inf(1)))
	limit := math.Inf(1)
	for k, rate := range rates {
		if rate > slowest {
			limit = min(limit, (max(s.objective.rates[k], 0)+tolerance)/rate)
		}
	}
	best := -1
	for k, rate := range rates {
		if rate > slowest && s.objective.rates[k] <= limit*rate && (best < 0 || rate > rates[best]) {
			best = k
		}
	}
	return best
}

// exchange rewrites a row for the vertex at which a broken constraint is tight in place of the k-th.
func (r *row) exchange(broken *row, k int) {
	rate := r.rates[k] / broken.rates[k]
	if math.Abs(rate) < 1e-13 {
		r.rates[k] = 0
		return
	}
	r.value -= rate * broken.value
	floats.AddScaled(r.rates, -rate, broken.rates)
	r.rates[k] = rate
}
