package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/orient/orient/models/internal/clusters"
	"github.com/orient/orient/models/internal/linear"
)

// MaxClusters is the most clusters whose pairs are searched.
const MaxClusters = 4096

const (
	fitRows  = 256 // the most rows on each side of a plane fitted to one pair
	pairCost = 5   // of a row inside that plane's margin
	parted   = 0.9 // the share of a cluster that must lie on its side of a plane
)

// pair is two clusters of different classes.
type pair struct {
	a, b     uint16
	distance float32 // between their centres, squared
}

func pairsOf(all []clusters.Cluster) (pairs []pair) {
	for a := range all {
		for b := range a {
			if all[a].Class != all[b].Class {
				pairs = append(pairs, pair{uint16(a), uint16(b), float32(linear.SquaredDistance(all[a].Centre, all[b].Centre))})
			}
		}
	}
	return pairs
}

func closest(pairs []pair) pair {
	return slices.MinFunc(pairs, func(a, b pair) int { return cmp.Compare(a.distance, b.distance) })
}

// sides is the share of each cluster's rows that lies above a plane.
type sides []float64

func (s sides) part(p pair) bool {
	return max(s[p.a], s[p.b]) >= parted && min(s[p.a], s[p.b]) <= 1-parted
}

func (s Search) sides(all []clusters.Cluster, p Plane) sides {
	z, shares := s.values(p), make(sides, len(all))
	for i, c := range all {
		for _, row := range c.Rows {
			if z[row] >= 0 {
				shares[i]++
			}
		}
		shares[i] /= float64(len(c.Rows))
	}
	return shares
}

func (s Search) between(a, b clusters.Cluster) Plane {
	return s.scaled(linear.MaxMargin(s.X, linear.Sample(a.Rows, fitRows, s.Random), linear.Sample(b.Rows, fitRows, s.Random), pairCost))
}

// Scales returns up to count planes from clusterings of several sizes, from
// 2 sqrt(rows) clusters down to an eighth of that, and round again. Coarse ones
// give the directions in which classes differ, and fine ones the detail. A plane
// that puts every row where an earlier one does adds nothing, and is dropped.
func (s Search) Scales(count int) (planes []Plane) {
	const scales, mostRounds = 4, 16
	seen := map[string]bool{}
	for i := 0; i < scales*mostRounds && len(planes) < count && !s.Pool.Stopped(); i++ {
		size := 2 * math.Sqrt(float64(s.X.Rows)) / float64(int(1)<<(i%scales))
		for _, p := range s.pairs(clusters.ByClass(s.Pool, s.Labelled, int(size), s.Random), min(count-len(planes), count/3+1)) {
			z := s.values(p)
			split := make([]byte, len(z))
			for row, v := range z {
				if v >= 0 != (z[0] >= 0) {
					split[row] = 1
				}
			}
			if slices.Contains(split, 1) && !seen[string(split)] {
				planes, seen[string(split)] = append(planes, p), true
			}
		}
	}
	return planes
}

// Classes returns up to count planes between whole classes.
func (s Search) Classes(count int) []Plane {
	return s.pairs(clusters.ByClass(s.Pool, s.Labelled, 0, s.Random), count)
}

// pairs fits a max-margin plane to the closest pair of clusters that no plane
// parts yet, until there are none or it has most planes.
func (s Search) pairs(all []clusters.Cluster, most int) (planes []Plane) {
	all = clusters.Largest(all, MaxClusters)
	for open := pairsOf(all); len(open) > 0 && len(planes) < most && !s.Pool.Stopped(); {
		next := closest(open)
		plane := s.between(all[next.a], all[next.b])
		sides := s.sides(all, plane)
		planes, open = append(planes, plane), slices.DeleteFunc(open, func(p pair) bool { return p == next || sides.part(p) })
	}
	return planes
}
