package importer

import (
	"math"
	"slices"
)

// The operations here change no number. Exporters put them round the layers, to flatten the inputs or the labels.

func identity(n *node) (value, error) { return only(n.in[0].stage != stageAbsent, n.in[0]) }

func cast(n *node) (value, error) {
	v, to := n.in[0], n.integer("to", 0)
	if v.stage == stageIndex || v.stage == stageLabels {
		return only(to == typeInt32 || to == typeInt64 || to == typeString, v)
	}
	return only(v.stage != stageAbsent && v.stage != stageMissing && (to == typeFloat || to == typeDouble), v)
}

func constantOp(n *node) (value, error) {
	m, given := n.attributes["value"]
	if given {
		t, err := n.graph.readTensor(n.graph.path(m, attributeTensor))
		return constant(t), err
	}
	number := n.number("value_float", math.NaN())
	if !math.IsNaN(number) {
		return constant(&tensor{numbers: []float64{number}}), nil
	}
	list := n.list("value_ints")
	return only(list != nil, constant(list))
}

func transpose(n *node) (value, error) {
	matrix, order := n.in[0].constant, n.list("perm")
	if !matrix.isMatrix() || order != nil && !slices.Equal(order.numbers, []float64{1, 0}) {
		return value{}, errMisplaced
	}
	return constant(matrix.transposed()), nil
}

// sides is a shape, as a constant.
func sides(numbers ...float64) *tensor {
	return &tensor{shape: []int64{int64(len(numbers))}, numbers: numbers}
}

// isSide reports whether the tensor could be one side of a shape.
func (t *tensor) isSide() bool { return t != nil && len(t.shape) == 1 && len(t.numbers) == 1 }

// batchSide stands for the number of rows, which a graph may read from its input. It can be no weight.
var batchSide = math.Inf(1)

// shapeOp gives the shape of the inputs, or its first side alone.
func shapeOp(n *node) (value, error) {
	v := n.in[0]
	rank := int64(len(v.shape))
	end := n.integer("end", rank)
	if v.stage != stageInputs || rank < 2 || n.integer("start", 0) != 0 || end < 1 || end > rank {
		return value{}, errMisplaced
	}
	return constant(sides(append([]float64{batchSide}, v.shape[1:end]...)...)), nil
}

// gather takes the number of rows from a shape.
func gather(n *node) (value, error) {
	shape := n.in[0].constant
	isShape := shape.isRow() && shape.numbers[0] == batchSide
	return only(isShape && n.in[1].constant.scalar() == 0, constant(sides(batchSide)))
}

func unsqueeze(n *node) (value, error) { return only(n.in[0].constant.scalar() == batchSide, n.in[0]) }

// rowSize is how many inputs each row has, or 0 if that is not fixed.
func (v value) rowSize() float64 {
	size := 1.0
	for _, side := range v.shape[1:] {
		size *= side
	}
	return size
}

// flattened returns the inputs with one row for each example. Its columns run in row-major order.
func (v value) flattened() value {
	v.shape = []float64{v.shape[0], v.rowSize()}
	return v
}

func flatten(n *node) (value, error) {
	v := n.in[0]
	if v.stage != stageInputs || len(v.shape) < 2 || n.integer("axis", 1) != 1 {
		return value{}, errMisplaced
	}
	return v.flattened(), nil
}

// reshape flattens the inputs or the labels. In a shape, -1 is whatever is left, and 0 copies the side.
func reshape(n *node) (value, error) {
	v, target := n.in[0], n.in[1].constant
	if v.stage == stageIndex || v.stage == stageLabels {
		return v, nil
	}
	if v.stage != stageInputs || len(v.shape) < 2 || !target.isRow() || len(target.numbers) != 2 {
		return value{}, errMisplaced
	}
	rows, size := target.numbers[0], target.numbers[1]
	keepsRows := rows == batchSide || rows == 0 || rows == v.shape[0]
	return only(size == -1 && keepsRows || size > 0 && size == v.rowSize(), v.flattened())
}

// squeeze turns a column of single outputs into a list.
func squeeze(n *node) (value, error) {
	v := n.in[0]
	v.squeezed = true
	return only(v.stage == stageLayers && v.width() == 1, v)
}
