package picture

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"slices"

	"github.com/orient/orient/sofic"
)

// number gives the symbols of a mosaic's rows their indices in one sorted list.
func number(rows []sofic.Word) (symbols []string, cells [][]int) {
	symbols = slices.Compact(slices.Sorted(slices.Values(slices.Concat(rows...))))
	cells = make([][]int, len(rows))
	for k, row := range rows {
		for _, symbol := range row {
			i, _ := slices.BinarySearch(symbols, symbol)
			cells[k] = append(cells[k], i)
		}
	}
	return symbols, cells
}

// Mosaic writes a solution as an SVG image, with layer 1 at the top. + is dark
// and - light; other symbols get hues, and each cell is titled with its symbol.
func Mosaic(w io.Writer, rows []sofic.Word) error {
	const side, margin = 16, 64
	symbols, cells := number(rows)
	out, width := bufio.NewWriter(w), 8
	for _, row := range rows {
		width = max(width, len(row))
	}
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n",
		margin+side*width+1, side*max(len(rows), 1)+1)
	fmt.Fprintln(out, `<rect width="100%" height="100%" fill="white"/>`)
	if len(rows) == 0 {
		fmt.Fprintln(out, `<text y="12">The solution space is empty.</text>`)
	}
	for k, row := range cells {
		fmt.Fprintf(out, `<text y="%d">layer %d</text>`+"\n", side*k+12, k+1)
		for i, symbol := range row {
			fill, ok := map[string]string{"+": "#222", "-": "#eee"}[symbols[symbol]]
			if !ok {
				fill = fmt.Sprintf("hsl(%d, 60%%, %d%%)", symbol*137%360, 45+symbol%3*12)
			}
			fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" stroke="#999"><title>%s</title></rect>`+"\n",
				margin+side*i, side*k, side, side, fill, html.EscapeString(printable(symbols[symbol])))
		}
	}
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}
