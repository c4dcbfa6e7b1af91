package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/orient/orient/sofic"
)

// source is a rebuilt solution space. joint presents layers i and j, counted from
// 0, as the first two tracks of a graph; either may be delayed by some cells.
type source struct {
	alphabets [][]string
	joint     func(i, j int) graph
}

func (c *checker) source(data json.RawMessage) (*source, error) {
	var file struct {
		Layers   []cellularLayer
		Patterns [][]string
		sofic.Stack
		denseNetwork
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	switch {
	case len(file.Layers) > 0:
		return c.cellular(file.Layers)
	case len(file.Patterns) > 0:
		return c.blocks(file.Patterns)
	case len(file.Tracks) > 0:
		return c.stack(file.Stack)
	case len(file.Dense) > 0:
		return c.dense(file.denseNetwork)
	}
	return nil, errors.New("it has no layers")
}

// columns is a source whose arcs each have a symbol for every layer: an arc's first track indexes names.
func (c *checker) columns(g graph, alphabets, names [][]string) *source {
	return &source{alphabets, func(i, j int) graph {
		return c.reduced(g.change(func(a arc) arc {
			column := names[a.label[0]]
			return arc{a.from, a.to, label{c.symbol(column[i]), c.symbol(column[j])}}
		}))
	}}
}

func (c *checker) stack(s sofic.Stack) (*source, error) {
	var alphabets [][]string
	names, g := make([][]string, len(s.Columns)), graph{n: s.States}
	for k, track := range s.Tracks {
		alphabets = append(alphabets, track.Alphabet)
		for i, column := range s.Columns {
			if len(column) != len(s.Tracks) || column[k] < 0 || column[k] >= len(track.Alphabet) {
				return nil, fmt.Errorf("column %v is out of range", column)
			}
			names[i] = append(names[i], track.Alphabet[column[k]])
		}
	}
	for _, e := range s.Edges {
		if min(e.From, e.To, e.Label) < 0 || max(e.From, e.To) >= g.n || e.Label >= len(names) {
			return nil, fmt.Errorf("edge %+v is out of range", e)
		}
		g.arcs = append(g.arcs, arc{e.From, e.To, label{e.Label}})
	}
	if g.n < 0 || !c.within(g.n) {
		return nil, fmt.Errorf("it has %d states", g.n)
	}
	return c.columns(g, alphabets, names), nil
}

func signAlphabets(depth int) [][]string { return slices.Repeat([][]string{{"-", "+"}}, depth) }

// blocks has an arc for each block, from all but its last column to all but its first.
func (c *checker) blocks(blocks [][]string) (*source, error) {
	var g graph
	var vertices names
	var columns [][]string
	for b, rows := range blocks {
		var head, tail []int
		var column []string
		for _, row := range rows {
			if len(rows) != len(blocks[0]) || row == "" || len(row) != len(blocks[0][0]) || strings.Trim(row, "-+") != "" {
				return nil, fmt.Errorf("block %d is not a rectangle of - and + like the first", b+1)
			}
			cells := c.word(strings.Split(row, ""))
			head, tail, column = append(head, cells[:len(cells)-1]...), append(tail, cells[1:]...), append(column, row[:1])
		}
		if len(rows) == 0 {
			return nil, fmt.Errorf("block %d is empty", b+1)
		}
		g.arcs, columns = append(g.arcs, arc{vertices.of(head...), vertices.of(tail...), label{b}}), append(columns, column)
	}
	g.n = len(vertices.lists)
	return c.columns(g, signAlphabets(len(blocks[0])), columns), nil
}

type cellularLayer struct {
	A, Z     json.Number
	Weights  map[int]json.Number
	Offsets  []int
	Patterns []string
}

// condition says whether a cell may be y when the cells at its offsets are u. Both are written in - and +.
type condition struct {
	offsets []int
	holds   func(y, u string) bool
}

func (l cellularLayer) condition(first bool) (condition, error) {
	if l.Offsets != nil {
		allowed := map[string]bool{}
		for _, p := range l.Patterns {
			allowed[p] = true
		}
		if first {
			offsets := slices.Compact(slices.Sorted(slices.Values(append(l.Offsets, 0))))
			return condition{offsets, func(_, u string) bool { return allowed[u] }}, nil
		}
		return condition{slices.Sorted(slices.Values(l.Offsets)), func(y, u string) bool { return allowed[strings.TrimSpace(y+" "+u)] }}, nil
	}
	var offsets []int
	var numbers []*big.Rat // z, a, the weights
	for i, offset := range append([]int{0, 0}, slices.Sorted(maps.Keys(l.Weights))...) {
		x, err := rational(string([]json.Number{l.Z, l.A, l.Weights[offset]}[min(i, 2)]))
		switch {
		case err != nil:
			return condition{}, err
		case i < 2:
			numbers = append(numbers, x)
		case x.Sign() != 0:
			offsets, numbers = append(offsets, offset), append(numbers, x)
		}
	}
	known := map[string]bool{}
	return condition{offsets, func(y, u string) bool {
		signs := "+" + y + u
		if _, ok := known[signs]; !ok {
			state := new(big.Rat)
			for i, x := range numbers {
				if signs[i] == '+' {
					state.Add(state, x)
				} else {
					state.Sub(state, x)
				}
			}
			known[signs] = y == "+" && state.Cmp(big.NewRat(1, 1)) > 0 || y == "-" && state.Cmp(big.NewRat(-1, 1)) < 0
		}
		return known[signs]
	}}, nil
}

var decimal = regexp.MustCompile(`^-?\d{1,1000}(\.\d{1,1000})?([eE][-+]?\d{1,3})?$`)

func rational(text string) (*big.Rat, error) {
	if !decimal.MatchString(text) {
		return nil, fmt.Errorf("%.40q is not a decimal number", text)
	}
	x, _ := new(big.Rat).SetString(text)
	return x, nil
}

func (c *checker) cellular(layers []cellularLayer) (*source, error) {
	conditions := make([]condition, len(layers))
	for k, l := range layers {
		var err error
		if conditions[k], err = l.condition(k == 0); err != nil {
			return nil, fmt.Errorf("layer %d: %w", k+1, err)
		}
		if slices.ContainsFunc(conditions[k].offsets, func(offset int) bool { return offset < -1<<10 || offset > 1<<10 }) {
			return nil, fmt.Errorf("layer %d: an offset is too far", k+1)
		}
	}
	c.word([]string{"-", "+"}) // so that they are symbols 0 and 1
	return &source{signAlphabets(len(layers)), func(i, j int) graph {
		// The first track is the newest layer; the others keep layers i and j as they pass.
		g := graph{1, []arc{{0, 0, label{0}}, {0, 0, label{1}}}}
		for k, cond := range conditions {
			g = c.reduced(c.raise(g, cond, k == 0).change(func(a arc) arc {
				for slot, kept := range []int{i, j} {
					if k == kept {
						a.label[slot+1] = a.label[0]
					}
				}
				return a
			}))
		}
		return c.reduced(g.change(func(a arc) arc { return arc{a.from, a.to, label{a.label[1], a.label[2]}} }))
	}}, nil
}

// raise replaces the first track by the layer above it or, for the first layer, by the sequences of it that are admitted.
func (c *checker) raise(g graph, cond condition, first bool) graph {
	cells := cond.offsets
	if first || len(cells) == 0 {
		cells = append([]int{0}, cells...)
	}
	left := slices.Min(cells)
	return c.slide(g, slices.Max(cells)-left+1, func(window []int, last label) (labels []label) {
		u := make([]byte, len(cond.offsets))
		for l, offset := range cond.offsets {
			u[l] = "-+"[window[offset-left]]
		}
		for y, sign := range []string{"-", "+"} {
			switch {
			case !cond.holds(sign, string(u)):
			case !first:
				labels = append(labels, label{y, last[1], last[2]})
			case window[-left] == y:
				labels = append(labels, last)
			}
		}
		return labels
	})
}
