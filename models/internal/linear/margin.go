package linear

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/orient/orient/datasets"
)

// MaxMargin returns the plane w . x + w0, as w followed by w0, that minimises
//
//	|w|^2 / 2 + cost * sum of max(0, 1 - y (w . x + w0))^2 / 2
//
// where y is +1 on the rows above and -1 on those below. It takes Newton steps,
// each solved by conjugate gradients, so no n x n matrix is formed.
func MaxMargin(x datasets.Matrix, above, below []int32, cost float64) []float64 {
	const steps, tolerance = 30, 1e-3
	rows, n := slices.Concat(above, below), x.Cols
	centre := Mean(x, rows)
	h := hinge{cost: cost, rows: make([][]float64, len(rows))}
	data := make([]float64, len(rows)*(n+1))
	for i, row := range rows {
		y := 1.0
		if i >= len(above) {
			y = -1
		}
		h.rows[i] = data[i*(n+1):][:n+1]
		for j, v := range x.Row(int(row)) {
			h.rows[i][j] = y * (float64(v) - float64(centre[j]))
		}
		h.rows[i][n] = y
	}
	w, next := make([]float64, n+1), make([]float64, n+1)
	loss := h.at(w)
	for range steps {
		step, before := h.newton(w), loss
		for length := 1.0; length > 1e-4; length /= 2 {
			if loss = h.at(floats.AddScaledTo(next, w, length, step)); loss < before {
				w, next = next, w
				break
			}
		}
		if !(loss < before*(1-tolerance)) {
			break
		}
	}
	for j, c := range centre {
		w[n] -= w[j] * float64(c)
	}
	return w
}

// hinge is the loss of MaxMargin. Each row is y (x - centre, 1).
type hinge struct {
	cost         float64
	rows, active [][]float64
}

// at returns the loss at w, and makes the rows inside the margin the active ones.
func (h *hinge) at(w []float64) float64 {
	normal := w[:len(w)-1]
	loss := floats.Dot(normal, normal)
	h.active = h.active[:0]
	for _, row := range h.rows {
		if short := 1 - floats.Dot(row, w); short > 0 {
			loss, h.active = loss+h.cost*short*short, append(h.active, row)
		}
	}
	return loss / 2
}

// apply writes H v - target * cost * (the sum of the active rows), for the
// Hessian H: with a target of 1 that is the gradient at v.
func (h *hinge) apply(dst, v []float64, target float64) {
	copy(dst, v)
	dst[len(dst)-1] *= 1e-6 // the offset is all but free
	for _, row := range h.active {
		floats.AddScaled(dst, h.cost*(floats.Dot(row, v)-target), row)
	}
}

func (h *hinge) newton(w []float64) []float64 {
	const iterations, tolerance = 25, 1e-3
	step, residual, image := make([]float64, len(w)), make([]float64, len(w)), make([]float64, len(w))
	h.apply(residual, w, 1)
	floats.Scale(-1, residual)
	direction, size := slices.Clone(residual), floats.Dot(residual, residual)
	for i, goal := 0, tolerance*size; i < iterations && size > goal; i++ {
		h.apply(image, direction, 0)
		length := size / floats.Dot(direction, image)
		floats.AddScaled(step, length, direction)
		floats.AddScaled(residual, -length, image)
		before := size
		size = floats.Dot(residual, residual)
		floats.AddScaledTo(direction, residual, size/before, direction)
	}
	return step
}
