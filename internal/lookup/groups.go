package lookup

import (
	"math/bits"
	"slices"
)

// mostGroups is part of the file format: a row's candidates depend on it.
const mostGroups = 1024

// Groups narrows the search for a row's nearest cluster to some candidates, so that its cost hardly grows with
// the table. Codes spaced evenly through the table lead the groups, and each code joins the first leader from which
// it differs in fewest bits. All is in whole numbers, so every processor finds the same candidates.
type Groups struct {
	Candidates int       // the fewest that a row has; 0 for all
	Leaders    []int32   // the number of each group's leading code
	Members    [][]int32 // the numbers of each group's codes, in order

	codes []uint64 // those of the leaders, one after another
}

// NewGroups groups a table's codes. If all are candidates, they make one group.
func NewGroups(t *Table, candidates int) *Groups {
	n := 1
	if candidates > 0 {
		n = min(mostGroups, t.Len())
	}
	g := &Groups{Candidates: candidates, Members: make([][]int32, n)}
	for i := range int64(n) {
		leader := int(i * int64(t.Len()) / int64(n))
		g.Leaders, g.codes = append(g.Leaders, int32(leader)), append(g.codes, t.Code(leader)...)
	}
	f := g.NewFinder()
	for i := range t.Len() {
		f.measure(t.Code(i))
		nearest := slices.Index(f.distances, slices.Min(f.distances))
		g.Members[nearest] = append(g.Members[nearest], int32(i))
	}
	return g
}

// Finder is the memory in which one thread finds candidates.
type Finder struct {
	groups    *Groups
	distances []int32 // the number of bits in which a code differs from each leader's
	sizes     []int   // the members of all the groups at each distance
	near      []int32
}

// NewFinder returns a Finder of these groups.
func (g *Groups) NewFinder() *Finder {
	n := len(g.Leaders)
	return &Finder{g, make([]int32, n), make([]int, 64*len(g.codes)/n+1), make([]int32, 0, n)}
}

func (f *Finder) measure(code []uint64) {
	distances, leaders := f.distances, f.groups.codes
	clear(distances)
	for w, word := range code {
		for i := range distances {
			distances[i] += int32(bits.OnesCount64(word ^ leaders[i*len(code)+w]))
		}
	}
}

// Near returns the groups that hold a code's candidates: those whose leaders are within the least distance of it
// that gives enough. A code of the table is always among its own. The next call overwrites the result.
func (f *Finder) Near(code []uint64) []int32 {
	f.measure(code)
	clear(f.sizes)
	for i, members := range f.groups.Members {
		f.sizes[f.distances[i]] += len(members)
	}
	reach := 0
	for found := f.sizes[0]; found < max(f.groups.Candidates, 1) && reach < len(f.sizes)-1; found += f.sizes[reach] {
		reach++
	}
	near := f.near
	for i, distance := range f.distances {
		if int(distance) <= reach {
			near = append(near, int32(i))
		}
	}
	return near
}
