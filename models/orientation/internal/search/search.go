// Package search finds planes that part rows of different classes: between
// pairs of clusters, and through the cells that several classes still share.
package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/orient/orient/models/internal/linear"
)

// Search is rows, with the threads and the random numbers that a search on them uses.
type Search struct {
	linear.Labelled
	Pool   linear.Pool
	Random *rand.Rand
}

// Plane is Normal . x + Offset. A row is above it where that is at least 0.
type Plane struct {
	Normal []float32
	Offset float32
}

// newPlane rounds the normal and, last, the offset, after multiplying them by scale.
func newPlane(w []float64, scale float64) Plane {
	p := Plane{make([]float32, len(w)-1), float32(scale * w[len(w)-1])}
	for j := range p.Normal {
		p.Normal[j] = float32(scale * w[j])
	}
	return p
}

// Times returns the same plane with its values multiplied by scale.
func (p Plane) Times(scale float32) Plane {
	p = Plane{slices.Clone(p.Normal), p.Offset * scale}
	for j := range p.Normal {
		p.Normal[j] *= scale
	}
	return p
}

func (p Plane) at(x []float32) float64 { return linear.Dot(p.Normal, x) + float64(p.Offset) }

// values returns the plane's value at every row.
func (s Search) values(p Plane) []float64 {
	z := make([]float64, s.X.Rows)
	s.Pool.Blocks(len(z), 1+(1<<18)/s.X.Cols, func(first, end int) {
		for row := first; row < end; row++ {
			z[row] = p.at(s.X.Row(row))
		}
	})
	return z
}

// Spread is the standard deviation of a found plane's values over the rows.
// At this scale tanh tells a row near the plane from one far off.
const Spread = 1.5

// scaled returns the plane w with a deviation of Spread, as estimated from evenly spaced rows.
func (s Search) scaled(w []float64) Plane {
	const rows = 2048
	length := 0.0
	for _, v := range w[:len(w)-1] {
		length = math.Hypot(length, v)
	}
	if !(length > 0) || math.IsInf(length+w[len(w)-1], 0) || math.IsNaN(w[len(w)-1]) {
		return Plane{Normal: make([]float32, s.X.Cols), Offset: 1}
	}
	unit := newPlane(w, 1/length)
	var n, sum, squares float64
	for row := 0; row < s.X.Rows; row += 1 + s.X.Rows/rows {
		z := linear.Dot(unit.Normal, s.X.Row(row))
		n, sum, squares = n+1, sum+z, squares+z*z
	}
	deviation := math.Sqrt(max(squares/n-sum*sum/n/n, 0))
	if deviation < 1e-6 {
		deviation = Spread
	}
	return newPlane(w, Spread/deviation/length)
}

// Centred moves a plane to halfway between the nearest rows on its two sides,
// which leaves every row on its side with the most margin.
func (s Search) Centred(p Plane) Plane {
	below, above := math.Inf(-1), math.Inf(1)
	for _, z := range s.values(Plane{Normal: p.Normal}) {
		if z+float64(p.Offset) < 0 {
			below = max(below, z)
		} else {
			above = min(above, z)
		}
	}
	if middle := float32((below + above) / 2); below < float64(middle) && float64(middle) < above {
		p.Offset = -middle
	}
	return p
}

// bisector returns the plane halfway between two points, with a above it.
func bisector(a, b []float32) []float64 {
	w := make([]float64, len(a)+1)
	for j := range a {
		w[j] = float64(a[j]) - float64(b[j])
		w[len(a)] -= w[j] * (float64(a[j]) + float64(b[j])) / 2
	}
	return w
}

// through sets the offset of w so that it passes through a point.
func through(w []float64, point []float32) []float64 {
	w[len(point)] = 0
	for j, v := range point {
		w[len(point)] -= w[j] * float64(v)
	}
	return w
}

func (s Search) randomNormal() []float64 {
	w := make([]float64, s.X.Cols+1)
	for j := range s.X.Cols {
		w[j] = s.Random.NormFloat64()
	}
	return w
}

// Anywhere returns a plane in a random direction through a random row.
func (s Search) Anywhere() Plane {
	return s.scaled(through(s.randomNormal(), s.X.Row(s.Random.IntN(s.X.Rows))))
}
