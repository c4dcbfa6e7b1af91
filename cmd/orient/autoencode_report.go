package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/models/autoencoder"
	"github.com/orient/orient/models/train"
)

const collisionText = "Two clusters collide if a row of one has a row of the other at least as near as any other row of its own."

func (t mirroring) writeReport(ctx context.Context, backend graph.Backend, path string, r autoencodeResult, run *train.Result) error {
	page, verdict := report.New("Mirroring "+t.given.Source), "not certified"
	if r.Invertible {
		verdict = "certified"
	}
	facts := []report.Fact{
		{Name: "Architecture", Value: r.Architecture}, {Name: "Device", Value: r.Device}, {Name: "Epochs", Value: r.Epochs},
		{Name: "Invertible", Value: verdict}, {Name: "Train error", Value: r.TrainMSE}, {Name: "PCA's train error", Value: r.PCATrainMSE},
	}
	if r.TestMSE != nil {
		facts = append(facts, report.Fact{Name: "Test error", Value: *r.TestMSE}, report.Fact{Name: "PCA's test error", Value: *r.PCATestMSE})
	}
	page.Facts(facts...)
	page.Text(fmt.Sprintf("Errors are squared, for one cell, in the data's units; the loss is in the network's. PCA has the code's width, %d.", r.CodeWidth))
	addLearningCurves(page, run.History)

	page.Heading("Invertibility")
	page.Text(strings.Join(r.findings(), " "))
	page.Table(spaceHeader, r.spaceCells())
	page.Text(fmt.Sprintf("%s A unit is saturated beyond ±%g, and a quadrant is a pattern of signs.", collisionText, autoencoder.Saturated))
	names, spaces := r.spaces()
	var collisions, saturation report.Series
	for _, s := range spaces {
		collisions.Y, saturation.Y = append(collisions.Y, float64(s.Collisions)), append(saturation.Y, 100*s.Saturation)
	}
	page.Bars("Collisions by layer", "pairs of "+r.Certificate.Between, names, collisions)
	page.Bars("Saturation by layer", "% of outputs", names, saturation)

	page.Heading("Rows and their codes")
	x, err := t.model.Schema.Encode(t.given)
	if err != nil {
		return err
	}
	codes, err := t.model.Encode(ctx, backend, t.given)
	if err != nil {
		return err
	}
	addRows(page, "Inputs, after scaling", x, t.model.Schema.Inputs(), t.given)
	addRows(page, "Codes", codes, t.model.CodeNames(), t.given)
	return page.Save(path)
}

// addRows shows x, whose columns have the names, coloured by the classes of d.
func addRows(page *report.Page, title string, x datasets.Matrix, names []string, d *datasets.Dataset) {
	if names = append(names, ""); x.Cols > 2 {
		names = []string{"first principal component", "second principal component"}
	}
	page.Scatter(report.Axes{Title: title, X: names[0], Y: names[1]}, report.Project(x.Data, x.Cols).Points, d.Labels, d.Classes)
}
