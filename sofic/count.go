package sofic

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/orient/orient/sofic/internal/tuple"
)

// Words counts the words of each length from 1 to n.
func (x *Shift) Words(ctx context.Context, n int) ([]*big.Int, error) {
	paths := zeros(x.automaton.States)
	paths[0].SetInt64(1)
	counts := zeros(n)
	for _, count := range counts {
		next := zeros(len(paths))
		for _, e := range x.automaton.Edges {
			next[e.To].Add(next[e.To], paths[e.From])
			count.Add(count, paths[e.From])
		}
		if err := CheckTime(ctx); err != nil {
			return nil, err
		}
		paths = next
	}
	return counts, nil
}

// Periodic counts the points fixed by k shifts, for k from 1 to n.
func (x *Shift) Periodic(ctx context.Context, n int) ([]*big.Int, error) {
	core, err := x.core(ctx)
	if err != nil {
		return nil, err
	}
	counts, err := core.rings(ctx, x.budget, n)
	if errors.Is(err, ErrBudget) {
		if zeta, zetaErr := core.zeta(ctx, x.budget); zetaErr == nil {
			return zeta.Periodic(n), nil
		}
	}
	return counts, err
}

// rings counts periodic points directly. A word acts on the states of a
// right-resolving graph as a partial map, and repeats for ever if the map has a
// cycle. Words with the same map are counted together.
func (g Graph) rings(ctx context.Context, budget Budget, n int) ([]*big.Int, error) {
	var identity []int // a map is its pairs (state, image) in a row
	for s := range g.States {
		identity = append(identity, s, s)
	}
	maps, words := new(tuple.Table), []*big.Int{big.NewInt(1)}
	maps.ID(identity...)
	out, longer, image := g.out(), newBuckets(len(g.Alphabet)), slices.Repeat([]int{-1}, g.States)
	counts := zeros(n)
	for _, count := range counts {
		next, nextWords := new(tuple.Table), []*big.Int{}
		for id, weight := range words {
			for pair := range slices.Chunk(maps.At(id), 2) {
				for _, e := range out[pair[1]] {
					longer.add(e.Label, pair[0], e.To)
				}
			}
			longer.drain(func(_ int, pairs []int) {
				to := next.ID(pairs...)
				if to == len(nextWords) {
					nextWords = append(nextWords, new(big.Int))
				}
				nextWords[to].Add(nextWords[to], weight)
				if hasCycle(pairs, image) {
					count.Add(count, weight)
				}
			})
			if err := budget.CheckStates(ctx, next.Load(), "counting periodic points"); err != nil {
				return nil, err
			}
		}
		maps, words = next, nextWords
	}
	return counts, nil
}

// hasCycle reports whether a partial map has a cycle. image is scratch space, all -1 before and after.
func hasCycle(pairs, image []int) (found bool) {
	for i := 0; i < len(pairs); i += 2 {
		image[pairs[i]] = pairs[i+1]
	}
	for i := 0; i < len(pairs); i += 2 {
		s, mark := pairs[i], -2-i
		for image[s] >= 0 {
			image[s], s = mark, image[s]
		}
		found = found || image[s] == mark
	}
	for i := 0; i < len(pairs); i += 2 {
		image[pairs[i]] = -1
	}
	return found
}

// blocks lists the words of n symbols in order, or returns false if there are more than limit.
func (x *Shift) blocks(n, limit int) (words [][]int, ok bool) {
	word := make([]int, n)
	var extend func(state, i int) bool
	extend = func(state, i int) bool {
		if i == n {
			words = append(words, slices.Clone(word))
			return len(words) <= limit
		}
		for _, e := range x.out[state] {
			if word[i] = e.Label; !extend(e.To, i+1) {
				return false
			}
		}
		return true
	}
	ok = extend(0, 0)
	return words, ok
}

// The short orbits are those up to the greatest period that stays within these limits.
const (
	longestOrbit = 24
	mostOrbits   = 128
	mostBlocks   = 4096
)

// shortOrbits lists every periodic orbit of least period up to reach, shortest
// first, each as its least rotation.
func (x *Shift) shortOrbits() (orbits [][]int, reach int) {
	for ; reach < longestOrbit; reach++ {
		words, ok := x.blocks(reach+1, mostBlocks)
		words = slices.DeleteFunc(words, func(w []int) bool { return !isLyndon(w) || x.limit(w) < 0 })
		if !ok || len(orbits)+len(words) > mostOrbits {
			break
		}
		orbits = append(orbits, words...)
	}
	return orbits, reach
}

// isLyndon reports whether a word is less than each of its other rotations.
func isLyndon(w []int) bool {
	for i := 1; i < len(w); i++ {
		if slices.Compare(w, w[i:]) >= 0 {
			return false
		}
	}
	return true
}

func zeros(n int) []*big.Int {
	values, numbers := make([]big.Int, max(n, 0)), make([]*big.Int, max(n, 0))
	for i := range numbers {
		numbers[i] = &values[i]
	}
	return numbers
}
