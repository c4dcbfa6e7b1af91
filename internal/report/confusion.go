package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
)

const maxClasses = 24

type shadedCell struct {
	Count  int
	Colour color.NRGBA
	Dark   bool
}

// Confusion adds a confusion matrix: counts[i][j] rows of class i were predicted
// as class j. Of many classes it shows those in the most errors and pools the others.
func (p *Page) Confusion(title string, classes []string, counts [][]int) {
	n := len(classes)
	if len(counts) != n || slices.ContainsFunc(counts, func(row []int) bool { return len(row) != n }) {
		p.fail(title, "the counts are not %d by %d, as the classes are", n, n)
		return
	}
	f := figure{Title: title, Wide: n > 8}
	if n > maxClasses {
		f.note("The %d of %d classes in the most errors are shown. The others are pooled: their shared cell counts both right and wrong predictions.", maxClasses-1, n)
		classes, counts = pool(classes, counts)
	}
	cells := make([][]shadedCell, len(counts))
	for i, row := range counts {
		total := 0
		for _, count := range row {
			total += count
		}
		for j, count := range row {
			cells[i] = append(cells[i], shade(count, total, i == j))
		}
	}
	if n > maxClasses {
		pooled := &cells[maxClasses-1][maxClasses-1]
		pooled.Colour, pooled.Dark = rule, false
	}
	if n > 0 {
		long := slices.ContainsFunc(classes, func(name string) bool { return len(name) > 36/len(classes) })
		f.Body = p.render("confusion", map[string]any{"Classes": classes, "Cells": cells, "Long": long})
	}
	p.add("figure", f)
}

// shade colours a cell by the root of its share of the row, so that rare errors show.
func shade(count, total int, right bool) shadedCell {
	full, depth := color.NRGBA{0xb8, 0x42, 0x00, 0xff}, 0.0
	if right {
		full = colour(0)
	}
	if count > 0 {
		depth = math.Sqrt(float64(count) / float64(max(total, count)))
	}
	mix := func(v uint8) uint8 { return 255 - uint8(depth*float64(255-v)) }
	return shadedCell{count, color.NRGBA{mix(full.R), mix(full.G), mix(full.B), 0xff}, depth > 0.7}
}

// pool keeps, in their order, the classes in the most errors, and sums the others into a last one.
func pool(classes []string, counts [][]int) (names []string, pooled [][]int) {
	const others = maxClasses - 1
	mistakes, order, place := make([]int, len(classes)), make([]int, len(classes)), make([]int, len(classes))
	for i, row := range counts {
		order[i], place[i] = i, others
		for j, count := range row {
			if i != j {
				mistakes[i] += count
				mistakes[j] += count
			}
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(mistakes[j], mistakes[i]) })
	slices.Sort(order[:others])
	for k, i := range order[:others] {
		place[i] = k
		names = append(names, classes[i])
	}
	for range maxClasses {
		pooled = append(pooled, make([]int, maxClasses))
	}
	for i, row := range counts {
		for j, count := range row {
			pooled[place[i]][place[j]] += count
		}
	}
	return append(names, fmt.Sprintf("%d others", len(classes)-others)), pooled
}
