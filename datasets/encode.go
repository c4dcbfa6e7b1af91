package datasets

import (
	"fmt"
	"math"
	"slices"

	"github.com/orient/orient/internal/memory"
)

// maxInput bounds an input, so that a row far outside the training data
// saturates a layer without overflowing its sums.
const maxInput = 1e32

// Encode returns the network inputs for the rows of d, whose columns are
// matched by name. It returns d.X itself when nothing would change.
func (s *Schema) Encode(d *Dataset) (Matrix, error) {
	if err := d.checkShape(); err != nil {
		return Matrix{}, err
	}
	from := translation(columnNames(s.Columns), columnNames(d.Columns))
	categories := make([][]int32, len(s.Columns))
	for j, c := range s.Columns {
		if from[j] < 0 {
			return Matrix{}, fmt.Errorf("%s has no column %q, which the model needs", d.Source, c.Name)
		}
		given := d.Columns[from[j]].Categories
		if (len(given) == 0) != (len(c.Categories) == 0) {
			return Matrix{}, fmt.Errorf("column %q is text in one of %s and the model, and numbers in the other; read it with Schema.Open", c.Name, d.Source)
		}
		categories[j] = translation(given, c.Categories)
	}
	if s.leavesAlone(d) {
		return d.X, nil
	}
	width := s.Width()
	what := fmt.Sprintf("encoding %d rows of %s as %d inputs", d.X.Rows, d.Source, width)
	if err := memory.Check(4*float64(d.X.Rows)*float64(width+d.X.Cols), what, "drop text columns of many categories with --ignore"); err != nil {
		return Matrix{}, err
	}
	inputs := NewMatrix(d.X.Rows, width)
	for row := range inputs.Rows {
		values, out, i := d.X.Row(row), inputs.Row(row), 0
		for j := range s.Columns {
			x, n := values[from[j]], s.Columns[j].width()
			switch {
			case missing(x):
				copy(out[i:i+n], s.Fill[i:])
			case !d.Columns[from[j]].holds(x):
				return Matrix{}, d.badValue(row, int(from[j]))
			case len(categories[j]) == 0:
				out[i] = x
			case categories[j][int(x)] >= 0:
				out[i+int(categories[j][int(x)])] = 1
			}
			i += n
		}
		for i, x := range out {
			out[i] = bounded((float64(x)-float64(s.Shift[i]))/float64(s.Scale[i]), maxInput)
		}
	}
	return inputs, nil
}

func (s *Schema) leavesAlone(d *Dataset) bool {
	return slices.EqualFunc(s.Columns, d.Columns, func(a, b Column) bool { return a.Name == b.Name && len(a.Categories) == 0 }) &&
		!slices.ContainsFunc(s.Shift, func(x float32) bool { return x != 0 }) &&
		!slices.ContainsFunc(s.Scale, func(x float32) bool { return x != 1 }) &&
		!slices.ContainsFunc(d.X.Data, func(x float32) bool { return !(x >= -maxInput && x <= maxInput) })
}

// Decode returns inputs in the data's units. Text columns stay one-hot.
func (s *Schema) Decode(inputs Matrix) Matrix {
	values := NewMatrix(inputs.Rows, inputs.Cols)
	for row := range inputs.Rows {
		out := values.Row(row)
		for i, x := range inputs.Row(row) {
			out[i] = bounded(float64(x)*float64(s.Scale[i])+float64(s.Shift[i]), math.MaxFloat32)
		}
	}
	return values
}

func bounded(x, limit float64) float32 {
	if math.Abs(x) > limit {
		x = math.Copysign(limit, x)
	}
	return float32(x)
}
