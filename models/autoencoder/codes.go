package autoencoder

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
)

// CodeNames names the columns of a table of codes: code1, code2 and so on.
func (m *Model) CodeNames() []string {
	names := make([]string, m.CodeWidth())
	for j := range names {
		names[j] = fmt.Sprint("code", j+1)
	}
	return names
}

// ReadCodes reads a table of codes, in any format and with no class column. If
// its columns have the CodeNames, they may come in any order.
func (m *Model) ReadCodes(ctx context.Context, source string, opts datasets.Options) (*datasets.Dataset, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if opts.Label == "" {
		opts.Label = "none"
	}
	p, err := datasets.Open(ctx, source, opts)
	if err != nil {
		return nil, err
	}
	d, names := p.Train, m.CodeNames()
	if d.X.Cols != len(names) {
		return nil, fmt.Errorf("%s: %w, or drop columns with `ignore`", d.Source, m.wrongWidth(d.X.Cols))
	}
	from := make([]int, len(names))
	for j, c := range d.Columns {
		if len(c.Categories) > 0 {
			return nil, fmt.Errorf("%s: column %q holds text, and codes are numbers; "+
				"check its cells, `decimal` and `skip`",
				d.Source, c.Name)
		}
		from[j] = slices.IndexFunc(d.Columns, func(c datasets.Column) bool { return c.Name == names[j] })
	}
	if at := slices.IndexFunc(d.X.Data, func(v float32) bool { return math.IsNaN(float64(v)) }); at >= 0 {
		return nil, fmt.Errorf("%s, line %d: column %q has no value, and a code needs every one", d.Source, d.Line(at/d.X.Cols), d.Columns[at%d.X.Cols].Name)
	}
	if !slices.Contains(from, -1) {
		given := make([]float32, len(names))
		for row := range d.X.Rows {
			copy(given, d.X.Row(row))
			for j := range from {
				d.X.Row(row)[j], d.Columns[j].Name = given[from[j]], names[j]
			}
		}
	}
	return d, nil
}
