package onnx

import (
	"math"
	"slices"

	"github.com/orient/orient/datasets"
)

// TakesFloat64 reports whether a model's features are float64, as they are when
// float32 would lose the differences in one of its columns.
func TakesFloat64(s *datasets.Schema) bool {
	return slices.ContainsFunc(s.Columns, func(c datasets.Column) bool { return c.Precise })
}

// features declares the graph's input, and returns the network's inputs as [datasets.Schema.Encode] makes them.
func (b *builder) features(s *datasets.Schema) string {
	x, dataType := "features", floatType
	vector := b.vector
	if TakesFloat64(s) {
		dataType = doubleType
		vector = func(data []float32) string { return b.cast(b.vector(data), doubleType) }
	}
	b.graph = append(b.graph, graphInput(x, dataType, s.Features())...)

	// Taking NaN from a column that held nothing in training makes it missing.
	offsets := s.Offsets()[:s.Features()]
	var marked []int64 // the first feature of each column that marks its missing values
	first := 0
	for _, c := range s.Columns {
		if c.Empty {
			offsets[first] = math.NaN()
		}
		if c.MarksMissing {
			marked = append(marked, int64(first))
		}
		first += c.Features()
	}
	if slices.ContainsFunc(offsets, func(offset float64) bool { return offset != 0 }) {
		x = b.node("Sub", x, b.cast(typedVector(b, doubleType, offsets), dataType))
	}
	missing := b.node("IsNaN", x)
	x = b.node("Where", missing, vector(s.Fill[:s.Features()]), x)
	if marked != nil {
		marks := b.columns(b.cast(missing, dataType), marked)
		x = b.nodeWith("Concat", []string{x, marks}, nodeAttribute("axis", 1))
	}
	x = b.node("Div", b.node("Sub", x, vector(s.Shift)), vector(s.Scale))
	if dataType == doubleType {
		return b.cast(x, floatType)
	}
	return x
}

// columns picks some columns of x.
func (b *builder) columns(x string, picked []int64) string {
	return b.nodeWith("Gather", []string{x, typedVector(b, int64Type, picked)}, nodeAttribute("axis", 1))
}

func typedVector[T float64 | int64](b *builder, dataType int, data []T) string {
	name := b.name("constant")
	b.graph = append(b.graph, graphInitializer(name, dataType, data, []int{len(data)})...)
	return name
}
