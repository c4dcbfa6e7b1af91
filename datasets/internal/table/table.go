package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Limits that turn a runaway file into a quick refusal.
const (
	MaxColumns   = 100_000
	MaxLine      = 16 << 20 // bytes
	MaxExpansion = 200      // how many times its own size a compressed file may hold,
	freeBytes    = 64 << 20 // once past this many bytes
)

var (
	errEmpty   = errors.New("the file is empty")
	errColumns = fmt.Errorf("there are more than %d columns, which is the limit", MaxColumns)
)

// Formats lists the values of Options.Format.
var Formats = []string{"csv", "arff", "libsvm", "xlsx", "parquet", "npz", "npy"}

// Options overrides detection; zero values detect.
type Options struct {
	Format, Encoding, Sheet string
	Delimiter               byte   // a space stands for runs of spaces and tabs
	Quotes                  string // the characters that may quote a cell
	Decimal                 byte
	Header, NoHeader        bool
	Skip                    int      // lines to pass over
	Missing                 []string // the user's words for a missing value
	Named                   []string // columns the user has named, which betray a header
	Model                   *Model   // nil unless the rows are for a fitted model
}

// Model is what a fitted model expects, which settles what a few rows cannot.
type Model struct {
	Features []string
	Fields   []string        // the training file's columns
	Values   map[string]bool // its categories and classes
}

// Kind is the type that a format declares for a column.
type Kind int

// The kinds of column.
const (
	Undeclared Kind = iota
	Number
	Text
	Unreadable // such as a list; its cells are empty
)

// Values of Table.Label other than a column.
const (
	AnyLabel = -2 // the format does not say
	NoLabel  = -1
)

// Record is one row. Its cells are trimmed UTF-8, valid until the next is read.
type Record struct {
	Line  int
	Cells [][]byte
}

func (r Record) quote() string { return Quote(bytes.Join(r.Cells[:extent(r.Cells)], []byte(" "))) }

// Table is an open file.
type Table struct {
	Format   string // one of Formats
	Width    int
	Names    []string // nil if the file has no header
	Numbered bool     // the Names were made from the columns' numbers
	Kinds    []Kind   // nil if the format declares none
	Label    int      // the column that the format sets apart as the class
	Notation Notation
	Unit     string   // what Record.Line counts: "line" or "row"
	Rows     int      // about how many records to expect; 0 if unknown
	HasTest  bool     // the file also holds test rows, which a Model gets
	Sample   []Record // the first records, which Next returns too

	about, notes []string
	next         func() (Record, error)
	finish       func() // adds the notes that are known only at the end
	in           *input
}

// Open detects the format of r and reads as far as its first rows.
func Open(ctx context.Context, r io.Reader, opts Options) (*Table, error) {
	t := &Table{Label: AnyLabel, Unit: "row", in: newInput(ctx, r), finish: func() {}}
	if err := t.open(opts); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) open(opts Options) error {
	if err := t.in.decompress(); err != nil {
		return err
	}
	format := opts.Format
	if format == "" {
		var err error
		if format, err = t.in.binaryFormat(); err != nil {
			return err
		}
	}
	binary := map[string]func(Options) error{"xlsx": t.openXLSX, "parquet": t.openParquet, "npz": t.openNPZ, "npy": t.openNPY}
	if open := binary[format]; open != nil {
		t.Format = format
		return guarded(format, func() error { return open(opts) })
	}
	return t.openText(format, opts)
}

// Next returns the next record, or io.EOF.
func (t *Table) Next() (Record, error) { return t.next() }

// Close releases the temporary files of the Table, but not the reader it was opened on.
func (t *Table) Close() { t.in.close() }

// Describe says how the file was read and what was passed over. Call it once, after the last record.
func (t *Table) Describe() (dialect string, notes []string) {
	t.finish()
	return strings.Join(append(t.about, t.in.compression...), ", "), t.notes
}

func (t *Table) notef(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

// start takes the Sample from next and makes Next replay it.
func (t *Table) start(next func() (Record, error)) (err error) {
	if t.Width > MaxColumns {
		return errColumns
	}
	t.Sample, err = sample(next)
	t.next = replay(t.Sample, next)
	return err
}

// sample copies the first thousand records, or fewer if they are large.
func sample(next func() (Record, error)) (records []Record, err error) {
	const cellOverhead = 24
	for size := 0; len(records) < 1000 && (size < 4<<20 || len(records) < 4); {
		r, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		r.Cells = slices.Clone(r.Cells)
		for i, cell := range r.Cells {
			r.Cells[i] = bytes.Clone(cell)
			size += len(cell) + cellOverhead
		}
		records = append(records, r)
	}
	return records, nil
}

func replay(records []Record, next func() (Record, error)) func() (Record, error) {
	return func() (r Record, err error) {
		if len(records) == 0 {
			return next()
		}
		r, records = records[0], records[1:]
		return r, nil
	}
}

// guarded reports a library's panic on a damaged file as an error.
func guarded(format string, read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(format, fmt.Errorf("%v", cause))
		}
	}()
	return read()
}

func damaged(format string, cause error) error {
	if errors.Is(cause, io.EOF) {
		cause = io.ErrUnexpectedEOF // so that no caller takes it for the end of the rows
	}
	return fmt.Errorf("the %s data is cut short or damaged (%w); export or copy it again", format, cause)
}
