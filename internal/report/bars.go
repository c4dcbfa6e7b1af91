package report

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

const maxBarGroups = 60

// Bars adds horizontal bars from zero: a group for each label, and in it a bar
// for each series, of which only Name and Y count. The axis of values is called unit.
func (p *Page) Bars(title, unit string, labels []string, series ...Series) {
	c := newChart(Axes{Title: title, X: unit})
	groups := min(len(labels), maxBarGroups)
	var names []string
	missing := 0
	for _, s := range series {
		if len(s.Y) != len(labels) {
			p.fail(title, "series %q has %d values for %d labels", s.Name, len(s.Y), len(labels))
			return
		}
		for _, v := range s.Y[:groups] {
			if c.include(v, 0) {
				c.x.include(0)
			} else {
				missing++
			}
		}
		names = append(names, s.Name)
	}
	c.frame().Horizontal.Color = nil

	var ticks plot.ConstantTicks
	pitch := 1 / float64(groups)
	thickness := 0.72 * pitch / float64(len(series))
	for g, name := range labels[:groups] {
		middle := 1 - (float64(g)+0.5)*pitch
		ticks = append(ticks, plot.Tick{Value: middle, Label: label(20, name) + " "})
		for i, s := range series {
			if c.x.shows(s.Y[g]) {
				from, to := c.x.at(0), c.x.at(s.Y[g])
				top := middle + (float64(len(series))/2-float64(i))*thickness
				bottom := top - thickness
				c.fill(plotter.XYs{{X: from, Y: top}, {X: to, Y: top}, {X: to, Y: bottom}, {X: from, Y: bottom}}, colour(i))
			}
		}
	}
	c.stroke(plotter.XYs{{X: c.x.at(0), Y: 0}, {X: c.x.at(0), Y: 1}}, ink, 0.5)
	c.plot.Y.Tick.Marker, c.plot.Y.Tick.Length, c.plot.Y.Width = ticks, 0, 0

	c.legend(names)
	c.noteMissing(missing)
	if groups < len(labels) {
		c.note("The first %d of %d are shown.", groups, len(labels))
	}
	p.addChart(c, vg.Length(50+max(100, groups*(10+9*len(series)))))
}
