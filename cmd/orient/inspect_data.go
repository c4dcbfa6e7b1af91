package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// dataReport is what inspect says of data.
type dataReport struct {
	Rows      int            `json:"rows"`
	TestRows  int            `json:"test_rows"`
	Features  int            `json:"features"`
	Label     string         `json:"label,omitempty"`
	Classes   []string       `json:"classes"`
	ClassRows []int          `json:"class_rows"`
	Missing   int            `json:"missing"`
	Columns   []columnReport `json:"columns"`
	Clusters  int            `json:"clusters,omitempty"`
	Planes    int            `json:"planes,omitempty"`
	Margin    float64        `json:"margin,omitempty"`
	Notes     []string       `json:"notes"`
}

type columnReport struct {
	Name       string   `json:"name"`
	Type       string   `json:"type"`
	Missing    int      `json:"missing"`
	Categories []string `json:"categories,omitempty"`
	*numberRange
}

type numberRange struct {
	Min       float32 `json:"min"`
	Max       float32 `json:"max"`
	Mean      float32 `json:"mean"`
	Deviation float32 `json:"deviation"`
}

// inspectData describes a file or a generated problem.
func inspectData(ctx context.Context, c *console, flags *dataFlags, source string) error {
	p, err := flags.open(ctx, c, source)
	if err != nil {
		return err
	}
	d := p.Train
	summaries, err := d.Summarise()
	if err != nil {
		return err
	}
	r := dataReport{
		Rows: d.X.Rows, Features: d.X.Cols, Label: d.Label, ClassRows: d.Counts(),
		Classes: append([]string{}, d.Classes...), Notes: append([]string{}, d.Notes...),
	}
	if p.Test != nil {
		r.TestRows = p.Test.X.Rows
	}
	if g := p.Geometry; g != nil {
		r.Clusters, r.Planes, r.Margin = g.Centres.Rows, g.Normals.Rows, g.Margin
	}
	for j, s := range summaries {
		column := columnReport{Name: d.Columns[j].Name, Type: "text", Missing: s.Missing, Categories: d.Columns[j].Categories}
		if column.Categories == nil {
			column.Type = "number"
			column.numberRange = &numberRange{float32(s.Min), float32(s.Max), float32(s.Mean), float32(s.Deviation)}
		}
		r.Missing += s.Missing
		r.Columns = append(r.Columns, column)
	}
	return c.print(r, r.table)
}

func (r dataReport) table(w io.Writer) {
	const shown = 100 // lines in each list
	fmt.Fprintf(w, "rows\t%d\n", r.Rows)
	if r.TestRows > 0 {
		fmt.Fprintf(w, "test rows\t%d\n", r.TestRows)
	}
	fmt.Fprintf(w, "features\t%d\nclasses\t%d\n", r.Features, len(r.Classes))
	if r.Clusters > 0 {
		fmt.Fprintf(w, "clusters\t%d\n", r.Clusters)
	}
	if r.Planes > 0 {
		fmt.Fprintf(w, "planes\t%d\nmargin\t%.6g\n", r.Planes, r.Margin)
	}
	fmt.Fprintln(w, "\ncolumn\ttype\tmissing\tvalues")
	for _, c := range r.Columns[:min(len(r.Columns), shown)] {
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\n", printableName(c.Name), c.Type, c.Missing, c.values())
	}
	if len(r.Columns) > shown {
		fmt.Fprintf(w, "and %d more; --json lists all\n", len(r.Columns)-shown)
	}
	if len(r.Classes) > 0 {
		fmt.Fprintf(w, "\n%s\trows\n", printableName(r.Label))
	}
	for i, class := range r.Classes[:min(len(r.Classes), shown)] {
		fmt.Fprintf(w, "%s\t%d\n", printableName(class), r.ClassRows[i])
	}
	if len(r.Classes) > shown {
		fmt.Fprintf(w, "and %d more; --json lists all\n", len(r.Classes)-shown)
	}
}

func (c columnReport) values() string {
	if c.numberRange != nil {
		return fmt.Sprintf("%.6g to %.6g, mean %.4g, deviation %.4g", c.Min, c.Max, c.Mean, c.Deviation)
	}
	const shown = 5
	text := printableName(strings.Join(c.Categories[:min(len(c.Categories), shown)], ", "))
	if len(c.Categories) > shown {
		text += fmt.Sprintf(" and %d more", len(c.Categories)-shown)
	}
	return text
}

// printableName quotes a name from a file if it holds tabs or control codes.
func printableName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.Quote(name)
	}
	return name
}
