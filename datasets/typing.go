package datasets

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/orient/orient/datasets/internal/table"
)

// fewValues is the most distinct numbers that can pass for categories among words.
const fewValues = 12

// census counts the cells of a column and the distinct ones among them.
type census struct{ numbers, words, distinctNumbers, distinctFractions, distinctWords int }

func (r *reading) census(v *vocabulary) (c census) {
	for i, name := range v.names {
		if x, ok := r.Notation.Parse([]byte(name)); ok {
			c.numbers, c.distinctNumbers = c.numbers+v.counts[i], c.distinctNumbers+1
			if !whole(x) {
				c.distinctFractions++
			}
		} else if !table.IsMissingNumber([]byte(name)) {
			c.words, c.distinctWords = c.words+v.counts[i], c.distinctWords+1
		}
	}
	return c
}

// isText tells categories such as 2, 3, 4, 5more from numbers with stray words among them.
func (c census) isText() bool {
	switch {
	case c.numbers == 0:
		return true
	case c.words <= 1, c.distinctFractions > fewValues && 10*c.numbers > c.words:
		return false
	case c.distinctNumbers <= fewValues:
		return c.words >= c.numbers || c.words >= 5 && 5*c.words >= c.numbers
	}
	return 4*c.distinctWords >= c.distinctNumbers && c.distinctWords > fewValues // codes, some of them all digits
}

// sampled returns the values in a column's first rows.
func (r *reading) sampled(position int) *vocabulary {
	v := newVocabulary(nil)
	for _, record := range r.Sample {
		if cell := record.Cells[position]; !table.IsMissingText(cell) && !r.userMissing(cell) {
			v.add(cell, record.Line)
		}
	}
	return v
}

func (r *reading) newFeature(position int, name string, text bool) *field {
	f := &field{position: position, name: name, kind: r.kind(position)}
	if f.declared = text || f.kind == table.Text; f.declared {
		f.kind = table.Text
	} else if f.kind == table.Undeclared {
		if c := r.census(r.sampled(position)); c.numbers+c.words > 0 && c.isText() {
			f.kind = table.Text
		} else if c.numbers > 0 {
			f.kind = table.Number
		}
	}
	if f.kind != table.Number {
		f.words = newVocabulary(nil)
	}
	return f
}

// newLabel returns the class column. Its kind is Number if words such as NA cannot be classes.
func (r *reading) newLabel(position int, name string, classes []string) *field {
	f := &field{position: position, name: name, kind: table.Text, words: newVocabulary(classes)}
	if c := r.census(r.sampled(position)); classes != nil || c.words == 0 && c.numbers > 0 && r.kind(position) != table.Text {
		f.kind = table.Number
	}
	return f
}

// quantity matches a number with a currency or a unit, or with the other decimal mark.
var quantity = regexp.MustCompile(`^[-+−(]?\p{Sc}?\s*[-+−]?\d[\d.,\s\x{a0}\x{202f}]*([\p{L}\p{Sc}%°/²³)-]{0,6})$`)

// checkText refuses to one-hot encode what are really numbers.
func (r *reading) checkText(f *field) error {
	v := f.words
	if f.declared || len(v.names) == 0 {
		return nil
	}
	if !r.census(v).isText() {
		i := slices.IndexFunc(v.names, func(name string) bool {
			_, number := r.Notation.Parse([]byte(name))
			return !number && !table.IsMissingNumber([]byte(name))
		})
		return r.stray(f, []byte(v.names[max(i, 0)]), v.lines[max(i, 0)])
	}
	units := map[string][]int{} // the values that end in each
	for i, name := range v.names {
		match := quantity.FindStringSubmatch(name)
		if _, number := r.Notation.Parse([]byte(name)); match == nil || number {
			continue
		}
		alike := append(units[match[1]], i)
		if units[match[1]] = alike; len(alike) > fewValues && 4*len(alike) > len(v.names) {
			i, name = alike[0], v.names[alike[0]]
			if table.IsNumberSomewhere([]byte(name)) {
				return r.stray(f, []byte(name), v.lines[i])
			}
			return fmt.Errorf("%s %d: column %s holds values such as %s, which are not plain numbers; rewrite them, drop it with --ignore, or pass --text %[3]s to read it as categories",
				r.Unit, v.lines[i], table.Quote(f.name), table.Quote(name))
		}
	}
	return nil
}
