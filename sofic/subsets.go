package sofic

import (
	"context"
	"slices"

	"github.com/orient/orient/sofic/internal/tuple"
)

// Determinize is the subset construction. The states of the result are the
// given sets of states, in order, and then the non-empty sets they lead to.
func (g Graph) Determinize(ctx context.Context, budget Budget, starts ...[]int) (Graph, error) {
	var subsets tuple.Table
	for _, start := range starts {
		subsets.ID(slices.Compact(slices.Sorted(slices.Values(start)))...)
	}
	out, targets := g.out(), newBuckets(len(g.Alphabet))
	result := Graph{Alphabet: g.Alphabet, Edges: []Edge{}}
	for ; result.States < subsets.Len(); result.States++ {
		for _, s := range subsets.At(result.States) {
			for _, e := range out[s] {
				targets.add(e.Label, e.To)
			}
		}
		targets.drain(func(label int, set []int) {
			slices.Sort(set)
			result.Edges = append(result.Edges, Edge{result.States, subsets.ID(slices.Compact(set)...), label})
		})
		if err := budget.CheckStates(ctx, max(subsets.Load(), len(result.Edges)/edgesPerState), "the subset construction"); err != nil {
			return Graph{}, err
		}
	}
	return result, nil
}

// buckets sorts numbers by label at a cost that does not grow with the alphabet.
type buckets struct {
	lists [][]int
	used  []int
}

func newBuckets(labels int) *buckets { return &buckets{lists: make([][]int, labels)} }

func (b *buckets) add(label int, values ...int) {
	if len(b.lists[label]) == 0 {
		b.used = append(b.used, label)
	}
	b.lists[label] = append(b.lists[label], values...)
}

// drain visits the lists in order of label, and empties them.
func (b *buckets) drain(visit func(label int, list []int)) {
	slices.Sort(b.used)
	for _, label := range b.used {
		visit(label, b.lists[label])
		b.lists[label] = b.lists[label][:0]
	}
	b.used = b.used[:0]
}
