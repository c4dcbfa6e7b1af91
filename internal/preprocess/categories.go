package preprocess

import (
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Categories finds a cell among the categories or classes of a model. It is safe for concurrent use.
type Categories struct {
	bySpelling map[string]int
	byValue    map[typedValue]int
	byLetters  map[string]int // in lower case; -1 where two categories share them
}

// typedValue is what all spellings of a number, a boolean or an instant share.
type typedValue struct {
	kind   Kind
	number float64
}

// valueOf reports false for text, and for a cell whose value is in doubt.
func valueOf(c Cell) (typedValue, bool) {
	certain := c.Kind != Missing && c.Kind != Text && c.Order != EitherOrder && math.Abs(c.Number) < 1<<53
	return typedValue{c.Kind, c.Number}, certain
}

// NewCategories indexes names. With anyCase, RED finds red unless there is also a Red.
func NewCategories(names []string, anyCase bool) *Categories {
	c := &Categories{bySpelling: map[string]int{}, byValue: map[typedValue]int{}, byLetters: map[string]int{}}
	for i := len(names) - 1; i >= 0; i-- { // backwards, so that the first of two equal values wins
		c.bySpelling[norm.NFC.String(names[i])] = i
		if value, ok := valueOf(Notation{}.Cell([]byte(names[i]))); ok {
			c.byValue[value] = i
		}
	}
	for i, name := range names {
		c.bySpelling[name] = i
		if letters := lower(name); anyCase {
			if _, shared := c.byLetters[letters]; shared {
				i = -1
			}
			c.byLetters[letters] = i
		}
	}
	c.equateBooleans(len(names))
	return c
}

// equateBooleans lets 0 and 1 find false and true, and the reverse, where there are no other categories.
func (c *Categories) equateBooleans(count int) {
	for _, kinds := range [][2]Kind{{Boolean, Number}, {Number, Boolean}} {
		twins := map[typedValue]int{}
		for truth := range 2 {
			if i, ok := c.byValue[typedValue{kinds[0], float64(truth)}]; ok {
				twins[typedValue{kinds[1], float64(truth)}] = i
			}
		}
		if len(twins) != count {
			continue
		}
		for value, i := range twins {
			c.byValue[value] = i
		}
	}
}

func lower(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// Find returns the index of the category with the cell's spelling or, failing that, its value:
// 8.0 finds 8, and TRUE finds True. It returns -1 if there is none.
func (c *Categories) Find(cell Cell) int {
	if i, ok := c.bySpelling[string(cell.Text)]; ok && cell.Text != nil {
		return i
	}
	if value, ok := valueOf(cell); ok {
		if i, ok := c.byValue[value]; ok {
			return i
		}
	}
	if cell.Kind == Missing || cell.Text == nil {
		return -1
	}
	if i, ok := c.bySpelling[norm.NFC.String(string(cell.Text))]; ok {
		return i
	}
	if i, ok := c.byLetters[lower(string(cell.Text))]; ok {
		return i
	}
	return -1
}
