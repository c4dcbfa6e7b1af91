package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Notation is how a file writes numbers. The zero value has a decimal point and allows no commas.
type Notation struct {
	comma   bool // the decimal mark is a comma
	grouped bool // the other mark may separate thousands
}

var (
	decimalPoint = Notation{grouped: true}
	decimalComma = Notation{comma: true, grouped: true}

	groupedDigits = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(_\d\d)*(_\d{3})+(\.\d*)?$`)
	withPoint     = strings.NewReplacer(" ", "_", "\u00a0", "_", "\u202f", "_", "'", "_", "’", "_", ",", "_", "−", "-")
	withComma     = strings.NewReplacer(" ", "_", "\u00a0", "_", "\u202f", "_", "'", "_", "’", "_", ".", "_", "−", "-", ",", ".")
)

// Parse reads a decimal number. An infinity, or a number too large for float32, is ±Inf; "nan" is not a number.
func (n Notation) Parse(cell []byte) (float32, bool) {
	mark := byte('.')
	if n.comma {
		mark = ','
	}
	if x, ok := parseShort(cell, mark); ok {
		return x, true
	}
	var room [32]byte
	text := room[:0]
	for _, c := range cell {
		if c == mark {
			c = '.'
		} else if c-'0' > 9 && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return n.parseDressed(cell)
		}
		text = append(text, c)
	}
	if len(text) == 0 {
		return 0, false
	}
	x, err := strconv.ParseFloat(string(text), 32)
	return float32(x), err == nil || errors.Is(err, strconv.ErrRange)
}

// parseShort reads the usual number, of at most 15 digits and no exponent. Its
// digits and the power of ten are exact in float64, so their quotient is correctly
// rounded, and rounding again is too unless it lies just midway between two float32s.
func parseShort(cell []byte, mark byte) (float32, bool) {
	digits, value, point, sign := 0, int64(0), -1, 1.0
	for i, c := range cell {
		switch {
		case c-'0' <= 9:
			digits, value = digits+1, 10*value+int64(c-'0')
		case c == mark && point < 0:
			point = digits
		case c == '-' && i == 0:
			sign = -1
		default:
			return 0, false
		}
	}
	if digits == 0 || digits > 15 {
		return 0, false
	}
	x := sign * float64(value)
	if point >= 0 {
		x /= math.Pow10(digits - point)
	}
	const droppedBits = 52 - 23
	return float32(x), math.Float64bits(x)%(1<<droppedBits) != 1<<(droppedBits-1)
}

// parseDressed reads infinities, and numbers with thousands separators or a typographic minus.
func (n Notation) parseDressed(cell []byte) (float32, bool) {
	if word := bytes.TrimLeft(cell, "+-"); bytes.EqualFold(word, []byte("inf")) || bytes.EqualFold(word, []byte("infinity")) {
		if cell[0] == '-' {
			return float32(math.Inf(-1)), true
		}
		return float32(math.Inf(1)), true
	}
	replacer, separator := withPoint, byte(',')
	if n.comma {
		replacer, separator = withComma, '.'
	}
	if cell[len(cell)-1]-'0' > 9 || bytes.IndexByte(cell, '_') >= 0 || !n.grouped && bytes.IndexByte(cell, separator) >= 0 {
		return 0, false
	}
	text := replacer.Replace(string(cell))
	if groupedDigits.MatchString(text) {
		text = strings.ReplaceAll(text, "_", "")
	}
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return 0, false
	}
	x, err := strconv.ParseFloat(text, 32)
	return float32(x), err == nil || errors.Is(err, strconv.ErrRange)
}

func isNumber(cell []byte, n Notation) bool {
	_, ok := n.Parse(cell)
	return ok
}

// IsNumberSomewhere reports whether cell is a number with either decimal mark.
func IsNumberSomewhere(cell []byte) bool {
	return isNumber(cell, decimalPoint) || isNumber(cell, decimalComma)
}

// detectNotation finds the decimal mark from the cells that only one mark can
// explain. It is an error if there are none and the choice matters.
func detectNotation(records []Record, delimiter, decimal byte) (Notation, error) {
	if decimal != 0 {
		return Notation{comma: decimal == ',', grouped: true}, nil
	}
	var points, commas int
	var doubt error
	for _, r := range records {
		for _, cell := range r.Cells {
			x, point := decimalPoint.Parse(cell)
			y, comma := decimalComma.Parse(cell)
			switch {
			case point && !comma:
				points++
			case comma && !point:
				commas++
			case point && x != y && doubt == nil && (delimiter == ';' || bytes.IndexByte(cell, ',') >= 0):
				doubt = fmt.Errorf("line %d: %s could be %g or %g; pass --decimal point or --decimal comma", r.Line, Quote(cell), x, y)
			}
		}
	}
	if points == 0 && commas == 0 {
		return Notation{}, doubt
	}
	// A file that mixes the marks cannot be trusted to mean thousands by either.
	return Notation{comma: commas > points, grouped: points == 0 || commas == 0}, nil
}

func (n Notation) describe() []string {
	if n.comma {
		return []string{"decimal commas"}
	}
	return nil
}

// IsMissingText reports whether a cell of a text column is a usual way to write a missing value.
func IsMissingText(cell []byte) bool {
	switch string(cell) {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "null", "NULL", `\N`:
		return true
	}
	return false
}

// IsMissingNumber is IsMissingText for a column of numbers, where more words can mean nothing else.
func IsMissingNumber(cell []byte) bool {
	if IsMissingText(cell) {
		return true
	}
	for _, word := range [...]string{"na", "n/a", "nan", "-nan", "null", "none"} {
		if len(cell) == len(word) && bytes.EqualFold(cell, []byte(word)) {
			return true
		}
	}
	return false
}
