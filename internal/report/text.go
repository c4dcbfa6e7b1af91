package report

import (
	"fmt"
	"strings"
	"unicode"
)

// plain makes visible the characters that XML forbids or that reorder their neighbours.
func plain(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < ' ':
			return '␀' + r
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Noncharacter_Code_Point):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// short is plain text of at most n characters.
func short(n int, s string) string {
	runes := []rune(plain(s))
	if len(runes) > n {
		runes = append(runes[:n-1], '…')
	}
	return string(runes)
}

// label is short text for gonum/plot, whose font measures East Asian characters
// a quarter too narrow. A trailing space for each makes up the room and is not shown.
func label(n int, s string) string {
	s = short(n, s)
	wide := 0
	for _, r := range s {
		if r >= '⺀' {
			wide++
		}
	}
	return s + strings.Repeat(" ", wide)
}

func show(value any) string {
	switch value.(type) {
	case nil:
		return ""
	case float32, float64:
		return fmt.Sprintf("%.5g", value)
	}
	return plain(fmt.Sprint(value))
}

func isNumber(value any) bool {
	switch value.(type) {
	case int, int32, int64, uint, uint32, uint64, float32, float64:
		return true
	}
	return false
}
