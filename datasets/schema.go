package datasets

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Schema is preprocessing fitted to training rows. A column of numbers is one
// input, and a text column is one input per category, 1 for the cell's own:
//
//	input = (value - Shift[i]) / Scale[i]
//
// A missing value is Fill[i]; a category not in Columns is 0 on all its inputs.
type Schema struct {
	Columns []Column `json:"columns"`
	Label   string   `json:"label,omitempty"`
	Classes []string `json:"classes,omitempty"`
	Layout  Layout   `json:"layout"`

	Fill  []float32 `json:"fill"`
	Shift []float32 `json:"shift"`
	Scale []float32 `json:"scale"`
}

// Width returns the number of inputs.
func (s *Schema) Width() int {
	width := 0
	for _, c := range s.Columns {
		width += c.width()
	}
	return width
}

func (c Column) width() int { return max(len(c.Categories), 1) }

// Inputs names the inputs; those of a text column are column=category.
func (s *Schema) Inputs() []string {
	var names []string
	for _, c := range s.Columns {
		if len(c.Categories) == 0 {
			names = append(names, c.Name)
		}
		for _, category := range c.Categories {
			names = append(names, c.Name+"="+category)
		}
	}
	return names
}

// Validate checks a Schema that did not come from [Fit], such as one from a file.
func (s *Schema) Validate() error {
	if len(s.Columns) == 0 {
		return errors.New("the preprocessing has no columns")
	}
	width := s.Width()
	if len(s.Fill) != width || len(s.Shift) != width || len(s.Scale) != width {
		return fmt.Errorf("the preprocessing has %d inputs but %d fills, %d shifts and %d scales",
			width, len(s.Fill), len(s.Shift), len(s.Scale))
	}
	for i, scale := range s.Scale {
		if !(scale > 0 && finite(scale) && finite(s.Shift[i]) && finite(s.Fill[i])) {
			return fmt.Errorf("input %d of the preprocessing needs a finite fill and shift and a positive scale", i+1)
		}
	}
	lists := [][]string{columnNames(s.Columns), s.Classes, s.Layout.Fields}
	for _, c := range s.Columns {
		lists = append(lists, c.Categories)
	}
	for _, names := range lists {
		index := indexOf(names)
		for i, name := range names {
			if index[name] != i {
				return fmt.Errorf("the preprocessing lists %q twice", name)
			}
		}
	}
	return nil
}

// Labels returns each row's index in s.Classes, matched by name, or -1 for a
// label not seen in training.
func (s *Schema) Labels(d *Dataset) ([]int32, error) {
	if d.Labels == nil {
		if s.Label == "" {
			return nil, fmt.Errorf("%s has no labels; name the class column with --label", d.Source)
		}
		return nil, fmt.Errorf("%s has no labels; add the column %q, or name the class column with --label", d.Source, s.Label)
	}
	if slices.Equal(d.Classes, s.Classes) {
		return d.Labels, nil
	}
	return gather(translation(d.Classes, s.Classes), d.Labels), nil
}

// translation returns the index in to of each name in from, or -1.
func translation(from, to []string) []int32 {
	index, found := indexOf(to), make([]int32, len(from))
	for i, name := range from {
		found[i] = -1
		if j, ok := index[name]; ok {
			found[i] = int32(j)
		}
	}
	return found
}

func indexOf(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
	}
	return index
}

func columnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

func finite(x float32) bool  { return x >= -math.MaxFloat32 && x <= math.MaxFloat32 }
func whole(x float32) bool   { return float64(x) == math.Trunc(float64(x)) }
func missing(x float32) bool { return x != x }
