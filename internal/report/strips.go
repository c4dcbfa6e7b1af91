package report

import (
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// A Sample is several values of one thing, and the one that stands for them.
type Sample struct {
	Name   string
	Values []float64
	Middle float64
}

// Strips adds a row for each sample: a dot for each value, a line across them, and a stroke at their middle.
// Sample i has the colour of series i in [Page.Lines]. Of the axes only X counts.
func (p *Page) Strips(axes Axes, samples ...Sample) {
	c := newChart(Axes{Title: axes.Title, X: axes.X, LogX: axes.LogX})
	shown, missing := samples[:min(len(samples), maxBarGroups)], 0
	for _, s := range shown {
		for _, v := range s.Values {
			if !c.include(v, 0) {
				missing++
			}
		}
	}
	c.frame().Horizontal.Color = nil

	var ticks plot.ConstantTicks
	pitch := 1 / float64(len(shown))
	for i, s := range shown {
		y := 1 - (float64(i)+0.5)*pitch
		name := label(40, s.Name)
		room := strings.Repeat(" ", 1+len(name)/3) // for a reader whose font is wider
		ticks = append(ticks, plot.Tick{Value: y, Label: name + room})
		var dots plotter.XYs
		for _, v := range slices.Sorted(slices.Values(s.Values)) {
			if c.x.shows(v) {
				dots = append(dots, plotter.XY{X: c.x.at(v), Y: y})
			}
		}
		if dots == nil {
			continue
		}
		c.stroke(plotter.XYs{dots[0], dots[len(dots)-1]}, faded(colour(i), 0.5), 1.2)
		c.dots(dots, faded(colour(i), 0.7), 3)
		if c.x.shows(s.Middle) {
			x := c.x.at(s.Middle)
			c.stroke(plotter.XYs{{X: x, Y: y - 0.3*pitch}, {X: x, Y: y + 0.3*pitch}}, ink, 1.2)
		}
	}
	c.plot.Y.Tick.Marker, c.plot.Y.Tick.Length, c.plot.Y.Width = ticks, 0, 0

	c.noteMissing(missing)
	if len(shown) < len(samples) {
		c.note("The first %d of %d are shown.", len(shown), len(samples))
	}
	p.addChart(c, vg.Length(50+max(60, 22*len(shown))))
}
