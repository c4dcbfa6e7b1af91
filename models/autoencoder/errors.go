package autoencoder

import (
	"context"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
)

// RowError is how far a row is from its reconstruction, in the data's units.
// Missing cells are left out, and a text column has a cell for each category.
type RowError struct {
	MSE   float64 // the mean squared error of its cells; 0 if all are missing
	Cells int
	Worst int // the index in Schema.Columns of the column with the largest error; -1 if all are missing
}

// RowErrors returns the error of each row of d after Encode and Decode. Rows unlike the training rows have large ones.
func (m *Model) RowErrors(ctx context.Context, backend graph.Backend, d *datasets.Dataset) ([]RowError, error) {
	errors, _, err := m.measure(ctx, backend, d)
	return errors, err
}

// MSE returns the mean squared error of a cell of d, over all the cells that RowErrors counts.
func (m *Model) MSE(ctx context.Context, backend graph.Backend, d *datasets.Dataset) (float64, error) {
	_, mse, err := m.measure(ctx, backend, d)
	return mse, err
}

// measure returns the error of each row, and the mean over all cells, which it adds up one by one.
func (m *Model) measure(ctx context.Context, backend graph.Backend, d *datasets.Dataset) ([]RowError, float64, error) {
	x, err := m.inputs(d)
	if err != nil {
		return nil, 0, err
	}
	y, err := apply(ctx, backend, m.Network, x)
	if err != nil {
		return nil, 0, err
	}
	unscaled := *m.Schema
	unscaled.Fill = slices.Repeat([]float32{float32(math.NaN())}, x.Cols)
	unscaled.Shift, unscaled.Scale = make([]float32, x.Cols), slices.Repeat([]float32{1}, x.Cols)
	given, err := unscaled.Encode(d)
	if err != nil {
		return nil, 0, err
	}
	mirrored, errors := m.Schema.Decode(y), make([]RowError, x.Rows)
	total, cells := 0.0, 0
	for row := range errors {
		e, sum, largest, i := RowError{Worst: -1}, 0.0, -1.0, 0
		for j, column := range m.Schema.Columns {
			for range column.Features() {
				difference := float64(mirrored.Row(row)[i]) - (float64(given.Row(row)[i]) + column.Offset)
				i++
				if math.IsNaN(difference) {
					continue
				}
				square := difference * difference
				sum, e.Cells = sum+square, e.Cells+1
				total, cells = total+square, cells+1
				if square > largest {
					e.Worst, largest = j, square
				}
			}
		}
		e.MSE = sum / float64(max(e.Cells, 1))
		errors[row] = e
	}
	return errors, total / float64(max(cells, 1)), nil
}
