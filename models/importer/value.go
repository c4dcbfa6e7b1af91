package importer

import (
	"slices"

	"github.com/orient/orient/models"
)

// stage says what a value of an ONNX graph is to a dense classifier.
type stage int

const (
	stageAbsent        stage = iota // an optional input that was left out
	stageConstant                   // weights, a shape or labels
	stageInputs                     // the inputs, perhaps shifted and scaled
	stageMissing                    // which of the inputs are NaN
	stageLayers                     // the outputs of a layer
	stageComplement                 // 1 minus the probability of the second of two classes
	stageProbabilities              // anything that is in the order of the last layer's scores, and feeds no layer
	stageIndex                      // the index of the best score
	stageLabels                     // the label for that index, or the probabilities by label
)

// value is what is known of one value of a graph. It is never modified, so graphs may branch.
type value struct {
	stage    stage
	constant *tensor

	shape              []float64 // of the inputs, with 0 for a side that is not fixed
	shift, scale, fill []float64 // each has a number for each input, or one for all; fill may be nil
	top                *layer    // the last layer so far
	squeezed           bool      // its one output is a list and no longer a column, so no layer can follow
	classes            []string
}

// layer is a dense layer, on top of those below.
type layer struct {
	models.Layer
	below *layer
}

func constant(t *tensor) value { return value{stage: stageConstant, constant: t} }

func (l *layer) sameAs(other *layer) bool {
	return &l.Weight.Data[0] == &other.Weight.Data[0] && &l.Bias[0] == &other.Bias[0] && l.Gain == other.Gain &&
		l.Activation == other.Activation
}

// width is how many numbers of each row an operation on the value may have to handle.
func (v value) width() int {
	if v.top != nil {
		return len(v.top.Bias)
	}
	return max(len(v.shift), len(v.scale))
}

// at returns the value at another stage.
func (v value) at(s stage) value {
	v.stage = s
	return v
}

// withTop returns the value with a changed copy of its last layer.
func (v value) withTop(change func(*layer)) value {
	top := *v.top
	change(&top)
	v.top = &top
	return v
}

// acrossRow reports whether an axis is the one along which a row's numbers lie.
func (v value) acrossRow(axis int64) bool {
	return !v.squeezed && (axis == -1 || axis == int64(len(v.shape)-1))
}

// network returns the layers that lead to the value.
func (v value) network() *network {
	n := &network{classes: v.classes}
	for l := v.top; l != nil; l = l.below {
		n.layers = append(n.layers, l.Layer)
	}
	slices.Reverse(n.layers)
	inputs := n.layers[0].Weight.Cols
	n.shift, n.scale = narrow(broadcast(v.shift, inputs), 1), narrow(broadcast(v.scale, inputs), 1)
	if v.fill != nil {
		n.fill = narrow(broadcast(v.fill, inputs), 1)
	}
	return n
}

// broadcast returns a row of the given width, repeating a single number. It returns nil for a row of another width.
func broadcast(row []float64, width int) []float64 {
	switch len(row) {
	case width:
		return row
	case 1:
		return slices.Repeat(row, width)
	}
	return nil
}
