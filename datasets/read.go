package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/orient/orient/datasets/internal/table"
	"github.com/orient/orient/internal/memory"
)

// reading turns the records of a table into a Dataset, in one pass.
type reading struct {
	*table.Table
	d    *Dataset
	opts Options
	like *Schema // nil unless the rows are for a fitted model

	names    []string // of the file's columns
	features []*field
	label    *field // nil if there is none

	unlabelled, firstUnlabelled int // rows with no label, and the line of the first
}

// read reads a file, with the columns and classes of like unless that is nil.
func read(ctx context.Context, source string, opts Options, like *Schema) (*Dataset, error) {
	in := opts.Stdin
	if source != "-" {
		f, err := os.Open(source)
		if err != nil {
			return nil, explainOpen(source, err)
		}
		defer func() { _ = f.Close() }()
		in = f
	} else if source = "standard input"; in == nil {
		in = os.Stdin
	}
	if like != nil {
		opts.Missing = slices.Concat(like.Layout.Missing, opts.Missing)
	}
	t, err := table.Open(ctx, in, opts.forTable(like))
	if err != nil {
		return nil, explainOpen(source, err)
	}
	defer t.Close()
	r := &reading{Table: t, d: &Dataset{Source: source, holdsTest: t.HasTest}, opts: opts, like: like}
	if err := r.run(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return r.d, nil
}

func explainOpen(source string, err error) error {
	if info, statErr := os.Stat(source); statErr == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file in it", source)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; data is a file, - for standard input, or a spec that starts with cubes: or sparse", err)
	}
	return fmt.Errorf("%s: %w", source, err)
}

func (r *reading) run(ctx context.Context) error {
	if len(r.Sample) == 0 {
		return errors.New("there are no rows of data")
	}
	r.nameColumns()
	assign := r.assignRoles
	if r.like != nil {
		assign = r.matchModel
	}
	if err := assign(); err != nil {
		return err
	}
	for _, f := range append(slices.Clone(r.features), r.label) {
		if f != nil && r.kind(f.position) == table.Unreadable {
			return fmt.Errorf("column %s holds neither numbers nor text; drop it with --ignore", table.Quote(f.name))
		}
	}
	if err := r.readRows(ctx); err != nil {
		return err
	}
	if err := r.finishColumns(); err != nil {
		return err
	}
	r.addNotes()
	return nil
}

func (r *reading) readRows(ctx context.Context) error {
	d, cols := r.d, len(r.features)
	// Room for the expected rows spares a copy, and costs nothing while it is untouched.
	expected := int(min(1.1*float64(max(r.Rows, 0)), memory.Limit()/2/4/float64(cols+1)))
	values, labels := store[float32]{width: cols, first: expected}, store[int32]{width: 1, first: expected}
	for seen := 0; ; seen++ {
		if seen%256 == 0 {
			if err := r.checkRoom(ctx, d.X.Rows); err != nil {
				return err
			}
		}
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if r.label != nil {
			class, err := r.class(record)
			if err != nil {
				return err
			} else if class < 0 {
				continue
			}
			labels.add()[0] = class
		}
		row := values.add()
		for j, f := range r.features {
			if row[j], err = r.value(f, record.Cells[f.position], record.Line); err != nil {
				return err
			}
		}
		d.lines.add(d.X.Rows, record.Line)
		d.X.Rows++
	}
	if d.X.Rows == 0 {
		return fmt.Errorf("the class column %s is empty; name another with --label, or pass --label none", table.Quote(r.label.name))
	}
	d.X.Cols, d.X.Data, d.Labels = cols, values.join(), labels.join()
	return nil
}

// checkRoom refuses to go on if joining the rows read so far would not fit in memory.
func (r *reading) checkRoom(ctx context.Context, rows int) error {
	if rows > maxRows-256 {
		return fmt.Errorf("there are over %d rows, which is the limit", maxRows-256)
	}
	need := 4 * float64(rows) * float64(len(r.features)+1)
	if r.Rows < rows {
		need *= 2
	} else if r.Unit == "row" { // such formats state their rows exactly
		need = 4 * float64(r.Rows) * float64(len(r.features)+1)
	}
	if need > memory.Limit() {
		return memory.Check(need, fmt.Sprintf("reading %d rows", max(rows, r.Rows)), "use fewer rows, or drop columns with --ignore")
	}
	return ctx.Err()
}

func (r *reading) kind(position int) table.Kind {
	if r.Kinds == nil {
		return table.Undeclared
	}
	return r.Kinds[position]
}

// store collects rows in blocks, so that growing leaves no garbage and the peak is at most twice the result.
type store[T any] struct {
	width, first int // the cells of a row, and the rows of the first block
	blocks       [][]T
}

// add returns room for one more row.
func (s *store[T]) add() []T {
	n := len(s.blocks)
	if n == 0 || len(s.blocks[n-1])+s.width > cap(s.blocks[n-1]) {
		s.blocks, s.first = append(s.blocks, make([]T, 0, s.width*max(s.first, 1+(1<<16)/s.width))), 0
		n++
	}
	used := len(s.blocks[n-1])
	s.blocks[n-1] = s.blocks[n-1][:used+s.width]
	return s.blocks[n-1][used:]
}

func (s *store[T]) join() []T {
	if len(s.blocks) == 1 && cap(s.blocks[0]) < 2*len(s.blocks[0]) {
		return slices.Clip(s.blocks[0])
	}
	return slices.Concat(s.blocks...)
}
