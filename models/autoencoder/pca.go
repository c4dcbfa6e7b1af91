package autoencoder

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

// PCA returns the linear autoencoder whose code is the first principal
// components of d: as many as width, or as d has inputs if that is fewer. No
// linear one of that width has a lower MSE on the rows of d.
func PCA(ctx context.Context, d *datasets.Dataset, width int) (*Model, error) {
	if width < 1 {
		return nil, fmt.Errorf("PCA needs at least 1 component, not %d", width)
	}
	schema, err := datasets.Fit(d, datasets.Common)
	if err != nil {
		return nil, err
	}
	x, err := schema.Encode(d)
	if err != nil {
		return nil, err
	}
	width = min(width, x.Cols)
	network, err := models.NewNetwork(models.Architecture{x.Cols, width, x.Cols}, graph.Linear, 1)
	if err != nil {
		return nil, err
	}
	axes, err := principalAxes(ctx, x, width)
	if err != nil {
		return nil, err
	}
	for k := range width {
		for j := range x.Cols {
			w := float32(axes.At(j, k))
			network.Layers[0].Weight.Row(k)[j], network.Layers[1].Weight.Row(j)[k] = w, w
		}
	}
	return &Model{Schema: schema, Network: network, CodeLayer: 1}, nil
}

// principalAxes returns, as columns, at least the first k axes of the centred rows x.
// The whole scatter matrix of wide rows would cost cubic time, so for those
// it iterates a subspace that has room to spare.
func principalAxes(ctx context.Context, x datasets.Matrix, k int) (*mat.Dense, error) {
	const narrow, spare, rounds = 256, 16, 10
	if x.Cols <= max(narrow, 2*k+spare) {
		scatter := mat.NewDense(x.Cols, x.Cols, nil)
		if err := addProducts(ctx, scatter, x, func(_ int, rows *mat.Dense) *mat.Dense { return rows }); err != nil {
			return nil, err
		}
		return leftAxes(scatter)
	}
	axes, random := mat.NewDense(x.Cols, 2*k+spare, nil), rand.New(rand.NewPCG(1, 1))
	axes.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, axes)
	for range rounds {
		image := mat.NewDense(x.Cols, 2*k+spare, nil)
		err := addProducts(ctx, image, x, func(_ int, rows *mat.Dense) *mat.Dense { return product(rows, axes) })
		if err != nil {
			return nil, err
		}
		if axes, err = leftAxes(image); err != nil {
			return nil, err
		}
	}
	return axes, nil
}

// addProducts adds X' Y to sum, where y gives the rows of Y for each chunk of the rows of X.
func addProducts(ctx context.Context, sum *mat.Dense, x datasets.Matrix, y func(first int, rows *mat.Dense) *mat.Dense) error {
	const chunk = 512
	for first := 0; first < x.Rows && ctx.Err() == nil; first += chunk {
		rows := dense(x, first, min(chunk, x.Rows-first))
		floats.Add(sum.RawMatrix().Data, product(rows.T(), y(first, rows)).RawMatrix().Data)
	}
	return ctx.Err()
}

// leftAxes returns the left singular vectors of a, the largest first.
func leftAxes(a mat.Matrix) (*mat.Dense, error) {
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDThinU) {
		return nil, errors.New("the principal components did not converge; check the data for huge values")
	}
	var u mat.Dense
	svd.UTo(&u)
	return &u, nil
}
