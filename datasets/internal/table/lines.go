package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

var errLongLine = fmt.Errorf("it is longer than the limit of %d MiB", MaxLine>>20)

// lines reads text as UTF-8 lines, whatever ends them.
type lines struct {
	scanner     *bufio.Scanner
	ahead       [][]byte // lines that were peeked at
	skip        int
	number      int // of the last line returned
	bytes       int // in the lines returned, counting one for each end
	firstLegacy int // the first line that was not UTF-8
}

func newLines(r io.Reader, charset encoding.Encoding, skip int) *lines {
	if charset != nil {
		r = charset.NewDecoder().Reader(r)
	}
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 8<<10), MaxLine+2)
	scanned := 0 // how much of a long line is known to hold no end
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		scanned += lineLength(data[scanned:])
		end := scanned
		if len(data) == 0 || !atEOF && (end == len(data) || end == len(data)-1 && data[end] == '\r') {
			return 0, nil, nil
		}
		scanned = 0
		if bytes.HasPrefix(data[end:], []byte("\r\n")) {
			return end + 2, data[:end], nil
		}
		return min(end+1, len(data)), data[:end], nil
	})
	return &lines{scanner: scanner, skip: skip}
}

// lineLength returns how many bytes come before the first end of a line, which is all of them if there is none.
// It searches a stretch at a time, lest a file with only one kind of end be searched to its last byte for the other.
func lineLength(data []byte) int {
	const stretch = 512
	for start := 0; start < len(data); start += stretch {
		part := data[start:min(start+stretch, len(data))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return start + end
		}
	}
	return len(data)
}

// next returns a line, valid until the following call, or io.EOF.
func (l *lines) next() (line []byte, err error) {
	for err == nil {
		if len(l.ahead) > 0 {
			line, l.ahead = l.ahead[0], l.ahead[1:]
		} else {
			line, err = l.scan()
		}
		l.bytes += len(line) + 1
		if l.number++; l.number > l.skip {
			break
		}
	}
	return line, err
}

func (l *lines) scan() ([]byte, error) {
	if l.scanner == nil {
		return nil, io.EOF
	}
	more := l.scanner.Scan()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: %w", l.number+1, errLongLine)
	case err != nil:
		return nil, err
	case !more:
		return nil, io.EOF
	}
	line := bytes.TrimPrefix(l.scanner.Bytes(), []byte("\ufeff"))
	if utf8.Valid(line) {
		return line, nil
	}
	if l.firstLegacy == 0 && l.number >= l.skip {
		l.firstLegacy = l.number + 1
	}
	return charmap.Windows1252.NewDecoder().Bytes(line)
}

// peek returns the first lines from the first that is not blank, without consuming them.
func (l *lines) peek() ([][]byte, error) {
	var head [][]byte
	for size := 0; len(head) < 400 && (size < 1<<20 || len(head) < 4); {
		line, err := l.next()
		if errors.Is(err, io.EOF) {
			l.number--
			break
		} else if err != nil {
			return nil, err
		}
		if len(head) > 0 || len(trim(line)) > 0 {
			head, size = append(head, bytes.Clone(line)), size+len(line)
		}
	}
	l.ahead, l.number, l.bytes = head, l.number-len(head), 0
	return head, nil
}

// trim drops the spaces round a cell, and the padding that old programs leave.
func trim(cell []byte) []byte {
	if n := len(cell); n == 0 || cell[0]-'!' < 94 && cell[n-1]-'!' < 94 { // printable ASCII at both ends
		return cell
	}
	return bytes.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\x1a' || r == '\u200b' || r == '\ufeff'
	})
}
