package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/orient/orient/internal/preprocess"
)

// The size of a spreadsheet's grid.
const (
	sheetRows    = 1 << 20
	sheetColumns = 1 << 14
)

// sheet streams the rows of one sheet of a workbook.
type sheet struct {
	*workbook
	xml    *xml.Decoder
	stored bool // dates and booleans are left as the numbers that store them

	line     int  // of the last row returned
	nextLine int  // of the row whose start has been read; rows without cells are often left out
	ended    bool // there are no more rows

	merges []merge // those not yet passed, by their top row
	cells  [][]byte
	text   []byte // the room for the cells
}

// merge is a range of cells that show one value. Rows count from 1 and columns from 0, and both ends are included.
type merge struct {
	top, left, bottom, right int
	value                    []byte
}

// next returns the following row of the grid, which may have no cells, or io.EOF.
func (s *sheet) next() (Record, error) {
	if s.nextLine <= s.line {
		if err := s.findRow(); err != nil {
			return Record{}, err
		}
	}
	s.line++
	s.cells, s.text = s.cells[:0], s.text[:0]
	if s.line == s.nextLine {
		if err := s.readCells(); err != nil {
			return Record{}, damaged("xlsx", err)
		}
	}
	spans := s.fillMerges()
	return Record{Line: s.line, Cells: s.cells, spans: spans}, nil
}

// findRow reads as far as the start of a row.
func (s *sheet) findRow() error {
	for !s.ended {
		token, err := s.xml.RawToken()
		if err != nil {
			return damaged("xlsx", err)
		}
		switch token := token.(type) {
		case xml.EndElement:
			s.ended = slices.Contains([]string{"sheetData", "worksheet", "chartsheet", "dialogsheet"}, token.Name.Local)
		case xml.StartElement:
			if token.Name.Local != "row" {
				continue
			}
			s.nextLine, _ = strconv.Atoi(cmp.Or(attribute(token, "r"), strconv.Itoa(s.line+1)))
			if s.nextLine <= s.line || s.nextLine > sheetRows {
				return damaged("xlsx", fmt.Errorf("row %d follows row %d", s.nextLine, s.line))
			}
			return nil
		}
	}
	return io.EOF
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// readCells reads the rest of a row.
func (s *sheet) readCells() error {
	for column := 0; ; {
		token, err := s.xml.RawToken()
		if err != nil {
			return err
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "row" {
			return nil
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "c" {
			continue
		}
		if reference := attribute(start, "r"); reference != "" {
			column = columnNumber(reference)
		}
		if column < 0 || column >= sheetColumns {
			return fmt.Errorf("row %d has a cell outside the sheet", s.line)
		}
		cell, err := s.readCell(start)
		if err != nil {
			return err
		}
		s.put(column, trim(cell))
		column++
	}
}

func (s *sheet) put(column int, cell []byte) {
	if len(cell) == 0 {
		return
	}
	for len(s.cells) <= column {
		s.cells = append(s.cells, nil)
	}
	s.cells[column] = cell
}

// columnNumber returns the column of a reference such as AB12, from 0.
func columnNumber(reference string) int {
	number := 0
	for i := 0; i < min(len(reference), 4) && (reference[i]|0x20)-'a' < 26; i++ {
		number = 26*number + int((reference[i]|0x20)-'a') + 1
	}
	return number - 1
}

// readCell returns a cell's stored value, whatever rounding or separators it shows.
func (s *sheet) readCell(start xml.StartElement) (_ []byte, err error) {
	from := len(s.text)
	if s.text, err = appendContent(s.text, s.xml, "c"); err != nil || len(s.text) == from {
		return nil, err
	}
	content := s.text[from:]
	style, _ := strconv.Atoi(cmp.Or(attribute(start, "s"), "0"))
	switch kind := attribute(start, "t"); {
	case kind == "s":
		i, err := strconv.Atoi(string(trim(content)))
		if err != nil || i < 0 || i >= len(s.strings) {
			return nil, fmt.Errorf("row %d refers to a text that the file lacks", s.line)
		}
		s.text = append(s.text[:from], s.strings[i]...)
	case s.stored:
	case kind == "b":
		s.text = appendBool(s.text[:from], string(content) == "1" || string(content) == "true")
	case (kind == "" || kind == "n") && style >= 0 && style < len(s.displays) && s.displays[style] != asNumber:
		if instant, ok := s.instant(content, s.displays[style]); ok {
			s.text = instant.AppendText(s.text[:from])
		}
	}
	return s.text[from:], nil
}

// instant converts a count of days, in which the fraction is the time of day, to the millisecond.
func (s *sheet) instant(serial []byte, shown display) (preprocess.Cell, bool) {
	const (
		from1900, from1904 = 25569, 24107 // the serial numbers of 1 January 1970
		year10000          = 2958466
	)
	days, ok := preprocess.Notation{}.Precise(serial)
	if !ok || days < 0 && shown != asDuration || math.Abs(days) >= year10000-(from1900-from1904) {
		return preprocess.Cell{}, false
	}
	switch {
	case days < 1, shown == asDuration: // a time of day alone, or a length of time
	case s.from1904:
		days -= from1904
	case days < 60: // spreadsheets count a 29 February 1900, which never was
		days -= from1900 - 1
	default:
		days -= from1900
	}
	return preprocess.Cell{Kind: preprocess.Instant, Number: math.Round(days*24*60*60*1000) / 1000}, true
}

var mergeTag = regexp.MustCompile(`^(?:\w+:)?mergeCell\s[^>]*ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)["']`)

// findMerges returns a sheet's merged ranges. They follow its rows, so it is searched for them beforehand,
// tag by tag, which takes a small part of the time that decoding does.
func findMerges(part *bufio.Reader) (merges []merge, err error) {
	for err == nil || errors.Is(err, bufio.ErrBufferFull) {
		var tag []byte
		tag, err = part.ReadSlice('<')
		if !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}
		if match := mergeTag.FindSubmatch(tag); match != nil {
			m := merge{left: columnNumber(string(match[1])), right: min(columnNumber(string(match[3])), sheetColumns-1)}
			m.top, _ = strconv.Atoi(string(match[2]))
			m.bottom, _ = strconv.Atoi(string(match[4]))
			merges = append(merges, m)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.SortFunc(merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	return merges, nil
}

// fillMerges gives every cell of a merged range the value of its first, and reports whether any spans columns.
func (s *sheet) fillMerges() (spans bool) {
	begun := 0
	for begun < len(s.merges) && s.merges[begun].top <= s.line {
		begun++
	}
	isTitle := s.holdsOneText()
	passed := 0
	for i := range s.merges[:begun] {
		m := &s.merges[i]
		spansTitle := isTitle && m.right > m.left
		if m.top == s.line && m.left < len(s.cells) && !spansTitle {
			m.value = bytes.Clone(s.cells[m.left])
		}
		for column := m.left; column <= m.right && len(m.value) > 0; column++ {
			s.put(column, m.value)
			spans = spans || column > m.left
		}
		if m.bottom <= s.line {
			*m, s.merges[passed] = s.merges[passed], *m
			passed++
		}
	}
	s.merges = s.merges[passed:]
	return spans
}

// holdsOneText reports whether the row is a lone piece of text, as a title that is centred over the table is.
func (s *sheet) holdsOneText() bool {
	last := len(s.cells) - 1
	return last >= 0 && isBlank(s.cells[:last]) && !isNumber(s.cells[last], preprocess.Notation{})
}
