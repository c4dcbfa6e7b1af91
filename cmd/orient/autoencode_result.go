package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models/autoencoder"
	"github.com/orient/orient/models/train"
)

type autoencodeResult struct {
	Architecture  string   `json:"architecture"`
	Weights       int      `json:"weights"`
	CodeLayer     int      `json:"code_layer"`
	CodeWidth     int      `json:"code_width"`
	Device        string   `json:"device"`
	Rows          int      `json:"rows"`
	Epochs        int      `json:"epochs"`
	BestEpoch     int      `json:"best_epoch"`
	ValidationMSE *float64 `json:"validation_mse"`
	PCATrainMSE   float64  `json:"pca_train_mse"`
	PCATestMSE    *float64 `json:"pca_test_mse"`
	Invertible    bool     `json:"invertible"`
	autoencoder.Examination
}

// measure examines every given row, held out or not, and sets PCA beside the model.
func (t mirroring) measure(ctx context.Context, backend graph.Backend, run *train.Result, effort autoencoder.Effort) (r autoencodeResult, err error) {
	a := t.model.Network.Architecture()
	r = autoencodeResult{
		Architecture: a.String(), Weights: a.Weights(), CodeLayer: t.model.CodeLayer, CodeWidth: t.model.CodeWidth(),
		Device: run.Device, Rows: run.Rows, Epochs: run.Epochs, BestEpoch: run.Best,
	}
	if r.Examination, err = t.model.Examine(ctx, backend, &datasets.Problem{Train: t.given, Test: t.problem.Test}, effort); err != nil {
		return r, err
	}
	if r.Invertible = r.Certificate.Invertible; t.validation != nil {
		if r.TrainMSE, r.ValidationMSE, err = t.model.Errors(ctx, backend, &datasets.Problem{Train: t.problem.Train, Test: t.validation}); err != nil {
			return r, err
		}
	}
	pca, err := autoencoder.PCA(ctx, t.problem.Train, r.CodeWidth)
	if err == nil {
		r.PCATrainMSE, r.PCATestMSE, err = pca.Errors(ctx, backend, t.problem)
	}
	return r, err
}

func (r autoencodeResult) table(w io.Writer) {
	fmt.Fprintf(w, "architecture\t%s\nweights\t%d\ndevice\t%s\nrows\t%d\nepochs\t%d\n", r.Architecture, r.Weights, r.Device, r.Rows, r.Epochs)
	if r.BestEpoch != r.Epochs {
		fmt.Fprintf(w, "best epoch\t%d\n", r.BestEpoch)
	}
	fmt.Fprintf(w, "\nsquared error of a cell\tnetwork\tPCA of width %d\ntrain\t%.4g\t%.4g\n", r.CodeWidth, r.TrainMSE, r.PCATrainMSE)
	if r.ValidationMSE != nil {
		fmt.Fprintf(w, "validation\t%.4g\t\n", *r.ValidationMSE)
	}
	if r.TestMSE != nil {
		fmt.Fprintf(w, "test\t%.4g\t%.4g\n", *r.TestMSE, *r.PCATestMSE)
	}
	fmt.Fprintln(w)
	writeCells(w, spaceHeader, r.spaceCells())
	fmt.Fprintf(w, "\n%s\n", strings.Join(r.findings(), "\n"))
}

// writeCells writes a table that a report also shows.
func writeCells(w io.Writer, header []string, rows [][]any) {
	fmt.Fprintln(w, strings.Join(header, "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if cells[i] = fmt.Sprint(value); isFloat(value) {
				cells[i] = fmt.Sprintf("%.4g", value)
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
}

func isFloat(value any) bool {
	_, ok := value.(float64)
	return ok
}

var spaceHeader = []string{"layer", "units", "saturated", "quadrants", "smallest gap", "collisions", "colliding"}

// spaces returns the input and the layers, with their names.
func (r autoencodeResult) spaces() (names []string, spaces []autoencoder.Space) {
	names = []string{"input"}
	for i := range r.Layers {
		names = append(names, fmt.Sprint(i+1))
	}
	names[r.CodeLayer] += " (code)"
	names[len(r.Layers)] += " (output)"
	return names, append([]autoencoder.Space{r.Input}, r.Layers...)
}

func (r autoencodeResult) spaceCells() (rows [][]any) {
	const shown = 4
	names, spaces := r.spaces()
	for i, s := range spaces {
		var pairs []string
		for _, c := range s.Colliding[:min(shown, len(s.Colliding))] {
			pairs = append(pairs, printableName(c.Clusters[0]+" & "+c.Clusters[1]))
		}
		if s.Collisions > shown {
			pairs = append(pairs, fmt.Sprintf("%d more", s.Collisions-shown))
		}
		rows = append(rows, []any{names[i], s.Units, share(s.Saturation), s.Quadrants, s.Gap, s.Collisions, strings.Join(pairs, ", ")})
	}
	return rows
}

func share(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// findings says in sentences what was certified, and what was only sampled.
func (r autoencodeResult) findings() (lines []string) {
	c, fewest := r.Certificate, r.Input.Rows
	switch {
	case c.Invertible && c.Between == "rows":
		lines = append(lines, fmt.Sprintf("Certified invertible on %d rows: no layer gives two different rows the same values.", c.Rows))
	case c.Invertible:
		lines = append(lines, fmt.Sprintf("Certified invertible on %d rows: no layer gives rows of different %s the same values.", c.Rows, c.Between))
	case c.Worst != nil && c.Worst.Ratio() >= 1 || c.Exhaustive:
		lines = append(lines, "Not certified invertible: that needs every two rows of different clusters to be farther apart than the sum of their errors.")
	default:
		lines = append(lines, "Not certified invertible: the search among pairs of rows was cut short; raise --effort.")
	}
	if p := c.Worst; p != nil {
		title, rows := "Worst pair", fmt.Sprintf("lines %d and %d", p.Lines[0], p.Lines[1])
		if !c.Exhaustive {
			title += " found within --effort"
		}
		if c.Between != "rows" {
			rows += printableName(fmt.Sprintf(" (%s & %s)", p.Clusters[0], p.Clusters[1]))
		}
		lines = append(lines, fmt.Sprintf("%s: %s, with errors of %.4g and %.4g at a distance of %.4g.", title, rows, p.Errors[0], p.Errors[1], p.Distance))
	}
	for _, l := range r.Layers {
		fewest = min(fewest, l.Rows)
	}
	if fewest < c.Rows {
		lines = append(lines, fmt.Sprintf("The layers were measured on samples of %d or more of the %d rows; raise --effort for more.", fewest, c.Rows))
	}
	return lines
}
