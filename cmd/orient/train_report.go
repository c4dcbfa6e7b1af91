package main

import (
	"context"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

func (t training) writeReport(ctx context.Context, backend graph.Backend, path string, r trainResult, run *train.Result) error {
	page := report.New("Training on " + t.rows.Source)
	facts := []report.Fact{
		{Name: "Architecture", Value: r.Architecture}, {Name: "Weights", Value: r.Weights}, {Name: "Device", Value: r.Device},
		{Name: "Epochs", Value: r.Epochs}, {Name: "Train accuracy", Value: percent(r.TrainAccuracy)}, {Name: "KCR", Value: r.KCR},
	}
	shown, name := t.rows, "Training rows"
	if t.test != nil {
		shown, name = t.test, "Test rows"
		facts = append(facts, report.Fact{Name: "Test accuracy", Value: percent(*r.TestAccuracy)}, report.Fact{Name: "PEW", Value: *r.PEW})
	}
	page.Facts(facts...)
	addLearningCurves(page, run.History)

	schema := t.model.Schema
	labels, err := schema.Labels(shown)
	if err != nil {
		return err
	}
	predicted, err := t.model.Predict(ctx, backend, shown)
	if err != nil {
		return err
	}
	page.Heading("Classes")
	addConfusion(page, name, schema.Classes, labels, predicted)
	first := t.model.Network.Layers[0]
	if err := addPlanes(page, schema, t.rows, first.Weight, first.Bias); err != nil {
		return err
	}
	return page.Save(path)
}

func addLearningCurves(page *report.Page, history []train.Epoch) {
	curve := func(name string, value func(train.Epoch) *float64) (curves []report.Series) {
		s := report.Series{Name: name}
		for _, e := range history {
			if v := value(e); v != nil {
				s.X, s.Y = append(s.X, float64(e.Epoch)), append(s.Y, *v)
			}
		}
		if s.Markers = len(s.Y) < 3; s.Y != nil {
			curves = append(curves, s)
		}
		return curves
	}
	losses := append(
		curve("training", func(e train.Epoch) *float64 { return e.Loss }),
		curve("validation", func(e train.Epoch) *float64 { return e.ValidationLoss })...)
	if losses != nil {
		page.Heading("Learning")
		page.Lines(report.Axes{Title: "Loss", X: "epoch", Y: "loss", LogY: true}, losses...)
	}
	if accuracy := curve("validation", func(e train.Epoch) *float64 { return e.ValidationAccuracy }); accuracy != nil {
		page.Lines(report.Axes{Title: "Accuracy", X: "epoch", Y: "fraction correct"}, accuracy...)
	}
}

// maxConfusion is the most classes for which a square matrix of counts is made.
const maxConfusion = 4096

func addConfusion(page *report.Page, title string, classes []string, labels, predicted []int32) {
	if len(classes) <= maxConfusion {
		page.Confusion(title, classes, models.Confusion(labels, predicted, len(classes)))
	}
}

// addPlanes shows rows in two dimensions, with planes that act on the schema's inputs.
func addPlanes(page *report.Page, schema *datasets.Schema, d *datasets.Dataset, normals datasets.Matrix, offsets []float32) error {
	x, err := schema.Encode(d)
	if err != nil {
		return err
	}
	view, axes := report.Project(x.Data, x.Cols), report.Axes{Title: "Training rows and planes"}
	lines := make([]report.Line, normals.Rows)
	for i := range lines {
		normal := make([]float64, normals.Cols)
		for j, w := range normals.Row(i) {
			normal[j] = float64(w)
		}
		lines[i] = view.Line(normal, float64(offsets[i]))
	}
	page.Heading("Planes")
	if names := append(schema.Inputs(), ""); x.Cols <= 2 {
		axes.X, axes.Y = names[0], names[1]
		page.Text("The axes are the network's inputs, after any standardisation.")
	} else {
		axes.X, axes.Y = "first principal component", "second principal component"
		page.Text("Each line is where a plane cuts the view. Rows lie off the view, so one may appear on the wrong side of a line.")
	}
	page.Scatter(axes, view.Points, d.Labels, d.Classes, lines...)
	return nil
}
