package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"
)

func (t *Table) openXLSX(opts Options) error {
	if _, err := t.in.archive(); err != nil {
		return err
	}
	file, err := t.in.seekable()
	if err != nil {
		return err
	}
	book, err := excelize.OpenReader(file)
	if err != nil {
		return damaged("xlsx", err)
	}
	t.in.cleanups = append(t.in.cleanups, func() { _ = book.Close() })
	sheets := book.GetSheetList()
	if opts.Sheet != "" {
		i := slices.Index(sheets, opts.Sheet)
		if n, err := strconv.Atoi(opts.Sheet); i < 0 && err == nil && n <= len(sheets) {
			i = n - 1
		}
		if i < 0 {
			return fmt.Errorf("there is no sheet %q for --sheet; the sheets are %s", opts.Sheet, List(sheets))
		}
		return t.openSheet(book, sheets[i], opts)
	}
	for _, sheet := range sheets {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		err := t.openSheet(book, sheet, opts)
		if errors.Is(err, errEmpty) {
			continue
		}
		if len(sheets) > 1 {
			choice := fmt.Sprintf("read sheet %s of %s; pass --sheet for another", Quote(sheet), List(sheets))
			t.notes = append(t.notes, choice)
			if err != nil {
				return fmt.Errorf("%w (%s)", err, choice)
			}
		}
		return err
	}
	return errEmpty
}

func (t *Table) openSheet(book *excelize.File, sheet string, opts Options) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return damaged("xlsx", err)
	}
	t.in.cleanups = append(t.in.cleanups, func() { _ = rows.Close() })
	t.about = []string{"xlsx"}
	line, width := 0, 0 // a row stops at its last value, so all are padded to the width of the first ones
	pad := func(cells [][]byte) [][]byte { return append(cells, make([][]byte, max(width-len(cells), 0))...) }
	next := func() (r Record, err error) {
		err = guarded("xlsx", func() error {
			for rows.Next() {
				// Raw values are the stored numbers, whatever rounding or separators the cells show.
				values, err := rows.Columns(excelize.Options{RawCellValue: true})
				if err != nil {
					return damaged("xlsx", err)
				}
				line++
				r = Record{Line: line}
				for _, value := range values {
					r.Cells = append(r.Cells, trim([]byte(value)))
				}
				if line > opts.Skip && !isBlank(r.Cells) {
					r.Cells = pad(r.Cells)
					return t.in.ctx.Err()
				}
			}
			return cmp.Or(rows.Error(), io.EOF)
		})
		return r, err
	}
	records, err := sample(next)
	if err != nil {
		return err
	}
	for _, r := range records {
		width = max(width, len(r.Cells))
	}
	for i := range records {
		records[i].Cells = pad(records[i].Cells)
	}
	return t.openGrid(records, next, opts)
}
