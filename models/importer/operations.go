package importer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

// operations holds every operation that can be imported. Each accepts only the uses that a dense classifier has for it.
var operations = map[string]func(*node) (value, error){
	// Constants and shapes.
	"Constant": constantOp, "Transpose": transpose, "Shape": shapeOp, "Gather": gather, "Unsqueeze": unsqueeze,
	"Identity": identity, "Dropout": identity, "Cast": cast, "Flatten": flatten, "Reshape": reshape, "Squeeze": squeeze,
	// Preprocessing.
	"IsNaN": isNaN, "Where": where, "ai.onnx.ml.Scaler": scaler, "Sub": subtract, "Div": divide,
	// Layers.
	"Gemm": gemm, "MatMul": matMul, "Add": add, "Mul": multiply, "Clip": clip,
	"Relu": activate(graph.ReLU), "Tanh": activate(graph.Tanh), "Sigmoid": activate(graph.Sigmoid),
	// From scores to a class.
	"Softmax": softmax, "LogSoftmax": softmax, "Concat": concat, "ArgMax": argMax,
	"ai.onnx.ml.ArrayFeatureExtractor": lookUpLabel, "ai.onnx.ml.ZipMap": zipMap,
}

var errMisplaced = errors.New("this use of it is no part of a plain chain of dense layers, and cannot be imported")

// only returns a value if the node was used as it may be.
func only(allowed bool, v value) (value, error) {
	if !allowed {
		return value{}, errMisplaced
	}
	return v, nil
}

func matMul(n *node) (value, error) {
	weight := n.in[1].constant
	if !weight.isMatrix() {
		return value{}, errMisplaced
	}
	return n.in[0].addLayer(weight.transposed(), 1)
}

// gemm is alpha A B + beta C, where B may be transposed first.
func gemm(n *node) (value, error) {
	weight := n.in[1].constant
	if !weight.isMatrix() || n.integer("transA", 0) != 0 {
		return value{}, errMisplaced
	}
	if n.integer("transB", 0) == 0 {
		weight = weight.transposed()
	}
	v, err := n.in[0].addLayer(weight, n.number("alpha", 1))
	if err != nil || n.in[2].stage == stageAbsent {
		return v, err
	}
	return v.addBias(n.in[2].constant, n.number("beta", 1))
}

// addLayer applies factor times a matrix, which has a row for each unit.
func (v value) addLayer(weight *tensor, factor float64) (value, error) {
	units, inputs := int(weight.shape[0]), int(weight.shape[1])
	if v.stage != stageInputs && v.stage != stageLayers || len(v.shape) > 2 || v.squeezed {
		return value{}, errMisplaced
	}
	fits := v.width() == inputs
	if v.stage == stageInputs {
		declared := v.shape[len(v.shape)-1]
		fits = (declared == 0 || declared == float64(inputs)) && broadcast(v.shift, inputs) != nil &&
			broadcast(v.scale, inputs) != nil && (v.fill == nil || broadcast(v.fill, inputs) != nil)
	}
	if !fits {
		return value{}, fmt.Errorf("its weights take %d inputs, which is not what comes before it", inputs)
	}
	matrix := datasets.Matrix{Rows: units, Cols: inputs, Data: narrow(weight.numbers, factor)}
	v.top = &layer{models.Layer{Weight: matrix, Bias: make([]float32, units), Gain: 1}, v.top}
	return v.at(stageLayers), nil
}

// isSum reports whether the value is a layer's W x + b, with no activation yet.
func (v value) isSum() bool { return v.stage == stageLayers && v.top.Activation == graph.Linear }

func (v value) addBias(bias *tensor, factor float64) (value, error) {
	if !v.isSum() || v.top.Gain != 1 || !bias.isRow() || broadcast(bias.numbers, v.width()) == nil {
		return value{}, errMisplaced
	}
	return v.withTop(func(l *layer) {
		l.Bias = slices.Clone(l.Bias)
		for i, b := range broadcast(bias.numbers, len(l.Bias)) {
			l.Bias[i] += float32(factor * b)
		}
	}), nil
}

// commuted returns the inputs of an Add or a Mul, with the constant second.
func (n *node) commuted() (value, *tensor) {
	if n.in[0].stage == stageConstant {
		return n.in[1], n.in[0].constant
	}
	return n.in[0], n.in[1].constant
}

func add(n *node) (value, error) {
	v, c := n.commuted()
	if v.stage == stageInputs {
		return v.rescale(c, added)
	}
	return v.addBias(c, 1)
}

func multiply(n *node) (value, error) {
	v, c := n.commuted()
	if v.stage == stageInputs {
		return v.rescale(c, multiplied)
	}
	if !v.isSum() || !(c.scalar() > 0) {
		return value{}, errMisplaced
	}
	return v.withTop(func(l *layer) { l.Gain *= float32(c.scalar()) }), nil
}

func activate(activation graph.Activation) func(*node) (value, error) {
	return func(n *node) (value, error) {
		if !n.in[0].isSum() {
			return value{}, errMisplaced
		}
		return n.in[0].withTop(func(l *layer) { l.Activation = activation }), nil
	}
}

// clip has its ends for attributes before opset 11, and for inputs since.
func clip(n *node) (value, error) {
	ends := [2]float64{n.number("min", math.Inf(-1)), n.number("max", math.Inf(1))}
	for i, end := range n.in[1:] {
		if end.stage != stageAbsent {
			ends[i] = end.constant.scalar()
		}
	}
	switch {
	case ends == [2]float64{-1, 1}:
		return activate(graph.HardTanh)(n)
	case ends[0] == 0 && ends[1] >= math.MaxFloat32:
		return activate(graph.ReLU)(n)
	}
	return value{}, fmt.Errorf("it clips to %v, and only [-1 1], which is hard tanh, or ReLU can be imported", ends)
}

func softmax(n *node) (value, error) {
	v := n.in[0]
	return only(v.stage == stageLayers && v.width() > 1 && v.acrossRow(n.integer("axis", -1)), v.at(stageProbabilities))
}

// concat joins 1 - p to p, as skl2onnx does for two classes, or joins the sides of a shape.
func concat(n *node) (value, error) {
	first, second := n.in[0], n.in[1]
	if n.in[2].stage != stageAbsent {
		return value{}, errMisplaced
	}
	if first.constant.isSide() && second.constant.isSide() {
		return constant(sides(first.constant.scalar(), second.constant.scalar())), nil
	}
	joins := first.stage == stageComplement && second.stage == stageLayers && first.top == second.top
	return only(joins && second.acrossRow(n.integer("axis", 0)), second.at(stageProbabilities))
}

func argMax(n *node) (value, error) {
	v := n.in[0]
	scores := v.stage == stageProbabilities || v.stage == stageLayers && v.width() > 1
	return only(scores && v.acrossRow(n.integer("axis", 0)) && n.integer("select_last_index", 0) == 0, v.at(stageIndex))
}

func lookUpLabel(n *node) (value, error) {
	if n.in[1].stage != stageIndex {
		return value{}, errMisplaced
	}
	return n.in[1].withLabels(n.in[0].constant)
}

func zipMap(n *node) (value, error) {
	if n.in[0].stage != stageProbabilities {
		return value{}, errMisplaced
	}
	labels := n.list("classlabels_strings")
	if labels == nil {
		labels = n.list("classlabels_int64s")
	}
	return n.in[0].withLabels(labels)
}

func (v value) withLabels(labels *tensor) (value, error) {
	if labels != nil {
		v.classes = labels.labels()
	}
	return only(v.classes != nil, v.at(stageLabels))
}
