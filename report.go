package orient

import (
	"context"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

// This file holds the sections that several reports share.

func fact(name string, value any) report.Fact { return report.Fact{Name: name, Value: value} }

func addLearningCurves(page *report.Page, history []train.Epoch) {
	// curve has one series, or none if no epoch has the value.
	curve := func(name string, value func(train.Epoch) *float64) []report.Series {
		s := report.Series{Name: name}
		for _, e := range history {
			if v := value(e); v != nil {
				s.X, s.Y = append(s.X, float64(e.Epoch)), append(s.Y, *v)
			}
		}
		if s.Y == nil {
			return nil
		}
		s.Markers = len(s.Y) < 3
		return []report.Series{s}
	}
	losses := append(
		curve("training", func(e train.Epoch) *float64 { return e.Loss }),
		curve("validation", func(e train.Epoch) *float64 { return e.ValidationLoss })...)
	if losses != nil {
		page.Heading("Learning")
		page.Lines(report.Axes{Title: "Loss", X: "epoch", Y: "loss", LogY: true}, losses...)
	}
	accuracy := curve("validation", func(e train.Epoch) *float64 { return e.ValidationAccuracy })
	if accuracy != nil {
		page.Lines(report.Axes{Title: "Accuracy", X: "epoch", Y: "fraction correct"}, accuracy...)
	}
}

// addConfusion begins the section on classes with the confusion of the test rows or, if they are nil, the others.
func (j *job) addConfusion(ctx context.Context, page *report.Page, m *Model, rows, test *datasets.Dataset) error {
	title, schema := "Training rows", m.Schema()
	if test != nil {
		title, rows = "Test rows", test
	}
	labels, err := schema.Labels(rows)
	if err != nil {
		return err
	}
	predicted, _, err := j.classify(ctx, m, rows)
	if err != nil {
		return err
	}
	page.Heading("Classes")
	if len(schema.Classes) <= maxConfusion {
		page.Confusion(title, schema.Classes, models.Confusion(labels, predicted, len(schema.Classes)))
	}
	return nil
}

// addPlanes shows rows in two dimensions, with planes that act on the schema's inputs.
func addPlanes(
	page *report.Page, schema *datasets.Schema, d *datasets.Dataset, normals datasets.Matrix, offsets []float32,
) error {
	x, err := schema.Encode(d)
	if err != nil {
		return err
	}
	view := report.Project(x.Data, x.Cols)
	lines := make([]report.Line, normals.Rows)
	for i := range lines {
		normal := make([]float64, normals.Cols)
		for j, w := range normals.Row(i) {
			normal[j] = float64(w)
		}
		lines[i] = view.Line(normal, float64(offsets[i]))
	}
	page.Heading("Planes")
	if x.Cols <= 2 {
		page.Text("The axes are the network's inputs, after any standardisation.")
	} else {
		page.Text("Each line is where a plane cuts the view. " +
			"Rows lie off the view, so one may appear on the wrong side of a line.")
	}
	page.Scatter(axesOf("Training rows and planes", schema.Inputs()), view.Points, d.Labels, d.Classes, lines...)
	return nil
}

// axesOf names the axes on which report.Project shows the given columns.
func axesOf(title string, columns []string) report.Axes {
	switch len(columns) {
	case 1:
		return report.Axes{Title: title, X: columns[0]}
	case 2:
		return report.Axes{Title: title, X: columns[0], Y: columns[1]}
	}
	return report.Axes{Title: title, X: "first principal component", Y: "second principal component"}
}
