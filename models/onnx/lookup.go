package onnx

import (
	"io"

	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
)

// WriteLookup writes a constructed classifier whose output "scores" is 1 at the
// predicted class and 0 elsewhere. ONNX has no table of codes, so each row is
// compared with every cluster, by the sum of |s| over the planes on which they
// differ. That is least where d . s is largest, and exactly 0 on an owned code.
func WriteLookup(w io.Writer, m *orientation.Model) error {
	dense, err := m.Dense()
	if err != nil {
		return err
	}
	var b builder
	layers := dense.Network.Layers
	sides, z := b.features(m.Schema), ""
	for _, planes := range layers[:len(layers)-2] {
		z = b.planes(sides, planes)
		sides = b.node("Where", b.node("Less", z, b.scalar(0)), b.scalar(-1), b.scalar(1))
	}
	// A row on a plane is on its positive side, so s must not be 0.
	s := b.node("Mul", sides, b.node("Max", b.node("Abs", b.node("Tanh", z)), b.scalar(1e-30)))

	d, members := layers[len(layers)-2].Weight, layers[len(layers)-1].Weight
	against := func(side float32) string { // the sum of |s| where s is on this side and d is not
		opposite := make([]float32, len(d.Data))
		for i, orientation := range d.Data {
			opposite[i] = (1 - side*orientation) / 2
		}
		inputs := []string{b.node("Relu", b.node("Mul", s, b.scalar(side))), b.constant(opposite, d.Rows, d.Cols)}
		return b.nodeWith("Gemm", inputs, nodeAttribute("transB", 1))
	}
	nearest := b.nodeWith("ArgMin", []string{b.node("Add", against(1), against(-1))}, nodeAttribute("axis", 1))

	classOf, classes := make([]float32, members.Cols), make([]float32, members.Rows)
	for class := range classes {
		classes[class] = float32(class)
		for cluster, member := range members.Row(class) {
			classOf[cluster] += member * float32(class)
		}
	}
	predicted := b.node("Equal", b.node("Gather", b.vector(classOf), nearest), b.vector(classes))
	b.output("scores", b.cast(predicted, floatType), len(classes))
	return b.write(w, m.Schema)
}

// planes returns W x + w0, summed in float64 as the model does: margins can be too small for float32.
func (b *builder) planes(x string, l models.Layer) string {
	inputs := []string{x, b.constant(l.Weight.Data, l.Weight.Rows, l.Weight.Cols), b.vector(l.Bias)}
	for i, input := range inputs {
		inputs[i] = b.cast(input, doubleType)
	}
	return b.cast(b.nodeWith("Gemm", inputs, nodeAttribute("transB", 1)), floatType)
}

func (b *builder) cast(x string, to int) string {
	return b.nodeWith("Cast", []string{x}, nodeAttribute("to", to))
}
