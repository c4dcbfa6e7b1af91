package autoencoder

import (
	"gonum.org/v1/gonum/mat"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/pca"
)

func means(x datasets.Matrix) []float64 { return pca.Centre(x.Data, x.Cols).Mean }

// centred returns rows whose mean is already 0.
func centred(x datasets.Matrix) pca.Rows {
	return pca.Rows{Data: x.Data, Mean: make([]float64, x.Cols)}
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

// dense returns x in float64.
func dense(x datasets.Matrix) *mat.Dense { return mat.NewDense(x.Rows, x.Cols, widen(x.Data)) }

func product(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}
