package datasets

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/orient/orient/datasets/internal/table"
	"github.com/orient/orient/internal/preprocess"
)

// warnf adds a note that is also a warning.
func (d *Dataset) warnf(format string, args ...any) {
	d.notef(format, args...)
	d.Warnings = append(d.Warnings, d.Notes[len(d.Notes)-1])
}

// mostWarnings is how many columns get a warning of their own for one cause. The rest share one.
const mostWarnings = 10

// warnUnseen points out the categories and labels that the model has not met.
func (r *reading) warnUnseen() {
	for _, f := range r.features {
		if f.passedOver > 0 {
			r.d.notef("column %s held nothing in training, so its values (%s) are not used",
				table.Quote(f.Name), table.Count(f.passedOver, "row"))
		}
		if v := f.words; v != nil && len(v.names) > v.known {
			r.d.warnf("column %s has values not seen in training in %s, which count as none of its categories: %s (from %s %d)",
				table.Quote(f.Name), table.Count(v.unseenRows(), "row"), table.List(v.unseen()), r.Unit, v.lines[v.known])
		}
	}
	if r.label == nil || r.label.words.known == 0 || len(r.label.words.unseen()) == 0 {
		return
	}
	say, v := r.d.warnf, r.label.words
	if r.opts.LabelsOptional {
		say = r.d.notef
	}
	say("column %s has labels not seen in training in %s, for which the model has no class: %s",
		table.Quote(r.label.Name), table.Count(v.unseenRows(), "row"), table.List(v.unseen()))
}

// warnFar points out the columns of d, which are those of s, that have values far outside their training range.
func (s *Schema) warnFar(d *Dataset) {
	if len(s.Scale) != s.Width() || len(s.Shift) != len(s.Scale) { // built by hand, for reading alone
		return
	}
	encoder, exact := preprocess.NewEncoder(s.stored()), d.exactValues()
	usual, far, first := make([]preprocess.Range, d.X.Cols), make([]int, d.X.Cols), make([]int, d.X.Cols)
	for j := range usual {
		usual[j] = encoder.Usual(j)
	}
	for row := d.X.Rows - 1; row >= 0; row-- {
		for j, stored := range d.X.Row(row) {
			if x := refine(stored, exact[j], row); x < usual[j].Min || x > usual[j].Max {
				far[j], first[j] = far[j]+1, row
			}
		}
	}
	var names []string
	for j, c := range s.Columns {
		if far[j] == 0 {
			continue
		}
		if names = append(names, c.Name); len(names) > mostWarnings {
			continue
		}
		trained := ""
		if c.Range != nil {
			trained = fmt.Sprintf(" (%s to %s)", spell(c, c.Range.Min), spell(c, c.Range.Max))
		}
		example := refine(d.X.Row(first[j])[j], exact[j], first[j])
		d.warnf("column %s is far outside its training range%s in %s, such as %s in row %d; "+
			"check its units, as the answers there are guesses",
			table.Quote(c.Name), trained, table.Count(far[j], "row"), spell(c, example), first[j]+1)
	}
	if len(names) > mostWarnings {
		d.warnf("more columns are far outside their training range: %s", table.List(names[mostWarnings:]))
	}
}

// spell writes a value of a column of numbers or instants so that it reads back the same.
func spell(c Column, x float64) string {
	switch {
	case c.Instants:
		return string(preprocess.Cell{Kind: preprocess.Instant, Number: x}.AppendText(nil))
	case c.Precise:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 32)
}

// checkKnownLabels refuses rows of which none has a label that the model can predict.
func (s *Schema) checkKnownLabels(d *Dataset, labels []int32) error {
	if len(labels) == 0 || len(s.Classes) == 0 || slices.ContainsFunc(labels, func(class int32) bool { return class >= 0 }) {
		return nil
	}
	var given []string
	for class, rows := range d.Counts() {
		if rows > 0 {
			given = append(given, d.Classes[class])
		}
	}
	return fmt.Errorf("no label of %s is a known class: it has %s, and training had %s; spell them alike",
		d.Source, table.List(given), table.List(s.Classes))
}
