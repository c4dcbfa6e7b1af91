package report

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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

// fit finds the leading eigenvectors of XᵀX by subspace iteration, which is linear in dim.
func (p *Projection) fit(rows []float32, dim int) {
	const block, iterations = 8, 12
	x := finiteSample(rows, dim)
	if x == nil {
		return
	}
	n, _ := x.Dims()
	for i := range n {
		floats.Add(p.origin, x.RawRowView(i))
	}
	floats.Scale(1/float64(n), p.origin)
	for i := range n {
		floats.Sub(x.RawRowView(i), p.origin)
	}

	random := seeded()
	basis := mat.NewDense(dim, min(dim, block), nil)
	basis.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, basis)
	var scores mat.Dense
	var svd mat.SVD
	for range iterations {
		scores.Mul(x, basis)
		basis.Mul(x.T(), &scores)
		if !svd.Factorize(basis, mat.SVDThinU) {
			return
		}
		svd.UTo(basis)
	}
	for k, axis := range p.axes {
		mat.Col(axis, k, basis)
		if floats.Max(axis) < -floats.Min(axis) { // an eigenvector's sign is free
			floats.Scale(-1, axis)
		}
	}
}

// finiteSample returns a few thousand finite rows, fewer if they are long, or nil if there are none.
func finiteSample(rows []float32, dim int) *mat.Dense {
	most := min(maxPoints, max(100, 1<<21/dim))
	var values []float64
	for _, i := range seeded().Perm(len(rows) / dim) {
		start := len(values)
		for _, v := range rows[i*dim : (i+1)*dim] {
			values = append(values, float64(v))
		}
		if sum := floats.Sum(values[start:]); math.IsNaN(sum) || math.IsInf(sum, 0) {
			values = values[:start]
		}
		if len(values) == most*dim {
			break
		}
	}
	if len(values) == 0 {
		return nil
	}
	return mat.NewDense(len(values)/dim, dim, values)
}
