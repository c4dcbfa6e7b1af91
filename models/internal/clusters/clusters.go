// Package clusters groups the rows of each class by k-means.
package clusters

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models/internal/linear"
)

// Cluster is some rows of one class.
type Cluster struct {
	Class  int32
	Rows   []int32
	Centre []float32
}

// ByClass returns about count clusters. Every class has at least one, and otherwise its share.
func ByClass(pool linear.Pool, l linear.Labelled, count int, random *rand.Rand) (all []Cluster) {
	classes := l.ByClass()
	spare, seen := max(count-len(classes), 0), 0
	for _, rows := range classes {
		before := spare * seen / l.X.Rows
		seen += len(rows)
		all = append(all, split(pool, l, rows, 1+spare*seen/l.X.Rows-before, random)...)
	}
	return all
}

// split divides rows of one class into at most k clusters, by Lloyd's method.
func split(pool linear.Pool, l linear.Labelled, rows []int32, k int, random *rand.Rand) (found []Cluster) {
	const rounds = 12
	class := l.Labels[rows[0]]
	if k == 1 {
		return []Cluster{{class, rows, linear.Mean(l.X, rows)}}
	}
	x := linear.Gather(l.X, rows)
	centres := spread(pool, x, k, random)
	var previous []int32
	for range rounds {
		nearest := Nearest(pool, x, centres)
		if slices.Equal(nearest, previous) {
			break
		}
		members := make([][]int32, centres.Rows)
		for i, c := range nearest {
			members[c] = append(members[c], rows[i])
		}
		found, previous = nil, nearest
		for _, m := range members {
			if m != nil {
				found = append(found, Cluster{class, m, linear.Mean(l.X, m)})
			}
		}
		centres = Centres(found)
	}
	return found
}

// spread picks at most k rows by k-means++: each with a chance in proportion
// to its squared distance from those already picked.
func spread(pool linear.Pool, x datasets.Matrix, k int, random *rand.Rand) datasets.Matrix {
	picked := []int32{random.Int32N(int32(x.Rows))}
	distances := slices.Repeat([]float64{math.Inf(1)}, x.Rows)
	for len(picked) < k && !pool.Stopped() {
		last, total := x.Row(int(picked[len(picked)-1])), 0.0
		for i := range distances {
			distances[i] = min(distances[i], linear.SquaredDistance(x.Row(i), last))
			total += distances[i]
		}
		left := total * random.Float64()
		next := slices.IndexFunc(distances, func(d float64) bool { left -= d; return left < 0 })
		if next < 0 {
			break
		}
		picked = append(picked, int32(next))
	}
	return linear.Gather(x, picked)
}

// Centres returns a row for each cluster.
func Centres(all []Cluster) datasets.Matrix {
	centres := datasets.NewMatrix(len(all), len(all[0].Centre))
	for i, c := range all {
		copy(centres.Row(i), c.Centre)
	}
	return centres
}

// Nearest returns the index of the centre nearest to each row of x.
func Nearest(pool linear.Pool, x, centres datasets.Matrix) []int32 {
	halves := make([]float32, centres.Rows)
	for i := range halves {
		halves[i] = float32(linear.Dot(centres.Row(i), centres.Row(i)) / 2)
	}
	nearest := make([]int32, x.Rows)
	pool.Products(x, centres, func(row int, dots []float32) {
		best, top := 0, dots[0]-halves[0]
		for i, dot := range dots {
			if dot -= halves[i]; dot > top {
				best, top = i, dot
			}
		}
		nearest[row] = int32(best)
	})
	return nearest
}

// Largest returns the n clusters with the most rows, or all if there are no more.
func Largest(all []Cluster, n int) []Cluster {
	if len(all) <= n {
		return all
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b Cluster) int { return cmp.Compare(len(b.Rows), len(a.Rows)) })[:n]
}

// Refine bisects every cluster of which over a twentieth lies nearer the centre
// of another class, until none does or there are limit clusters. It reports
// whether none does: whether the clusters are, in the paper's word, malleable.
func Refine(pool linear.Pool, l linear.Labelled, all []Cluster, limit int, random *rand.Rand) (_ []Cluster, malleable bool) {
	all = slices.Clone(all)
	for !pool.Stopped() {
		nearest, before := Nearest(pool, l.X, Centres(all)), len(all)
		strays, worst := make([]int, before), []int(nil)
		for i, c := range all {
			for _, row := range c.Rows {
				if all[nearest[row]].Class != c.Class {
					strays[i]++
				}
			}
			if 20*strays[i] > len(c.Rows) {
				worst = append(worst, i)
			}
		}
		slices.SortStableFunc(worst, func(a, b int) int { return cmp.Compare(strays[b], strays[a]) })
		for _, i := range worst[:min(len(worst), max(limit-before, 0))] {
			halves := split(pool, l, all[i].Rows, 2, random)
			all = append(all, halves[1:]...)
			all[i] = halves[0]
		}
		if len(all) == before {
			return all, worst == nil
		}
	}
	return all, false
}
