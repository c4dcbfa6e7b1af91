package onnx

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is encoded fields of a protocol buffer. The numbers below are those of onnx.proto.
type message = []byte

func integer(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(n))
}

func nested(field protowire.Number, fields ...message) message {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(fields...))
}

func text(field protowire.Number, s string) message { return nested(field, []byte(s)) }

const (
	irVersion     = 7
	opset         = 13
	floatType     = 1 // TensorProto.DataType
	int64Type     = 7
	doubleType    = 11
	intAttribute  = 2 // AttributeProto.AttributeType
	intsAttribute = 7
)

func modelProto(graph message, properties ...message) message {
	return slices.Concat(integer(1, irVersion), text(2, "orient"), nested(7, text(2, "orient"), graph),
		nested(8, integer(2, opset)), slices.Concat(properties...))
}

func modelProperty(key string, value []byte) message {
	return nested(14, text(1, key), nested(2, value))
}

func graphNode(op, output string, inputs []string, attributes ...message) message {
	fields := []message{text(2, output), text(4, op)}
	for _, input := range inputs {
		fields = append(fields, text(1, input))
	}
	return nested(1, append(fields, attributes...)...)
}

func nodeAttribute(name string, n int) message {
	return nested(5, text(1, name), integer(3, n), integer(20, intAttribute))
}

// listAttribute is a list of one integer.
func listAttribute(name string, n int) message {
	return nested(5, text(1, name), integer(8, n), integer(20, intsAttribute))
}

func graphInitializer[T float32 | float64 | int64](name string, dataType int, data []T, shape []int) message {
	raw, _ := binary.Append(nil, binary.LittleEndian, data) // cannot fail for these types
	fields := []message{integer(2, dataType), text(8, name), nested(9, raw)}
	for _, side := range shape {
		fields = append(fields, integer(1, side))
	}
	return nested(5, fields...)
}

func graphInput(name string, dataType, width int) message {
	return nested(11, matrixInfo(name, dataType, width))
}

func graphOutput(name string, width int) message {
	return nested(12, matrixInfo(name, floatType, width))
}

// matrixInfo is the ValueInfoProto of any number of rows.
func matrixInfo(name string, dataType, width int) message {
	shape := nested(2, nested(1, text(2, "rows")), nested(1, integer(1, width)))
	return slices.Concat(text(1, name), nested(2, nested(1, integer(1, dataType), shape)))
}
