package autoencoder

import (
	"gonum.org/v1/gonum/mat"

	"github.com/orient/orient/datasets"
)

func means(x datasets.Matrix) []float64 {
	mean := make([]float64, x.Cols)
	for row := range x.Rows {
		for j, v := range x.Row(row) {
			mean[j] += float64(v) / float64(x.Rows)
		}
	}
	return mean
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

// dense returns some rows of x in float64.
func dense(x datasets.Matrix, first, rows int) *mat.Dense {
	return mat.NewDense(rows, x.Cols, widen(x.Data[first*x.Cols:][:rows*x.Cols]))
}

func product(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}
