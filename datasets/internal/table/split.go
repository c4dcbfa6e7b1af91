package table

import (
	"bytes"
	"errors"
	"io"
	"strings"
)

var (
	errOpenQuote  = errors.New("a quote is never closed; close it or, if quotes are plain text here, pass --quote none")
	errAfterQuote = errors.New(`text follows a closing quote; write a quote inside a cell as "" or, if quotes are plain text here, pass --quote none`)
)

// splitter cuts lines into cells. A double quote at the start of a cell opens
// it, and the cell may span lines. A single quote does so only if another ends
// the cell on the same line, since otherwise it is an apostrophe.
type splitter struct {
	delimiter byte   // a space stands for runs of spaces and tabs
	quotes    string // the characters that may quote a cell
	escapes   bool   // a backslash inside quotes escapes the next character

	text   []byte // the cells of the last record, end to end
	ends   []int
	cells  [][]byte
	quoted []bool

	sawDouble, sawSingle bool // the quotes met so far
}

// split returns the cells of line, taking further lines from more while a quote is open.
func (s *splitter) split(line []byte, more *lines) ([][]byte, error) {
	s.text, s.ends, s.quoted = s.text[:0], s.ends[:0], s.quoted[:0]
	for {
		if line = s.skipSpaces(line); len(line) == 0 && s.delimiter == ' ' {
			break
		}
		if len(s.ends) == MaxColumns {
			return nil, errColumns
		}
		quoted := false
		if len(line) > 0 && (line[0] == '"' || line[0] == '\'') && strings.IndexByte(s.quotes, line[0]) >= 0 {
			start, single := len(s.text), line[0] == '\''
			rest, err := s.unquote(line, more)
			if quoted = err == nil; quoted {
				line, s.sawSingle, s.sawDouble = rest, s.sawSingle || single, s.sawDouble || !single
			} else if !single {
				return nil, err
			} else {
				s.text = s.text[:start]
			}
		}
		if !quoted {
			end := 0
			for end < len(line) && !s.separates(line[end]) {
				end++
			}
			s.text, line = append(s.text, line[:end]...), line[end:]
		}
		s.ends, s.quoted = append(s.ends, len(s.text)), append(s.quoted, quoted)
		if len(line) == 0 {
			break
		}
		line = line[1:]
	}
	s.cells = s.cells[:0]
	start := 0
	for _, end := range s.ends {
		s.cells, start = append(s.cells, trim(s.text[start:end])), end
	}
	return s.cells, nil
}

func (s *splitter) separates(c byte) bool { return c == s.delimiter || c == '\t' && s.delimiter == ' ' }

func (s *splitter) skipSpaces(line []byte) []byte {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' && s.delimiter != '\t') {
		line = line[1:]
	}
	return line
}

// unquote appends the quoted cell that starts line, and returns the rest from its delimiter on.
func (s *splitter) unquote(line []byte, more *lines) ([]byte, error) {
	quote := line[0]
	for i := 1; ; i++ {
		for i >= len(line) {
			if quote == '\'' || more == nil || len(s.text) > MaxLine {
				return nil, errOpenQuote
			}
			var err error
			if line, err = more.next(); errors.Is(err, io.EOF) {
				return nil, errOpenQuote
			} else if err != nil {
				return nil, err
			}
			s.text, i = append(s.text, '\n'), 0
		}
		c := line[i]
		switch last := i+1 == len(line); {
		case c == '\\' && s.escapes && !last:
			i++
			c = line[i]
			if k := strings.IndexByte("ntr", c); k >= 0 {
				c = "\n\t\r"[k]
			}
		case c == quote && !last && line[i+1] == quote:
			i++
		case c == quote:
			rest := line[i+1:]
			if s.delimiter != ' ' {
				rest = s.skipSpaces(rest)
			}
			if len(rest) > 0 && !s.separates(rest[0]) {
				return nil, errAfterQuote
			}
			return rest, nil
		}
		s.text = append(s.text, c)
	}
}

func isBlank(cells [][]byte) bool { return extent(cells) == 0 }

// extent counts the cells up to the last that is not empty.
func extent(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

func isComment(cells [][]byte) bool { return len(cells) > 0 && bytes.HasPrefix(cells[0], []byte("#")) }
