package datasets

import (
	"slices"
	"sort"
)

// Matrix is a dense row-major matrix.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return Matrix{rows, cols, make([]float32, rows*cols)} }

// Row returns row i, which shares the matrix's memory.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols] }

// Column describes one feature. A text cell is stored as its index in
// Categories, which is nil for a column of numbers.
type Column struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"`
}

// Layout is how a file arranged its columns, kept so that later files can be read alike.
type Layout struct {
	Header  bool     `json:"header"`            // whether the file named its columns
	Fields  []string `json:"fields,omitempty"`  // every column in file order, label and ignored ones too
	Ignored []string `json:"ignored,omitempty"` // the Fields left out
	Missing []string `json:"missing,omitempty"` // the user's own words for a missing value
}

// Dataset is a table of rows in the data's own units.
type Dataset struct {
	Source  string // the file or spec
	Columns []Column
	X       Matrix // NaN marks a missing value

	Label   string // the name of the class column
	Classes []string
	Labels  []int32 // indices into Classes; nil when unlabelled

	Clusters []int32 // the generating cluster of each row; nil for files
	Whole    *Stream // all the rows, if these are only a sample; see Options.Sample

	Layout Layout
	Notes  []string // what a user should know: the dialect, ID-like columns, tiny classes

	lines     lineIndex
	holdsTest bool // the source has test rows as well
}

// Line returns the line of the source on which a row starts, or the row's
// number from 1 if the source has no lines.
func (d *Dataset) Line(row int) int { return d.lines.at(row) }

// Total returns the number of rows that d holds or, if it is a sample, stands for.
func (d *Dataset) Total() int64 {
	if d.Whole != nil {
		return d.Whole.Rows()
	}
	return int64(d.X.Rows)
}

// Subset returns a copy of the given rows, in that order.
func (d *Dataset) Subset(rows []int32) *Dataset {
	s := *d
	s.Whole = nil
	s.X, s.lines = NewMatrix(len(rows), d.X.Cols), nil
	s.Labels, s.Clusters = gather(d.Labels, rows), gather(d.Clusters, rows)
	for i, row := range rows {
		copy(s.X.Row(i), d.X.Row(int(row)))
		s.lines.add(i, d.Line(int(row)))
	}
	return &s
}

// Labelled returns the rows whose label is not missing; that is d itself if none is.
func (d *Dataset) Labelled() *Dataset {
	blank := int32(slices.Index(d.Classes, ""))
	if blank < 0 {
		return d
	}
	var rows []int32
	for row, label := range d.Labels {
		if label != blank {
			rows = append(rows, int32(row))
		}
	}
	s := d.Subset(rows)
	s.Classes = slices.Delete(slices.Clone(d.Classes), int(blank), int(blank)+1)
	for row, label := range s.Labels {
		if label > blank {
			s.Labels[row]--
		}
	}
	return s
}

// Counts returns the number of rows in each class.
func (d *Dataset) Counts() []int {
	counts := make([]int, len(d.Classes))
	for _, label := range d.Labels {
		counts[label]++
	}
	return counts
}

func gather[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// lineIndex maps rows to lines, as runs of rows that are evenly spaced in the file.
type lineIndex []lineRun

type lineRun struct{ row, line, step int32 }

func (r lineRun) at(row int) int { return int(r.line) + (row-int(r.row))*int(r.step) }

// add records the line of the next row.
func (x *lineIndex) add(row, line int) {
	if n := len(*x); n > 0 {
		last := &(*x)[n-1]
		if row == int(last.row)+1 {
			last.step = int32(line) - last.line
		}
		if last.at(row) == line {
			return
		}
	}
	*x = append(*x, lineRun{row: int32(row), line: int32(line)})
}

func (x lineIndex) at(row int) int {
	i := sort.Search(len(x), func(i int) bool { return int(x[i].row) > row })
	if i == 0 {
		return row + 1
	}
	return x[i-1].at(row)
}
