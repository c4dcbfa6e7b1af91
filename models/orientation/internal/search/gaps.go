package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/orient/orient/models/internal/clusters"
	"github.com/orient/orient/models/internal/linear"
)

// closeBy counts the values of rows that lie next to their plane. One that runs through a gap has none.
func closeBy(z []float64) (n int) {
	for _, v := range z {
		if math.Abs(v) < 0.02*Spread {
			n++
		}
	}
	return n
}

// InGaps reports whether there are planes, and they have on average under a
// quarter of the rows close by that a plane through a normal cloud would.
func (s Search) InGaps(planes []Plane) bool {
	const inCloud = 0.016
	n := 0
	for _, p := range planes {
		n += closeBy(s.values(p))
	}
	return float64(n) < inCloud/4*float64(len(planes)*s.X.Rows)
}

// Gaps looks for the few planes that run through the gaps between separate
// clusters. It takes them in pairs, refits each plane to all the clusters, and
// prunes the idle ones. It gives up, with nil, once it has most planes.
func (s Search) Gaps(all []clusters.Cluster, most int) (planes []Plane) {
	const tries, patience = 12, 6
	all = slices.Clone(all)
	misses := 0 // planes in a row that found no gap
	for open := pairsOf(all); len(open) > 0; {
		if len(planes) == most || s.Pool.Stopped() {
			return nil
		}
		f := s.bestFit(all, open, max(1, tries-misses*tries/patience))
		if misses++; f.closeBy == 0 {
			s.trim(all, f)
			misses = 0
		}
		planes, open = append(planes, f.Plane), slices.DeleteFunc(open, func(p pair) bool { return p == f.pair || f.sides.part(p) })
	}
	return s.Prune(planes)
}

// fit is a plane that began between a pair of clusters.
type fit struct {
	Plane
	pair    pair
	sides   sides
	closeBy int
	score   float64
}

// trim drops from each cluster the rows across a gap from the rest of it, which k-means joined by mistake.
func (s Search) trim(all []clusters.Cluster, f fit) {
	for i, share := range f.sides {
		if f.sides[i] = math.Round(share); f.sides[i] != share {
			all[i].Rows = s.onSide(f.Plane, all[i].Rows, f.sides[i] == 1)
		}
	}
}

func (s Search) onSide(p Plane, rows []int32, above bool) []int32 {
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return p.at(s.X.Row(int(row))) >= 0 != above })
}

// bestFit tries the closest open pair and, until a plane finds a gap, a few others that are nearly as close.
func (s Search) bestFit(all []clusters.Cluster, open []pair, tries int) (best fit) {
	first := closest(open)
	for i := range tries {
		next := first
		if i > 0 { // the closest of so many at random is about as near as a cluster's nearest neighbours
			next = open[s.Random.IntN(len(open))]
			for range 2 * len(open) / len(all) {
				next = closest([]pair{next, open[s.Random.IntN(len(open))]})
			}
		}
		f := s.refit(all, next)
		for _, p := range open {
			if f.sides.part(p) {
				nearness := float64((first.distance + 1e-9) / (p.distance + 1e-9))
				f.score += nearness * nearness
			}
		}
		if f.score /= float64(1 + f.closeBy); i == 0 || cmp.Less(best.score, f.score) {
			best = f
		}
		if best.closeBy == 0 || s.Pool.Stopped() {
			break
		}
	}
	return best
}

// refit fits a plane to one pair, and then a few times to all the clusters,
// each wanted on the side where most of it lies. The last fits leave out the
// rows on the other side, so that a cluster that spans a gap does not tilt them.
func (s Search) refit(all []clusters.Cluster, next pair) fit {
	const refits, untrimmed, rows, cost = 6, 3, 4096, 10
	plane := s.between(all[next.a], all[next.b])
	for round := range refits {
		var above, below []int32
		for _, c := range all {
			some := linear.Sample(c.Rows, max(4, rows/len(all)), s.Random)
			most, side := s.onSide(plane, some, true), &above
			if 2*len(most) <= len(some) {
				most, side = s.onSide(plane, some, false), &below
			}
			if round >= untrimmed {
				some = most
			}
			*side = append(*side, some...)
		}
		if above == nil || below == nil || s.Pool.Stopped() {
			break
		}
		plane = s.scaled(linear.MaxMargin(s.X, above, below, cost))
	}
	return fit{Plane: plane, pair: next, sides: s.sides(all, plane), closeBy: closeBy(s.values(plane))}
}
