package datasets

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
)

// read reads a CSV file of numbers with a header, with the columns and classes of like if it is not nil.
func read(_ context.Context, source string, opts Options, like *Schema) (*Dataset, error) {
	in := opts.Stdin
	if source != "-" {
		f, err := os.Open(source)
		if err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }()
		in = f
	} else if in == nil {
		in = os.Stdin
	}
	records, err := csv.NewReader(in).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if len(records) < 2 {
		return nil, fmt.Errorf("%s has no rows", source)
	}
	header, records := records[0], records[1:]
	find := func(name string) int {
		if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(header) {
			return n - 1
		}
		return slices.Index(header, name)
	}
	d := &Dataset{Source: source, Layout: Layout{Header: true, Fields: header}}
	d.lines.add(0, 2)
	label := len(header) - 1
	if like != nil {
		label, d.Columns, d.Classes = find(like.Label), like.Columns, slices.Clone(like.Classes)
	}
	if opts.Label != "" {
		if label = find(opts.Label); label < 0 && opts.Label != "none" {
			return nil, fmt.Errorf("%s has no column %q for --label", source, opts.Label)
		}
	}
	for j, name := range header {
		if slices.ContainsFunc(opts.Ignore, func(s string) bool { return find(s) == j }) {
			d.Layout.Ignored = append(d.Layout.Ignored, name)
		} else if like == nil && j != label {
			d.Columns = append(d.Columns, Column{Name: name})
		}
	}
	d.X = NewMatrix(len(records), len(d.Columns))
	for i, c := range d.Columns {
		j := slices.Index(header, c.Name)
		if j < 0 {
			return nil, fmt.Errorf("%s has no column %q, which the model needs", source, c.Name)
		}
		for row, record := range records {
			x, err := strconv.ParseFloat(record[j], 32)
			if record[j] == "" {
				x = math.NaN()
			} else if err != nil {
				return nil, fmt.Errorf("%s, line %d: %q in column %q is not a number", source, row+2, record[j], c.Name)
			}
			d.X.Row(row)[i] = float32(x)
		}
	}
	if label < 0 {
		d.Classes = nil
		return d, nil
	}
	d.Label = header[label]
	for _, record := range records {
		if !slices.Contains(d.Classes, record[label]) {
			d.Classes = append(d.Classes, record[label])
		}
	}
	if like == nil {
		slices.Sort(d.Classes)
	}
	for _, record := range records {
		d.Labels = append(d.Labels, int32(slices.Index(d.Classes, record[label])))
	}
	return d, nil
}
