package search

import (
	"gonum.org/v1/gonum/floats"
)

// Midpoint is the paper's cut: in n dimensions one plane passes through the
// midpoints of n pairs that share a cell, and so parts them all.
func Midpoint(s Search, shared [][]int32) []float64 {
	const mostPairs = 256
	n := s.X.Cols
	var origin []float64
	var basis [][]float64 // orthonormal, of the directions between the midpoints
	outside := func(v []float64) (share float64) {
		before := floats.Norm(v, 2)
		for _, b := range basis {
			floats.AddScaled(v, -floats.Dot(v, b), b)
		}
		return floats.Norm(v, 2) / before
	}
	w := s.randomNormal()
	for _, p := range s.unparted(shared, min(n, mostPairs)) {
		middle, along := make([]float64, n), make([]float64, n)
		for j, a := range s.X.Row(int(p[0])) {
			b := s.X.Row(int(p[1]))[j]
			middle[j], along[j] = (float64(a)+float64(b))/2, float64(a)-float64(b)
		}
		if origin == nil {
			origin = middle
			copy(w, along)
			continue
		}
		if floats.Sub(middle, origin); outside(middle) > 1e-6 {
			floats.Scale(1/floats.Norm(middle, 2), middle)
			// In data that fill fewer than n dimensions, stop before the plane holds them all.
			if basis = append(basis, middle); !(outside(append([]float64(nil), w[:n]...)) > 1e-6) {
				basis = basis[:len(basis)-1]
			}
		}
	}
	outside(w[:n])
	w[n] = -floats.Dot(w[:n], origin)
	return w
}

// unparted returns up to n disjoint pairs of rows that differ in class and
// share a cell, taking one from each cell before a second from any.
func (s Search) unparted(shared [][]int32, n int) (pairs [][2]int32) {
	for depth, found := 0, true; found; depth++ {
		found = false
		for _, cell := range shared {
			if 2*depth+1 >= len(cell) {
				continue
			}
			if a, b := cell[depth], cell[len(cell)-1-depth]; s.Labels[a] != s.Labels[b] {
				if pairs, found = append(pairs, [2]int32{a, b}), true; len(pairs) == n {
					return pairs
				}
			}
		}
	}
	return pairs
}
