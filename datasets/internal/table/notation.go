package table

import (
	"bytes"
	"fmt"

	"github.com/orient/orient/internal/preprocess"
)

var (
	decimalPoint = preprocess.Notation{Grouped: true}
	decimalComma = preprocess.Notation{Comma: true, Grouped: true}
)

func isNumber(cell []byte, n preprocess.Notation) bool {
	_, ok := n.Parse(cell)
	return ok
}

// IsNumberSomewhere reports whether cell is a number with either decimal mark.
func IsNumberSomewhere(cell []byte) bool {
	return isNumber(cell, decimalPoint) || isNumber(cell, decimalComma)
}

func isInstant(cell []byte) bool {
	_, _, ok := preprocess.ParseInstant(cell, preprocess.UnknownOrder)
	return ok
}

// detectNotation finds the decimal mark from the cells that only one mark can
// explain. It is an error if there are none and the choice matters.
func detectNotation(records []Record, delimiter, decimal byte) (preprocess.Notation, error) {
	if decimal != 0 {
		return preprocess.Notation{Comma: decimal == ',', Grouped: true}, nil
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
				doubt = fmt.Errorf("line %d: %s could be %g or %g; pass `decimal` point or `decimal` comma",
					r.Line, Quote(cell), x, y)
			}
		}
	}
	if points == 0 && commas == 0 {
		return preprocess.Notation{}, doubt
	}
	// A file that mixes the marks cannot be trusted to mean thousands by either.
	return preprocess.Notation{Comma: commas > points, Grouped: points == 0 || commas == 0}, nil
}
