// Package pca finds the principal axes of rows: the directions along which they vary most.
package pca

import (
	"context"
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Rows is a matrix X in row-major order, from each row of which Mean is taken off.
type Rows struct {
	Data []float32
	Mean []float64 // its length is that of a row
}

// Axes returns, as columns, at least the first k principal axes, or all if there are fewer.
// They are the leading eigenvectors of X'X. Factorising the whole of that would cost cubic
// time in the length of a row, so for long rows it iterates a subspace that has room to spare.
func (x Rows) Axes(ctx context.Context, k int) (*mat.Dense, error) {
	const narrow, spare, rounds = 256, 16, 10
	cols := len(x.Mean)
	if cols <= max(narrow, 2*k+spare) {
		scatter, err := x.Scatter(ctx)
		if err != nil {
			return nil, err
		}
		return LeftAxes(scatter)
	}
	random := rand.New(rand.NewPCG(1, 1))
	axes := mat.NewDense(cols, 2*k+spare, nil)
	axes.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, axes)
	for range rounds {
		image, err := x.times(ctx, 2*k+spare, func(_ int, rows *mat.Dense) *mat.Dense { return product(rows, axes) })
		if err != nil {
			return nil, err
		}
		axes, err = LeftAxes(image)
		if err != nil {
			return nil, err
		}
	}
	return axes, nil
}

// Scatter returns X'X.
func (x Rows) Scatter(ctx context.Context) (*mat.Dense, error) {
	return x.times(ctx, len(x.Mean), func(_ int, rows *mat.Dense) *mat.Dense { return rows })
}

// Cross returns X'Y, where y has as many rows as x.
func (x Rows) Cross(ctx context.Context, y Rows) (*mat.Dense, error) {
	return x.times(ctx, len(y.Mean), func(first int, _ *mat.Dense) *mat.Dense { return y.chunk(first) })
}

// times returns X'Y, where y gives the rows of Y, of the given width, for each chunk of the rows of X.
func (x Rows) times(ctx context.Context, width int, y func(first int, rows *mat.Dense) *mat.Dense) (*mat.Dense, error) {
	sum := mat.NewDense(len(x.Mean), width, nil)
	for first := 0; first*len(x.Mean) < len(x.Data) && ctx.Err() == nil; first += chunkRows {
		rows := x.chunk(first)
		floats.Add(sum.RawMatrix().Data, product(rows.T(), y(first, rows)).RawMatrix().Data)
	}
	return sum, ctx.Err()
}

// chunkRows is how many rows are held in float64 at once.
const chunkRows = 512

// chunk returns the centred rows from first on.
func (x Rows) chunk(first int) *mat.Dense {
	cols := len(x.Mean)
	rows := mat.NewDense(min(chunkRows, len(x.Data)/cols-first), cols, nil)
	rows.Apply(func(i, j int, _ float64) float64 { return float64(x.Data[(first+i)*cols+j]) - x.Mean[j] }, rows)
	return rows
}

// Centre returns rows of so many columns, with their mean.
func Centre(data []float32, cols int) Rows {
	mean, rows := make([]float64, cols), float64(len(data)/cols)
	for i, v := range data {
		mean[i%cols] += float64(v) / rows
	}
	return Rows{Data: data, Mean: mean}
}

// LeftAxes returns the left singular vectors of a, the largest first.
func LeftAxes(a mat.Matrix) (*mat.Dense, error) {
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDThinU) {
		return nil, errors.New("the principal components did not converge; check the data for huge values")
	}
	var u mat.Dense
	svd.UTo(&u)
	return &u, nil
}

func product(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}
