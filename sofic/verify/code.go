package verify

import (
	"errors"
	"fmt"

	"github.com/orient/orient/sofic"
)

// conjugacy checks that a code maps x one-to-one onto y, or an inverse y onto x.
func (c *checker) conjugacy(code, inverse *sofic.Code, x, y dfa) error {
	if code == nil {
		code, inverse, x, y = inverse, nil, y, x
	}
	if code == nil {
		return errors.New("it has no code")
	}
	forward, _, err := c.apply(code, x, y)
	if err != nil {
		return err
	}
	if !c.determines(forward, 0, 1) {
		return errors.New("the code sends two points to one")
	}
	if inverse == nil {
		return nil
	}
	_, table, err := c.apply(inverse, y, x)
	if err != nil {
		return fmt.Errorf("in the inverse, %w", err)
	}
	// Applying both gives a cell lag places before the last one read. Read it off alongside.
	lag := code.Offset + code.Width - 1 + inverse.Offset + inverse.Width - 1
	both := c.slide(forward, inverse.Width, func(window []int, last label) []label { return []label{{last[1], table[key(window)]}} })
	if lag < 0 {
		lag, both = -lag, both.change(func(a arc) arc { return arc{a.from, a.to, label{a.label[1], a.label[0]}} })
	}
	undone := lag >= 0 && lag < 1<<12
	if undone {
		c.slide(c.reduced(both), lag+1, func(window []int, last label) []label {
			undone = undone && window[0] == last[1]
			return nil
		})
	}
	if !undone {
		return errors.New("the inverse does not undo the code")
	}
	return nil
}

// apply checks that a code's table covers exactly the words of x and that its
// image is y. It returns a graph of the image over the last cell read.
func (c *checker) apply(code *sofic.Code, x, y dfa) (graph, map[string]int, error) {
	table := map[string]int{}
	for _, row := range code.Table {
		window := c.word(row.Window)
		if _, twice := table[key(window)]; twice || len(window) != code.Width || !x.has(window) {
			return graph{}, nil, fmt.Errorf("the row for %.200q is repeated, or is not a word of the code's width in its layer", row.Window)
		}
		table[key(window)] = c.symbol(row.Symbol)
	}
	if len(table) == 0 || code.Width < 1 {
		return graph{}, nil, errors.New("the table is empty")
	}
	total := true
	g := c.reduced(c.slide(x.graph().essential(), code.Width, func(window []int, last label) []label {
		symbol, ok := table[key(window)]
		total = total && ok
		return []label{{symbol, last[0]}}
	}))
	if !total {
		return graph{}, nil, errors.New("the table lacks a word of its layer")
	}
	if !c.automaton(g).equal(y) {
		return graph{}, nil, errors.New("the image is not the other layer")
	}
	return g, table, nil
}
