package verify

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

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
	joint := func(i, j int) graph {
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
	}
	return &source{signAlphabets(len(layers)), joint, layers, lagOf(conditions)}, nil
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
