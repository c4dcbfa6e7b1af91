package report

import (
	"fmt"
	"strings"
)

const maxMosaicSide = 200

// Mosaic adds a grid whose cell in row i and column j has the colour of symbols[cells[i][j]].
// Rows may differ in length. Of a large grid the top left corner is shown.
func (p *Page) Mosaic(title string, symbols []string, cells [][]int) {
	rows, columns := min(len(cells), maxMosaicSide), 0
	paths := make([]strings.Builder, len(symbols))
	for i, row := range cells {
		columns = max(columns, len(row))
		for j, symbol := range row {
			if symbol < 0 || symbol >= len(symbols) {
				p.fail(title, "cell value %d is not one of %d symbols", symbol, len(symbols))
				return
			}
			if max(i, j) < maxMosaicSide {
				fmt.Fprintf(&paths[symbol], "M%d %dh.92v.92h-.92z", j, i)
			}
		}
	}
	f := figure{Title: title}
	if max(len(cells), columns) > maxMosaicSide {
		f.note("The top left corner of %d rows by %d columns is shown.", len(cells), columns)
		columns = min(columns, maxMosaicSide)
	}
	var layers []map[string]any
	for symbol := range paths {
		if paths[symbol].Len() > 0 {
			layers = append(layers, map[string]any{"Path": paths[symbol].String(), "Colour": colour(symbol)})
		}
	}
	if layers != nil {
		pixels := min(24, 1000/max(rows, columns))
		f.Wide = columns > 64
		f.Body = p.render("mosaic", map[string]any{"Layers": layers, "Rows": rows, "Columns": columns, "Width": pixels * columns})
	}
	f.legend(symbols)
	p.add("figure", f)
}
