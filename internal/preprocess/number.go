package preprocess

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Notation is how a file writes numbers. The zero value has a decimal point and allows no commas.
type Notation struct {
	Comma   bool // the decimal mark is a comma
	Grouped bool // the other mark may separate thousands
}

// Parse reads a decimal number. An infinity, or a number too large for float32, is ±Inf; "nan" is not a number.
func (n Notation) Parse(text []byte) (float32, bool) {
	// Rounding a float64 again is right unless it lies just midway between two float32s.
	const droppedBits = 52 - 23
	x, ok := n.parseShort(text)
	if !ok || math.Float64bits(x)%(1<<droppedBits) == 1<<(droppedBits-1) {
		x, ok = n.parseLong(text, 32)
	}
	return float32(x), ok
}

// Precise is Parse in float64.
func (n Notation) Precise(text []byte) (float64, bool) {
	if x, ok := n.parseShort(text); ok {
		return x, true
	}
	return n.parseLong(text, 64)
}

func (n Notation) mark() byte {
	if n.Comma {
		return ','
	}
	return '.'
}

// parseShort reads the usual number, of at most 15 digits and no exponent. Its
// digits and the power of ten are exact in float64, so their quotient is correctly rounded.
func (n Notation) parseShort(text []byte) (float64, bool) {
	digits, value, point, sign := 0, int64(0), -1, 1.0
	mark := n.mark()
	for i, c := range text {
		switch {
		case isDigit(c):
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
	return x, true
}

// parseLong reads any number, rounded to so many bits.
func (n Notation) parseLong(text []byte, bits int) (float64, bool) {
	var room [32]byte
	plain, mark := room[:0], n.mark()
	for i, c := range text {
		switch {
		case c == mark:
			c = '.'
		case (c == '-' || c == '+') && i > 0 && isDigit(text[i-1]):
			return 0, false // a date or a range, which is common enough to refuse quickly
		case !isDigit(c) && c != '-' && c != '+' && c != 'e' && c != 'E':
			return n.parseFormatted(text, bits)
		}
		plain = append(plain, c)
	}
	if len(plain) == 0 {
		return 0, false
	}
	return parseFloat(string(plain), bits)
}

var (
	// The replacers turn every separator of thousands into _, and the decimal mark into a point.
	separators    = []string{" ", "_", "\u00a0", "_", "\u202f", "_", "'", "_", "’", "_", "−", "-"}
	withPoint     = strings.NewReplacer(append([]string{",", "_"}, separators...)...)
	withComma     = strings.NewReplacer(append([]string{".", "_", ",", "."}, separators...)...)
	groupedDigits = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(_\d\d)*(_\d{3})+(\.\d*)?$`)
)

// parseFormatted reads infinities, and numbers with thousands separators or a typographic minus.
func (n Notation) parseFormatted(text []byte, bits int) (float64, bool) {
	if isWord(bytes.TrimLeft(text, "+-"), "inf", "infinity") {
		if text[0] == '-' {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	}
	replacer, separator := withPoint, byte(',')
	if n.Comma {
		replacer, separator = withComma, '.'
	}
	if !isDigit(text[len(text)-1]) || !n.Grouped && bytes.IndexByte(text, separator) >= 0 {
		return 0, false
	}
	for _, c := range text {
		if c == '_' || c == '/' || c == ':' || isLetter(c) && c != 'e' && c != 'E' {
			return 0, false
		}
	}
	plain := replacer.Replace(string(text))
	if groupedDigits.MatchString(plain) {
		plain = strings.ReplaceAll(plain, "_", "")
	}
	if strings.Trim(plain, "0123456789+-.eE") != "" {
		return 0, false
	}
	return parseFloat(plain, bits)
}

func parseFloat(text string, bits int) (float64, bool) {
	x, err := strconv.ParseFloat(text, bits)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
