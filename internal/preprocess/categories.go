package preprocess

import (
	"bytes"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Categories finds a cell among the categories or classes of a model. It is safe for concurrent use.
type Categories struct {
	bySpelling map[string]int
	byValue    map[Value]int
	byLetters  map[string]int // in lower case; Unseen where two categories share them
	anyCase    bool
}

// NewCategories indexes names. With anyCase, RED finds red unless there is also a Red.
func NewCategories(names []string, anyCase bool) *Categories {
	c := &Categories{bySpelling: map[string]int{}, byValue: map[Value]int{}, byLetters: map[string]int{}}
	c.anyCase = anyCase
	for i := len(names) - 1; i >= 0; i-- { // backwards, so that the first of two equal values wins
		c.bySpelling[norm.NFC.String(names[i])] = i
		if value, ok := (Notation{}).Cell([]byte(names[i])).Value(); ok {
			c.byValue[value] = i
		}
	}
	for i, name := range names {
		c.bySpelling[name] = i
		if letters := lower(name); anyCase {
			if _, shared := c.byLetters[letters]; shared {
				i = Unseen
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
		twins := map[Value]int{}
		for truth := range 2 {
			if i, ok := c.byValue[Value{kinds[0], float64(truth)}]; ok {
				twins[Value{kinds[1], float64(truth)}] = i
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
// 8.0 finds 8, and TRUE finds True. It returns Unseen if there is none.
func (c *Categories) Find(cell Cell) int {
	if i, ok := c.bySpelling[string(cell.Text)]; ok && cell.Text != nil {
		return i
	}
	if value, ok := cell.Value(); ok {
		if i, ok := c.byValue[value]; ok {
			return i
		}
	}
	if cell.Kind == Missing || cell.Text == nil || len(c.bySpelling) == 0 {
		return Unseen
	}
	if unguarded, ok := bytes.CutPrefix(cell.Text, []byte("'")); ok && IsFormula(string(unguarded)) {
		return c.Find(Cell{Kind: Text, Text: unguarded})
	}
	if i, ok := c.bySpelling[norm.NFC.String(string(cell.Text))]; ok {
		return i
	}
	if i, ok := c.byLetters[lower(string(cell.Text))]; ok {
		return i
	}
	return Unseen
}

// Value is Find for a feature, which may also be missing: NaN. A word such as NA is missing unless it is a category.
func (c *Categories) Value(cell Cell) float64 {
	if cell.Kind == Missing && IsBlank(cell.Text) {
		return math.NaN()
	}
	i := c.Find(cell)
	if i == Unseen && (cell.Kind == Missing || c.anyCase && len(c.bySpelling) > 0 && IsMissingNumber(cell.Text) && !IsBlank(cell.Text)) {
		return math.NaN()
	}
	return float64(i)
}
