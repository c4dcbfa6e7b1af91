package sofic

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/orient/orient/sofic/internal/tuple"
)

// bySearch tries ever wider codes in both directions, each until it passes the budget.
func (c *comparison) bySearch(ctx context.Context) (*Certificate, error) {
	var stopped [2]error
	for width := 1; width <= c.options.CodeWidth && (stopped[0] == nil || stopped[1] == nil); width++ {
		for way, ends := range [][2]*Shift{{c.x.shift, c.y.shift}, {c.y.shift, c.x.shift}} {
			if stopped[way] != nil {
				continue
			}
			stack, err := findCode(ctx, ends[0], ends[1], width)
			if stopped[way] = err; stack == nil {
				continue
			}
			certificate, err := stack.conjugacy(ctx, ends[0], ends[1])
			if stopped[way] = err; err != nil || certificate.Code == nil && certificate.Inverse == nil {
				continue
			}
			if way == 1 {
				certificate.Code, certificate.Inverse = certificate.Inverse, certificate.Code
			}
			return certificate, nil
		}
	}
	return nil, cmp.Or(CheckTime(ctx), stopped[0], stopped[1])
}

// codeSearch looks for a conjugacy from x to y by giving each window of x a
// symbol of y in turn. It backtracks as soon as the windows assigned so far
// spell a word that y forbids, or send two points to one.
type codeSearch struct {
	x, y     *Shift
	graph    Graph    // of x, with a window on each edge
	labelled [][]Edge // its edges by window
	out      [][]Edge
	windows  [][]int
	order    []int // the windows of short periodic orbits come first, as they fail soonest
	symbols  []int // by window, or -1
	reached  [][]int
	trail    []int // the states whose reached list has grown
	steps    int
}

// findCode returns a stack of x over its image y under a conjugacy that reads
// width cells, or nil if there is none.
func findCode(ctx context.Context, x, y *Shift, width int) (*Stack, error) {
	cover, _, err := x.Cover(ctx)
	if err != nil {
		return nil, err
	}
	var windows tuple.Table
	stack, err := cover.Stack().Extend(ctx, x.budget, 1, Rule{Width: width, Allowed: func(w []int) []int { return []int{windows.ID(w...)} }})
	if err != nil {
		return nil, err
	}
	for id := range windows.Len() {
		stack.Tracks[1].Alphabet = append(stack.Tracks[1].Alphabet, strconv.Itoa(id))
	}
	s := codeSearch{x: x, y: y, windows: list(&windows), symbols: slices.Repeat([]int{-1}, windows.Len())}
	if s.graph, err = stack.Graph(2).shrink(ctx); err != nil {
		return nil, err
	}
	s.out, s.labelled = s.graph.out(), group(s.graph.Edges, windows.Len(), func(e Edge) int { return e.Label })
	for range s.graph.States {
		s.reached = append(s.reached, []int{0})
	}
	var order tuple.Table
	orbits, _, err := x.shortOrbits(ctx)
	if err != nil {
		return nil, err
	}
	for _, orbit := range orbits {
		ring := slices.Repeat(orbit, width+1)
		for i := range orbit {
			order.ID(windows.ID(ring[i : i+width]...))
		}
	}
	for id := range windows.Len() {
		order.ID(id)
	}
	s.order = slices.Concat(list(&order)...)
	return s.assign(ctx, 0)
}

func (s *codeSearch) assign(ctx context.Context, done int) (*Stack, error) {
	stack := s.stack()
	s.steps += 1 + len(s.graph.Edges)*len(s.graph.Edges)/1024 // a large fibre product counts as several steps
	if _, oneToOne, err := stack.determines(ctx, s.x.budget, 2, 1); err != nil || !oneToOne {
		return nil, err
	}
	if done == len(s.order) {
		image, err := New(ctx, stack.Graph(2), s.x.budget)
		if err != nil || !image.Equal(s.y) {
			return nil, err
		}
		return stack, nil
	}
	window, mark := s.order[done], len(s.trail)
	for _, first := range s.y.out[0] {
		if err := s.x.budget.CheckSteps(ctx, s.steps, "the search for a block code"); err != nil {
			return nil, err
		}
		if s.symbols[window] = first.Label; s.spread(window) {
			if found, err := s.assign(ctx, done+1); found != nil || err != nil {
				return found, err
			}
		}
		for _, state := range s.trail[mark:] {
			s.reached[state] = s.reached[state][:len(s.reached[state])-1]
		}
		s.trail = s.trail[:mark]
	}
	s.symbols[window] = -1
	return nil, nil
}

// spread runs y's automaton along the edges of a newly assigned window and
// onward, and reports whether it accepts. reached holds the automaton's states
// that images of paths into each state lead to.
func (s *codeSearch) spread(window int) bool {
	var cross func(e Edge, state int) bool
	cross = func(e Edge, state int) bool {
		if s.symbols[e.Label] < 0 {
			return true
		}
		next := s.y.step(state, s.symbols[e.Label])
		if next < 0 || slices.Contains(s.reached[e.To], next) {
			return next >= 0
		}
		s.reached[e.To], s.trail = append(s.reached[e.To], next), append(s.trail, e.To)
		return !slices.ContainsFunc(s.out[e.To], func(onward Edge) bool { return !cross(onward, next) })
	}
	for _, e := range s.labelled[window] {
		for _, state := range s.reached[e.From] {
			if !cross(e, state) {
				return false
			}
		}
	}
	return true
}

// stack presents x over its image, on the edges whose windows have symbols.
func (s *codeSearch) stack() *Stack {
	stack := &Stack{Tracks: []Track{{Alphabet: s.x.automaton.Alphabet}, {Alphabet: s.y.automaton.Alphabet}}, States: s.graph.States}
	for id, window := range s.windows {
		if s.symbols[id] >= 0 {
			for _, e := range s.labelled[id] {
				stack.Edges = append(stack.Edges, Edge{e.From, e.To, len(stack.Columns)})
			}
			stack.Columns = append(stack.Columns, []int{window[len(window)-1], s.symbols[id]})
		}
	}
	return stack
}
