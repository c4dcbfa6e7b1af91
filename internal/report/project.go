package report

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/orient/orient/internal/affine"
	"github.com/orient/orient/internal/pca"
)

// A Projection is a view of n-dimensional rows in a plane, for [Page.Scatter].
type Projection struct {
	Points [][2]float64
	origin []float64
	axes   [2][]float64
}

// Project views the row-major rows, of dim values each, on their first two
// principal components, estimated from a fixed sample of the finite rows.
// Rows of one or two values keep their own coordinates.
func Project(rows []float32, dim int) Projection {
	if dim <= 0 {
		return Projection{}
	}
	p := Projection{Points: make([][2]float64, len(rows)/dim), origin: make([]float64, dim)}
	for k := range p.axes {
		p.axes[k] = make([]float64, dim)
		if k < dim {
			p.axes[k][k] = 1
		}
	}
	if dim > 2 {
		p.fit(rows, dim)
	}
	for i := range p.Points {
		for j, v := range rows[i*dim : (i+1)*dim] {
			centred := float64(v) - p.origin[j]
			p.Points[i][0] += centred * p.axes[0][j]
			p.Points[i][1] += centred * p.axes[1][j]
		}
	}
	return p
}

// Line returns where the hyperplane normal·x + offset = 0 cuts the plane of
// view. Rows lie off that plane in more than two dimensions, so one may then appear
// on the wrong side. A normal of another dimension gives a line that is never drawn.
func (p Projection) Line(normal []float64, offset float64) Line {
	if len(normal) != len(p.origin) {
		return Line{}
	}
	return Line{floats.Dot(normal, p.axes[0]), floats.Dot(normal, p.axes[1]), floats.Dot(normal, p.origin) + offset}
}

// fit finds the mean and the first two principal axes of a sample of the rows.
func (p *Projection) fit(rows []float32, dim int) {
	x := pca.Centre(finiteSample(rows, dim), dim)
	if len(x.Data) == 0 {
		return
	}
	p.origin = x.Mean
	axes, err := x.Axes(context.Background(), len(p.axes))
	if err != nil {
		return // the first two coordinates are still a view
	}
	for k, axis := range p.axes {
		mat.Col(axis, k, axes)
		if floats.Max(axis) < -floats.Min(axis) { // an eigenvector's sign is free
			floats.Scale(-1, axis)
		}
	}
}

// finiteSample returns a few thousand finite rows, or fewer if they are long.
func finiteSample(rows []float32, dim int) (sample []float32) {
	most := min(maxPoints, max(100, 1<<21/dim))
	for _, i := range seeded().Perm(len(rows) / dim) {
		row := rows[i*dim : (i+1)*dim]
		if affine.Finite(row) {
			sample = append(sample, row...)
		}
		if len(sample) == most*dim {
			break
		}
	}
	return sample
}
