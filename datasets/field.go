package datasets

import (
	"fmt"
	"math"

	"github.com/orient/orient/datasets/internal/table"
)

// field reads one column of a file.
type field struct {
	position int
	name     string
	kind     table.Kind  // Undeclared until the column shows a value
	words    *vocabulary // of a text column or the class
	declared bool        // the user or the format says it is text
	missing  int
}

func (r *reading) userMissing(cell []byte) bool {
	for _, word := range r.opts.Missing {
		if word == string(cell) {
			return true
		}
	}
	return false
}

// value returns a cell as it is stored: a number, the index of a category, or NaN.
func (r *reading) value(f *field, cell []byte, line int) (float32, error) {
	absent := r.userMissing(cell)
	if !absent && f.kind != table.Text {
		x, ok := r.Notation.Parse(cell)
		switch {
		case ok && finite(x):
			f.kind = table.Number
			return x, nil
		case ok:
			return 0, fmt.Errorf("%s %d, column %s: %s is infinite or beyond 3.4e38; mend it, or pass --missing=%s to have it imputed",
				r.Unit, line, table.Quote(f.name), table.Quote(cell), table.Quote(cell))
		case table.IsMissingNumber(cell):
			absent = true
		case f.kind == table.Number:
			return 0, r.stray(f, cell, line)
		default:
			f.kind = table.Text
		}
	}
	if absent || table.IsMissingText(cell) && !f.words.has(cell) && !r.declaredValue(f, cell) {
		f.missing++
		return float32(math.NaN()), nil
	}
	index := f.words.add(cell, line)
	if len(f.words.names)-f.words.known > maxCategories {
		return 0, fmt.Errorf("%s %d: text column %s has over %d different values, which is the limit; drop it with --ignore",
			r.Unit, line, table.Quote(f.name), maxCategories)
	}
	return float32(index), nil
}

// declaredValue reports whether a word like NA is a category, as it is where the format has its own mark for missing.
func (r *reading) declaredValue(f *field, cell []byte) bool {
	return r.like == nil && r.kind(f.position) == table.Text && !isBlankCell(cell)
}

func isBlankCell(cell []byte) bool { return len(cell) == 0 || string(cell) == "?" }

func (r *reading) stray(f *field, cell []byte, line int) error {
	remedy := fmt.Sprintf("pass --missing=%s to have it imputed", table.Quote(cell))
	if table.IsNumberSomewhere(cell) && r.Format == "csv" {
		remedy = "write all numbers with one decimal mark and pass it to --decimal"
	} else if r.like == nil {
		remedy += fmt.Sprintf(" or --text %s to read the column as categories", table.Quote(f.name))
	}
	return fmt.Errorf("%s %d, column %s: %s is not a number; mend it, or %s", r.Unit, line, table.Quote(f.name), table.Quote(cell), remedy)
}

// class returns the index of a record's class, or -1 for a training row that has none.
func (r *reading) class(record table.Record) (int32, error) {
	f, cell := r.label, record.Cells[r.label.position]
	if isBlankCell(cell) || r.userMissing(cell) || f.kind == table.Number && table.IsMissingNumber(cell) && !f.words.has(cell) {
		if r.unlabelled++; r.unlabelled == 1 {
			r.firstUnlabelled = record.Line
		}
		if cell = nil; r.like == nil && !r.opts.LabelsOptional {
			return -1, nil
		}
	}
	class := f.words.add(cell, record.Line)
	if len(f.words.names) > maxClasses {
		return 0, fmt.Errorf("the class column %s has over %d different values, which is the limit; name another with --label", table.Quote(f.name), maxClasses)
	}
	return class, nil
}

// finishColumns checks the text columns now that all rows are known, and puts new vocabularies in order.
func (r *reading) finishColumns() error {
	d := r.d
	for j, f := range r.features {
		column := Column{Name: f.name}
		if f.kind == table.Text {
			if r.like == nil {
				if err := r.checkText(f); err != nil {
					return err
				}
				moved := f.words.sort()
				for i := j; i < len(d.X.Data); i += d.X.Cols {
					if x := d.X.Data[i]; !missing(x) {
						d.X.Data[i] = float32(moved[int(x)])
					}
				}
			}
			column.Categories = f.words.names
		}
		d.Columns = append(d.Columns, column)
	}
	partly := r.opts.LabelsOptional && r.unlabelled > 0
	if partly {
		r.notef("the labels are not used, for want of one in %s, the first on %s %d", table.Count(r.unlabelled, "row"), r.Unit, r.firstUnlabelled)
		if r.like == nil {
			d.Layout.Ignored = append(d.Layout.Ignored, r.label.name)
		}
	}
	if r.label == nil || partly || r.like != nil && r.unlabelled == d.X.Rows {
		r.label, r.unlabelled, d.Labels = nil, 0, nil
		return nil
	}
	if r.label.words.known == 0 {
		moved := r.label.words.sort()
		for row, class := range d.Labels {
			d.Labels[row] = moved[class]
		}
	}
	d.Label, d.Classes = r.label.name, r.label.words.names
	return nil
}
