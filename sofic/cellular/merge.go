package cellular

import (
	"context"
	"fmt"
	"slices"

	"github.com/orient/orient/sofic"
)

// savings orders the numbers of layers that a step might remove. More is better,
// but long runs are slow to try and seldom merge, so those over 3 come last.
func savings(depth int) (order []int) {
	for saved := 1; saved < depth; saved++ {
		order = append(order, saved)
	}
	slices.Reverse(order[:min(3, len(order))])
	return order
}

// step deletes or merges one run of layers, if any will do.
func (r *reducer) step(ctx context.Context, n *Network) (shallower *Network, how string, err error) {
	rules, err := n.chain()
	if err != nil {
		return nil, "", err
	}
	for _, saved := range savings(len(rules)) {
		for first := r.lowest; first+saved-1 <= len(rules); first++ {
			if err := sofic.CheckTime(ctx); err != nil {
				return nil, "", r.tolerate(err)
			}
			last := first + saved - 1
			shallower = &Network{Layers: slices.Concat(n.Layers[:first-1], n.Layers[last:])}
			if shallower.Layers[0].IsTemplate() || first > 1 {
				same, err := r.meetsGoal(ctx, shallower)
				if err := r.tolerate(err); err != nil || same {
					return shallower, run(first, last) + " can be deleted", err
				}
			}
			last++
			if last > len(rules) || saved == len(rules)-1 {
				continue // merging every layer has been tried
			}
			layer, err := r.merge(ctx, rules, rules, first, last)
			if err := r.tolerate(err); err != nil {
				return nil, "", err
			}
			if layer != nil {
				return &Network{Layers: slices.Concat(n.Layers[:first-1], []Layer{*layer}, n.Layers[last:])}, run(first, last) + " merge into one", nil
			}
		}
	}
	return nil, "", nil
}

func run(first, last int) string {
	if first == last {
		return fmt.Sprintf("layer %d", first)
	}
	return fmt.Sprintf("layers %d to %d", first, last)
}

// merge looks for one template, of the least radius, to replace the layers from
// first to last. It must relate the layers round them in every way that they do
// in a solution. It returns nil if there is none within the radius.
func (r *reducer) merge(ctx context.Context, system sofic.System, rules chain, first, last int) (*Layer, error) {
	ends := []int{last}
	if first > 1 {
		ends = []int{first - 1, last}
	}
	stack, err := system.Project(ctx, r.budget, ends...)
	if err != nil {
		return nil, err
	}
	// Moving the top layers sideways leaves the output shift as it is, so the new
	// window may be centred on any cell that the old layers depended on. It would change the map.
	centres := []int{0}
	_, anywhere := r.goal.(outputGoal)
	if first > 1 && anywhere {
		left, right := 0, 0
		for _, old := range rules[first-1 : last] {
			track := old.track()
			left, right = left+track.Offset, right+track.Offset+track.Width-1
		}
		centres = nil
		for centre := left; centre <= right; centre++ {
			centres = append(centres, centre)
		}
		slices.SortStableFunc(centres, func(a, b int) int { return a*a - b*b })
	}
	for radius := range r.maxRadius + 1 {
		for _, centre := range centres {
			f := fitting{rule: rule{first: first == 1}, goal: r.goal, budget: r.budget}
			if rules != nil {
				f.below, f.above = rules[:first-1], rules[last:]
			}
			for offset := -radius; offset <= radius; offset++ {
				if offset != 0 || first > 1 {
					f.rule.offsets = append(f.rule.offsets, offset)
				}
			}
			if f.required, err = f.rule.occurring(ctx, r.budget, stack, centre); err != nil {
				return nil, err
			}
			if layer, err := f.fit(ctx); layer != nil || err != nil {
				return layer, err
			}
		}
	}
	return nil, nil
}

// occurring lists, in order, the patterns on r's offsets that occur in a stack:
// a cell of its last track, with the cells of its first track round centre.
func (r rule) occurring(ctx context.Context, budget sofic.Budget, stack *sofic.Stack, centre int) ([]pattern, error) {
	if err := r.checkPatterns(ctx, budget); err != nil {
		return nil, err
	}
	top := len(stack.Tracks) - 1
	centre += stack.Tracks[0].Delay - stack.Tracks[top].Delay // in edges from the one that shows the cell
	radius := slices.Max(append([]int{0}, r.offsets...))
	left, right := min(0, centre-radius), max(0, centre+radius)
	type position struct{ state, pattern int }
	positions := map[position]bool{}
	for state := range stack.States {
		positions[position{state, 0}] = true
	}
	out := make([][]sofic.Edge, stack.States)
	for _, e := range stack.Edges {
		out[e.From] = append(out[e.From], e)
	}
	for t := left; t <= right; t++ {
		input, reads := slices.BinarySearch(r.offsets, t-centre)
		next := map[position]bool{}
		for p := range positions {
			for _, e := range out[p.state] {
				column, cells := stack.Columns[e.Label], p.pattern
				if reads {
					cells |= column[0] << (len(r.offsets) - 1 - input)
				}
				if t == 0 {
					cells |= column[top] << len(r.offsets)
				}
				next[position{e.To, cells}] = true
			}
			if err := budget.CheckWindows(ctx, len(next), "listing the patterns that occur"); err != nil {
				return nil, err
			}
		}
		positions = next
	}
	var patterns []pattern
	for p := range positions {
		patterns = append(patterns, pattern(p.pattern))
	}
	slices.Sort(patterns)
	return slices.Compact(patterns), nil
}
