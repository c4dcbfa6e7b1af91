package table

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
)

var delimiterNames = map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", ' ': "runs of spaces"}

func (t *Table) openDelimited(text *lines, opts Options) error {
	head, err := text.peek()
	if err != nil {
		return err
	}
	s := &splitter{delimiter: opts.Delimiter, quotes: cmp.Or(opts.Quotes, `"'`)}
	if len(head) > 0 {
		// Excel takes a first line "sep=;" as naming the delimiter.
		if named, ok := bytes.CutPrefix(bytes.Trim(head[0], `"`), []byte("sep=")); ok && len(named) == 1 {
			s.delimiter, head, text.skip = cmp.Or(s.delimiter, named[0]), head[1:], text.number+1
		}
	}
	if s.delimiter == 0 {
		s.delimiter = detectDelimiter(head, s.quotes)
	}
	t.about = []string{"text split by " + cmp.Or(delimiterNames[s.delimiter], fmt.Sprintf("%q", s.delimiter))}
	next := func() (Record, error) {
		for {
			line, err := text.next()
			if err != nil {
				return Record{}, err
			}
			r := Record{Line: text.number}
			if r.Cells, err = s.split(line, text); err != nil {
				return r, fmt.Errorf("line %d: %w", r.Line, err)
			}
			if !isBlank(r.Cells) {
				return r, nil
			}
		}
	}
	records, err := sample(next)
	if err != nil {
		return err
	}
	if t.in.file != nil {
		t.Rows = int(float64(t.in.file.Size()) / float64(text.bytes+1) * float64(len(records)))
	}
	notation, doubt := detectNotation(records, s.delimiter, opts.Decimal)
	t.Notation = notation
	if err := cmp.Or(t.openGrid(records, next, opts), doubt); err != nil {
		return err
	}
	finish := t.finish
	t.finish = func() {
		finish()
		t.about = append(t.about, t.Notation.describe()...)
		if s.sawDouble {
			t.about = append(t.about, "double quotes")
		}
		if s.sawSingle {
			t.about = append(t.about, "single quotes")
		}
	}
	return nil
}

// detectDelimiter picks the delimiter that cuts the most lines into the same
// number of cells, and leaves the fewest cells that look uncut.
func detectDelimiter(head [][]byte, quotes string) byte {
	best, bestScore := byte(','), 0.0
	for _, delimiter := range []byte("\t;|, ") {
		widths, clean := trial(head, &splitter{delimiter: delimiter, quotes: quotes})
		width := usualWidth(widths)
		if width < 2 {
			continue
		}
		agree, sinceFirst := 0, 0
		for _, w := range widths {
			if w == width {
				agree++
			}
			if agree > 0 {
				sinceFirst++
			}
		}
		if delimiter == '\t' && agree == sinceFirst && agree > 1 {
			return delimiter // text seldom holds tabs, and runs of spaces would match them too
		}
		if score := float64(agree) / float64(len(widths)) * (clean + 0.1); score > bestScore {
			best, bestScore = delimiter, score
		}
	}
	return best
}

// uncut matches what is left in a cell when the delimiter is wrong. A comma before a space is prose.
var (
	uncut        = regexp.MustCompile(`[\t;|]|,(\S|$)`)
	uncutByComma = regexp.MustCompile(`[\t;|]|\d +-?\d`)
)

// trial returns the width of each record of head, 0 where it cannot be split, and the share of cells that look whole.
func trial(head [][]byte, s *splitter) (widths []int, clean float64) {
	const judged = 64 // cells of each record
	leftover, all := uncut, 0
	if s.delimiter == ',' {
		leftover = uncutByComma
	}
	text := &lines{ahead: head}
	for line, err := text.next(); err == nil; line, err = text.next() {
		cells, err := s.split(line, text)
		if err == nil && isBlank(cells) {
			continue
		}
		widths = append(widths, len(cells))
		for i, cell := range cells[:min(len(cells), judged)] {
			all++
			if s.quoted[i] || isNumber(cell, decimalPoint) || isNumber(cell, decimalComma) || !leftover.Match(cell) {
				clean++
			}
		}
	}
	return widths, clean / float64(max(all, 1))
}

// usualWidth is the commonest width in the later half, which titles do not
// reach. The earlier half settles a tie, less its lone cells, and then the wider wins.
func usualWidth(widths []int) int {
	votes, usual := map[int]int{}, 0
	for i, w := range widths {
		if i >= len(widths)/2 {
			votes[w] += len(widths)
		} else if w > 1 {
			votes[w]++
		}
		if votes[w] > votes[usual] || votes[w] == votes[usual] && w > usual {
			usual = w
		}
	}
	return usual
}
