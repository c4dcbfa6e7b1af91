package datasets

import (
	"fmt"
	"math"
	"slices"
)

// Summary describes the values present in one column.
type Summary struct {
	Missing                   int
	Min, Max, Mean, Deviation float64 // of a column of numbers; all 0 if it has none
	Counts                    []int   // the rows in each category of a text column
}

// Summarise returns a Summary of each column, or an error if d is not a well-formed table of finite values.
func (d *Dataset) Summarise() ([]Summary, error) {
	if err := d.checkShape(); err != nil {
		return nil, err
	}
	if d.X.Rows == 0 {
		return nil, fmt.Errorf("%s has no rows", d.Source)
	}
	sums := make([]Summary, len(d.Columns))
	for j, c := range d.Columns {
		sums[j] = Summary{Min: math.Inf(1), Max: math.Inf(-1), Counts: make([]int, len(c.Categories))}
	}
	// Sums of a Precise column are taken from one of its values, lest they lose the digits that matter.
	exact, origins := d.exactValues(), make([]float64, len(d.Columns))
	for j, values := range exact {
		if i := slices.IndexFunc(values, func(x float64) bool { return !math.IsNaN(x) }); i >= 0 {
			origins[j] = values[i]
		}
	}
	for row := range d.X.Rows {
		for j, x := range d.X.Row(row) {
			switch s, v := &sums[j], refine(x, exact[j], row); {
			case missing(x):
				s.Missing++
			case !holds(&d.Columns[j], x):
				return nil, d.badValue(row, j)
			case len(s.Counts) > 0:
				s.Counts[int(x)]++
			default:
				s.Mean += v - origins[j]
				if v < s.Min {
					s.Min = v
				}
				if v > s.Max {
					s.Max = v
				}
			}
		}
	}
	for j := range sums {
		if s := &sums[j]; s.Min > s.Max {
			s.Min, s.Max = 0, 0
		} else { // the bounds make a constant column's mean exact
			s.Mean = min(max(origins[j]+s.Mean/float64(d.X.Rows-s.Missing), s.Min), s.Max)
		}
	}
	for row := range d.X.Rows {
		for j, x := range d.X.Row(row) {
			if s := &sums[j]; !missing(x) && len(s.Counts) == 0 {
				distance := refine(x, exact[j], row) - s.Mean
				s.Deviation += float64(distance * distance)
			}
		}
	}
	for j := range sums {
		sums[j].Deviation = math.Sqrt(sums[j].Deviation / float64(max(d.X.Rows-sums[j].Missing, 1)))
	}
	return sums, nil
}

func (d *Dataset) checkShape() error {
	if d.X.Cols != len(d.Columns) || len(d.X.Data) != d.X.Rows*d.X.Cols {
		return fmt.Errorf("%s: %d values do not make %d rows of its %d Columns", d.Source, len(d.X.Data), d.X.Rows, len(d.Columns))
	}
	return nil
}

// holds reports whether x is a finite number or, in a text column, the index of a category.
func holds(c *Column, x float32) bool {
	if len(c.Categories) == 0 {
		return finite(x)
	}
	return x >= 0 && x < float32(len(c.Categories))
}

func (d *Dataset) badValue(row, column int) error {
	return fmt.Errorf("%s, line %d: column %q cannot hold %g", d.Source, d.Line(row), d.Columns[column].Name, d.X.Row(row)[column])
}
