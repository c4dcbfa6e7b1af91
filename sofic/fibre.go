package sofic

import (
	"context"
	"maps"
	"slices"

	"github.com/orient/orient/sofic/internal/tuple"
)

// span is how far a code looks back and ahead, in edges of a stack.
type span struct{ back, ahead int }

// determines reports whether track from determines track to and, if so, from
// how small a window. It looks at the fibre product, the pairs of paths that
// agree on from: no edge where they differ on to may extend for ever both ways.
func (s *Stack) determines(ctx context.Context, budget Budget, from, to int) (window span, ok bool, err error) {
	labelled := group(s.Edges, len(s.Tracks[from-1].Alphabet), func(e Edge) int { return s.Columns[e.Label][from-1] })
	size := 0
	for _, edges := range labelled {
		size += len(edges) * len(edges)
	}
	if err := budget.CheckStates(ctx, size/edgesPerState, "the fibre product"); err != nil {
		return span{}, false, err
	}
	fibre := Graph{States: s.States * s.States, Edges: make([]Edge, 0, size)}
	pair := func(a, b int) int { return a*s.States + b }
	if fibre.States > max(4*size, 1<<14) { // few of the pairs are used
		var pairs tuple.Table
		pair = func(a, b int) int {
			id := pairs.ID(a, b)
			fibre.States = pairs.Len()
			return id
		}
	}
	for _, edges := range labelled {
		for _, a := range edges {
			for _, b := range edges {
				differ := s.Columns[a.Label][to-1] - s.Columns[b.Label][to-1]
				fibre.Edges = append(fibre.Edges, Edge{pair(a.From, b.From), pair(a.To, b.To), differ})
			}
		}
	}
	before, after := fibre.depths(), fibre.heights()
	doubts := map[int]int{} // two paths that differ at a cell and agree so far back can agree so far ahead
	for _, e := range fibre.Edges {
		if e.Label > 0 {
			if before[e.From] == forever && after[e.To] == forever {
				return span{}, false, nil
			}
			doubts[before[e.From]] = max(doubts[before[e.From]], after[e.To])
		}
	}
	return narrowest(doubts), true, nil
}

// narrowest returns the smallest window that passes each doubt on one side or the other.
func narrowest(doubts map[int]int) span {
	doubts[-1] = forever
	best, ahead := span{forever, 0}, 0
	for _, back := range slices.Backward(slices.Sorted(maps.Keys(doubts))) {
		if back != forever && back+1+ahead < best.back+best.ahead {
			best = span{back + 1, ahead}
		}
		if doubts[back] == forever {
			break
		}
		ahead = max(ahead, doubts[back]+1)
	}
	return best
}

// longestTable bounds the rows of a code written into a certificate.
const longestTable = 1 << 14

// code tabulates how track from, whose shift is x, determines track to from a
// window. It returns nil if the table would be too long.
func (s *Stack) code(ctx context.Context, x *Shift, from, to int, window span) (*Code, error) {
	words, ok := x.blocks(window.back+1+window.ahead, min(longestTable, x.budget.filled().Windows))
	if !ok || len(words) == 0 {
		return nil, nil
	}
	out, symbols := Graph{States: s.States, Edges: s.Edges}.out(), make([]int, len(words))
	for i, word := range words {
		symbols[i] = s.symbolOver(out, word, from, to, window.back)
		if err := CheckTime(ctx); err != nil {
			return nil, err
		}
	}
	// The window had to hold the cell itself, but a shifted copy does not depend on it.
	first, last := 0, len(words[0])
	for first+1 < last && isFunction(words, symbols, first+1, last) {
		first++
	}
	for first+1 < last && isFunction(words, symbols, first, last-1) {
		last--
	}
	code := &Code{Offset: first - window.back + s.Tracks[to-1].Delay - s.Tracks[from-1].Delay, Width: last - first}
	var seen tuple.Table
	for i, word := range words {
		if seen.ID(word[first:last]...) == len(code.Table) {
			code.Table = append(code.Table, Row{spell(x.automaton.Alphabet, word[first:last]), s.Tracks[to-1].Alphabet[symbols[i]]})
		}
	}
	return code, nil
}

// symbolOver finds a path that spells word on track from, and returns what track to holds at its given cell.
func (s *Stack) symbolOver(out [][]Edge, word []int, from, to, cell int) (symbol int) {
	dead := map[[2]int]bool{}
	var follow func(state, i int) bool
	follow = func(state, i int) bool {
		if i == len(word) {
			return true
		}
		if dead[[2]int{state, i}] {
			return false
		}
		for _, e := range out[state] {
			if column := s.Columns[e.Label]; column[from-1] == word[i] && follow(e.To, i+1) {
				if i == cell {
					symbol = column[to-1]
				}
				return true
			}
		}
		if i > 0 {
			dead[[2]int{state, i}] = true
		}
		return false
	}
	for state := 0; state < s.States && !follow(state, 0); state++ {
	}
	return symbol
}

// isFunction reports whether each word's symbol depends only on its cells from first up to last.
func isFunction(words [][]int, symbols []int, first, last int) bool {
	var parts tuple.Table
	var values []int
	for i, word := range words {
		if id := parts.ID(word[first:last]...); id == len(values) {
			values = append(values, symbols[i])
		} else if values[id] != symbols[i] {
			return false
		}
	}
	return true
}

// conjugacy certifies that the two tracks of s, whose shifts are x and y,
// determine each other, by whichever of the two codes are short enough to
// write. It returns nil if they do not.
func (s *Stack) conjugacy(ctx context.Context, x, y *Shift) (*Certificate, error) {
	forward, ok, err := s.determines(ctx, x.budget, 1, 2)
	if err != nil || !ok {
		return nil, err
	}
	backward, ok, err := s.determines(ctx, x.budget, 2, 1)
	if err != nil || !ok {
		return nil, err
	}
	certificate := &Certificate{Kind: ByBlockCode}
	if certificate.Code, err = s.code(ctx, x, 1, 2, forward); err != nil {
		return nil, err
	}
	if certificate.Inverse, err = s.code(ctx, y, 2, 1, backward); err != nil {
		return nil, err
	}
	return certificate, nil
}
