package sofic

import (
	"context"
	"fmt"
	"slices"

	"github.com/orient/orient/sofic/internal/tuple"
)

// Code is a sliding block code: cell i of the image is the symbol that Table
// gives for the Width cells from i + Offset on.
type Code struct {
	Offset int   `json:"offset"`
	Width  int   `json:"width"`
	Table  []Row `json:"table"`
}

// Row is one line of a [Code].
type Row struct {
	Window Word   `json:"window"`
	Symbol string `json:"symbol"`
}

// Image returns the image of the shift under a code, whose table must hold
// every word of the shift that has its width.
func (x *Shift) Image(ctx context.Context, code Code) (*Shift, error) {
	var windows tuple.Table
	var symbols []int
	var missing Word
	rule, numbers := Rule{Offset: code.Offset, Width: code.Width}, map[string]int{}
	for _, row := range code.Table {
		if _, ok := numbers[row.Symbol]; !ok {
			numbers[row.Symbol], rule.Alphabet = len(rule.Alphabet), append(rule.Alphabet, row.Symbol)
		}
		window := x.labels(row.Window)
		if slices.Contains(window, -1) {
			continue
		}
		if windows.ID(window...) < len(symbols) {
			return nil, fmt.Errorf("the code has two rows for %q", row.Window)
		}
		symbols = append(symbols, numbers[row.Symbol])
	}
	rule.Allowed = func(window []int) []int {
		if id, ok := windows.Find(window...); ok {
			return symbols[id : id+1]
		}
		missing = spell(x.automaton.Alphabet, window)
		return nil
	}
	stack, err := x.automaton.Trim().Stack().Extend(ctx, x.budget, 1, rule)
	if err != nil {
		return nil, err
	}
	if missing != nil {
		return nil, fmt.Errorf("the code has no row for %q", missing)
	}
	return New(ctx, stack.Graph(2), x.budget)
}
