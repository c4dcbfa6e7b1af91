package datasets

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/orient/orient/datasets/internal/table"
)

// This file holds what keeps the column rules of format 1 within reach. Under them no column is left out or
// marks its missing values, all numbers are float32, and a date is text or the number that its file stores.

// rules returns how a file is read, for a model if like is not nil.
// A model keeps its own columns, but only a checkpoint needs a file to be cut into the very same cells.
func (o Options) rules(like *Schema) table.Rules {
	if like != nil {
		return table.Rules{Untyped: !like.Layout.Typed, Unmended: o.Format1}
	}
	return table.Rules{Untyped: o.Format1 || o.untyped, Unmended: o.Format1}
}

// WithInputs returns d for a network of so many inputs. That is d itself unless the network has
// none for the marks of missing values, as in format 1. The result then shares d's rows, and has no marks.
func (d *Dataset) WithInputs(inputs int) *Dataset {
	s := Schema{Columns: d.Columns}
	if inputs != s.Features() || inputs == s.Width() {
		return d
	}
	unmarked := *d
	unmarked.Columns, unmarked.Notes = slices.Clone(d.Columns), slices.Clip(d.Notes)
	for j := range unmarked.Columns {
		unmarked.Columns[j].MarksMissing = false
	}
	unmarked.notef("`arch` has %d inputs, so missing values are imputed but not marked, as in format 1; "+
		"with %d, each column that has some gets an input that says so", inputs, s.Width())
	return &unmarked
}

// readTraining reads a training file, by the rules of format 1 if only they give opts.Inputs inputs.
func readTraining(ctx context.Context, source string, opts Options) (*Dataset, error) {
	if opts.Inputs == 0 || opts.Format1 {
		return read(ctx, source, opts, nil)
	}
	in, err := openTwice(source, opts.Stdin)
	if err != nil {
		return nil, explainOpen(source, err)
	}
	defer in.close()
	opts.opened = in.first
	d, err := read(ctx, source, opts, nil)
	if err != nil {
		return nil, err
	}
	if d = d.WithInputs(opts.Inputs); d.Inputs() == opts.Inputs {
		return d, nil
	}
	opts.opened, opts.untyped = in.second(), true
	old, err := read(ctx, source, opts, nil)
	if err != nil || old.Inputs() != opts.Inputs {
		return d, ctx.Err() // the caller will say that the network does not fit
	}
	old.notef("`arch` has %d inputs, which fits only the columns of format 1, so those are used: an index or ID "+
		"is a feature, and dates and gaps are not known as such; today's columns make %d", opts.Inputs, d.Inputs())
	return old, nil
}

// twice is a source that may be read a second time. One that cannot be rewound is copied as it is first read.
type twice struct {
	first  io.Reader // nil if the source can simply be opened again
	second func() io.Reader
	close  func()
}

func openTwice(source string, stdin io.Reader) (twice, error) {
	t := twice{second: func() io.Reader { return nil }, close: func() {}}
	info, err := os.Stat(source)
	if source != "-" && (err != nil || info.IsDir() || info.Mode().IsRegular()) {
		return t, nil
	}
	in, closeSource, err := openSource(source, stdin)
	if err != nil {
		return t, err
	}
	// Without room for a copy there is no second reading, but the first goes on.
	kept, copyErr := os.CreateTemp("", "orient-data-")
	if copyErr == nil {
		_ = os.Remove(kept.Name())
	}
	t.first = io.TeeReader(in, writerFunc(func(p []byte) (int, error) {
		if copyErr == nil {
			_, copyErr = kept.Write(p)
		}
		return len(p), nil
	}))
	t.second = func() io.Reader {
		if copyErr != nil {
			return io.MultiReader()
		}
		return io.NewSectionReader(kept, 0, 1<<62)
	}
	t.close = func() {
		closeSource()
		if kept != nil {
			_, _ = kept.Close(), os.Remove(kept.Name())
		}
	}
	return t, nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
