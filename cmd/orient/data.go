package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
)

// dataFlags are the flags of every command that takes DATA.
type dataFlags struct{ datasets.Options }

func (f *dataFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Label, "label", "", "the class `COLUMN`: a name, a number from 1, or none (default the last, or the model's)")
	flags.StringSliceVar(&f.Ignore, "ignore", nil, "`COLUMNS` to drop, by name or number")
	flags.StringSliceVar(&f.Text, "text", nil, "`COLUMNS` to read as categories even if they hold numbers")
	flags.StringSliceVar(&f.Missing, "missing", nil, "further `WORDS` that mark a missing value, such as -999")
	flags.StringVar(&f.Format, "format", "", "the data's `FORMAT`: csv, arff, libsvm, xlsx, parquet, npz or npy (default detected)")
	flags.StringVar(&f.Delimiter, "delimiter", "", "the `MARK` between cells: comma, semicolon, tab, space or a character (default detected)")
	flags.StringVar(&f.Decimal, "decimal", "", "the decimal `MARK`: point or comma (default detected)")
	flags.StringVar(&f.Quote, "quote", "", "the `KIND` of quotes round cells: double, single or none (default either)")
	flags.StringVar(&f.Encoding, "encoding", "", "the text's encoding, by a `NAME` such as shift_jis (default UTF-8, UTF-16 or Windows-1252)")
	flags.BoolVar(&f.Header, "header", false, "the first row names the columns (default detected)")
	flags.BoolVar(&f.NoHeader, "no-header", false, "the first row is data")
	flags.IntVar(&f.Skip, "skip", 0, "pass over the first `N` lines of the data")
	flags.StringVar(&f.Sheet, "sheet", "", "the `SHEET` of an xlsx file, by name or number (default the first)")
}

func (f *dataFlags) registerTest(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Test, "test", "", "a `FILE` of test rows")
}

// open reads or generates training data.
func (f *dataFlags) open(ctx context.Context, c *console, source string) (*datasets.Problem, error) {
	if err := f.prepare(c); err != nil {
		return nil, err
	}
	p, err := datasets.Open(ctx, source, f.Options)
	if err != nil {
		return nil, err
	}
	printDataNotes(c, p.Train)
	if p.Test != nil {
		printDataNotes(c, p.Test)
	}
	return p, nil
}

// openFor reads or generates data for a fitted model.
func (f *dataFlags) openFor(ctx context.Context, c *console, schema *datasets.Schema, source string) (*datasets.Dataset, error) {
	if err := f.prepare(c); err != nil {
		return nil, err
	}
	d, err := schema.Open(ctx, source, f.Options)
	if err != nil {
		return nil, err
	}
	printDataNotes(c, d)
	return d, nil
}

// openLike reads training and test files the way a saved model's were read.
func (f *dataFlags) openLike(ctx context.Context, c *console, schema *datasets.Schema, source string) (p *datasets.Problem, err error) {
	if datasets.IsSpec(source) {
		return f.open(ctx, c, source)
	}
	open := func(source string) (*datasets.Dataset, error) {
		d, err := f.openFor(ctx, c, schema, source)
		if err != nil {
			return nil, err
		}
		return d.Labelled(), nil
	}
	p = &datasets.Problem{}
	if p.Train, err = open(source); err == nil && f.Test != "" {
		p.Test, err = open(f.Test)
	}
	return p, err
}

func (f *dataFlags) prepare(c *console) error {
	f.Stdin = c.in
	if err := f.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

func printDataNotes(c *console, d *datasets.Dataset) {
	for _, note := range d.Notes {
		c.notef("%s: %s", d.Source, note)
	}
}
