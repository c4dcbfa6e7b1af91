package modelfile

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/nlpodyssey/safetensors"
)

// Element is a type of number that a File can hold.
type Element interface {
	float32 | float64 | int32 | uint8 | uint64
}

// Put stores a copy of data in a file, as a tensor of the given shape.
func Put[E Element](f *File, name string, data []E, shape ...int) {
	t := tensor{dtype: dtypeOf[E](), shape: make([]uint64, len(shape))}
	for i, side := range shape {
		t.shape[i] = uint64(side)
	}
	t.data, _ = binary.Append(nil, binary.LittleEndian, data) // fails only for types that are no Element
	f.tensors[name] = t
}

// Get returns a copy of a tensor and its shape, which must have dims sides.
func Get[E Element](f *File, name string, dims int) (data []E, shape []int, err error) {
	t, ok := f.tensors[name]
	if !ok || t.dtype != dtypeOf[E]() || len(t.shape) != dims {
		return nil, nil, f.Damaged(fmt.Errorf("it has no %d-dimensional %v tensor %q", dims, dtypeOf[E](), name))
	}
	for _, side := range t.shape {
		if side > math.MaxInt32 { // possible beside a side of 0
			return nil, nil, f.Damaged(fmt.Errorf("tensor %q has shape %v", name, t.shape))
		}
		shape = append(shape, int(side))
	}
	data = make([]E, t.DataLen()/t.dtype.Size())
	_, err = binary.Decode(t.data, binary.LittleEndian, data)
	return data, shape, f.Damaged(err)
}

func dtypeOf[E Element]() safetensors.DType {
	switch any(E(0)).(type) {
	case float32:
		return safetensors.F32
	case float64:
		return safetensors.F64
	case int32:
		return safetensors.I32
	case uint8:
		return safetensors.U8
	}
	return safetensors.U64
}

// tensor is a safetensors.View.
type tensor struct {
	dtype safetensors.DType
	shape []uint64
	data  []byte
}

func (t tensor) DType() safetensors.DType { return t.dtype }
func (t tensor) Shape() []uint64          { return t.shape }
func (t tensor) Data() []byte             { return t.data }
func (t tensor) DataLen() uint64          { return uint64(len(t.data)) }
