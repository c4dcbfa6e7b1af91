package orientation

import "math"

// Level1Planes is the paper's estimate of q for clusters spread thinly through
// a space of many dimensions (section V-A): log2 N. No fewer planes can give
// each cluster a code of its own.
func Level1Planes(clusters int) float64 { return math.Log2(float64(clusters)) }

// Level2Planes is the paper's estimate of q for clusters that gather in K
// regions (section V-B): K log2(N/K) planes within them and log2 K between.
func Level2Planes(clusters, regions int) float64 {
	k := float64(regions)
	return k*math.Log2(float64(clusters)/k) + math.Log2(k)
}

// Regions is the fewest regions that hold at most 2^dim clusters each, which
// the paper takes for K when the clusters are not sparse (section V-C).
func Regions(clusters, dim int) int {
	return max(1, int(math.Ceil(math.Ldexp(float64(clusters), -dim))))
}
