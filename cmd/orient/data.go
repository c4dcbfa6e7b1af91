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
}

func (f *dataFlags) registerTest(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Test, "test", "", "a `FILE` of test rows")
}

// open reads or generates training data.
func (f *dataFlags) open(ctx context.Context, c *console, source string) (*datasets.Problem, error) {
	f.Stdin = c.in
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
	f.Stdin = c.in
	d, err := schema.Open(ctx, source, f.Options)
	if err != nil {
		return nil, err
	}
	printDataNotes(c, d)
	return d, nil
}

func printDataNotes(c *console, d *datasets.Dataset) {
	for _, note := range d.Notes {
		c.notef("%s: %s", d.Source, note)
	}
}
