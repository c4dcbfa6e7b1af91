package lookup

import (
	"math/bits"
	"slices"
)

// mostGroups is part of the file format: a model's candidates depend on it.
const mostGroups = 1024

// Groups narrows the search for a row's nearest cluster to some candidates, so that its cost does not grow with
// the table. Codes spaced evenly through the table lead the groups, and each code joins the first leader from which
// it differs in fewest bits. All is in whole numbers, so every processor finds the same candidates.
type Groups struct {
	Members [][]int32 // the numbers of each group's codes, in order

	leaders    []uint64 // their codes, one after another
	candidates int
}

// NewGroups groups a table's codes so that a row has about so many candidates. With 0, all are in one group.
func NewGroups(t *Table, candidates int) *Groups {
	n := 1
	if candidates > 0 {
		n = min(mostGroups, t.Len())
	}
	g := &Groups{Members: make([][]int32, n), candidates: candidates}
	for i := range int64(n) {
		g.leaders = append(g.leaders, t.Code(int(i*int64(t.Len())/int64(n)))...)
	}
	var room [mostGroups]int32
	for i := range t.Len() {
		distances := g.distances(room[:], t.Code(i))
		nearest := slices.Index(distances, slices.Min(distances))
		g.Members[nearest] = append(g.Members[nearest], int32(i))
	}
	return g
}

// distances returns the number of bits in which a code differs from each leader's.
func (g *Groups) distances(room []int32, code []uint64) []int32 {
	distances := room[:len(g.Members)]
	clear(distances)
	for w, word := range code {
		for i := range distances {
			distances[i] += int32(bits.OnesCount64(word ^ g.leaders[i*len(code)+w]))
		}
	}
	return distances
}

// Near appends the groups that hold a code's candidates: those whose leaders are within the least distance
// of it that gives enough. A code of the table is always among its own candidates.
func (g *Groups) Near(near []int32, code []uint64) []int32 {
	var room [mostGroups]int32
	distances := g.distances(room[:], code)
	// The sizes are counted by how much further a leader is than the nearest. The last count takes all that are far.
	var sizes [mostGroups]int
	least := slices.Min(distances)
	for i, members := range g.Members {
		distances[i] = min(distances[i]-least, int32(len(sizes)-1))
		sizes[distances[i]] += len(members)
	}
	reach := 0
	for found := sizes[0]; found < g.candidates && reach < len(sizes)-1; found += sizes[reach] {
		reach++
	}
	for i, distance := range distances {
		if int(distance) <= reach {
			near = append(near, int32(i))
		}
	}
	return near
}
