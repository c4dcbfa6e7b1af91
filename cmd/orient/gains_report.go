package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/models/autoencoder"
)

func (r gainsResult) writeReport(path, source string) error {
	page := report.New("Gains on " + source)
	page.Facts(report.Fact{Name: "Architecture", Value: r.Architecture}, report.Fact{Name: "Runs", Value: len(r.Trials)}, report.Fact{Name: "Seeds", Value: r.Cells[0].Trials})
	page.Text(strings.Join(r.findings(), " "))
	page.Heading("By gain and learning rate")
	page.Text("A line is the mean over the seeds, and its band their range. " + collisionText)
	plot := func(axes report.Axes, measure func(autoencoder.Cell) *autoencoder.Spread) {
		byRate := map[float32]report.Series{}
		for _, c := range r.Cells {
			if s, v := byRate[c.Rate], measure(c); v != nil && c.Diverged < c.Trials {
				byRate[c.Rate] = report.Series{
					Name: fmt.Sprint("rate ", c.Rate), Markers: true,
					X: append(s.X, float64(c.Gain)), Y: append(s.Y, v.Mean), Low: append(s.Low, v.Min), High: append(s.High, v.Max),
				}
			}
		}
		var series []report.Series
		for _, rate := range slices.Sorted(maps.Keys(byRate)) {
			series = append(series, byRate[rate])
		}
		if axes.X, axes.LogX = "gain", true; series != nil {
			page.Lines(axes, series...)
		}
	}
	const errorUnit = "squared error of a cell"
	plot(report.Axes{Title: "Train error", Y: errorUnit, LogY: true}, func(c autoencoder.Cell) *autoencoder.Spread { return &c.TrainMSE })
	plot(report.Axes{Title: "Test error", Y: errorUnit, LogY: true}, func(c autoencoder.Cell) *autoencoder.Spread { return c.TestMSE })
	plot(report.Axes{Title: "Saturation", Y: "fraction of hidden outputs"}, func(c autoencoder.Cell) *autoencoder.Spread { return &c.Saturation })
	plot(report.Axes{Title: "Collisions in the code", Y: "pairs"}, func(c autoencoder.Cell) *autoencoder.Spread { return &c.Collisions })
	page.Table(cellHeader, r.cells())
	return page.Save(path)
}
