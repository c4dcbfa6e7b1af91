package importer

import (
	"encoding/binary"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// mostFields bounds the fields of a whole file. Weights are packed, so a dense network has only hundreds.
const mostFields = 1 << 19

var errMalformed = errors.New("it is neither ONNX nor safetensors, or it is damaged or cut short; export it again")

// field is one field of a protocol buffer. Its data is in the file, and is not copied.
type field struct {
	number protowire.Number
	data   []byte // the contents of a string or message, or the encoding of a number
}

// message is the fields of a protocol buffer, in order. A field that is absent reads as zero.
type message []field

// wire reads protocol buffers. After its first error it returns only zeros, so a caller need look only at the end.
type wire struct {
	fields int
	err    error
}

func (w *wire) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *wire) parse(data []byte) (m message) {
	for len(data) > 0 && w.err == nil {
		number, kind, tagSize := protowire.ConsumeTag(data)
		if tagSize < 0 || kind == protowire.StartGroupType {
			w.fail(errMalformed)
			break
		}
		data = data[tagSize:]
		size := protowire.ConsumeFieldValue(number, kind, data)
		if size < 0 {
			w.fail(errMalformed)
			break
		}
		contents := data[:size]
		if kind == protowire.BytesType {
			contents, _ = protowire.ConsumeBytes(data)
		}
		m, data = append(m, field{number, contents}), data[size:]
		w.fields++
		if w.fields > mostFields {
			w.fail(fmt.Errorf("it has more than %d fields, so it is no dense network", mostFields))
		}
	}
	if w.err != nil {
		return nil
	}
	return m
}

// path follows a singular field at each level.
func (w *wire) path(m message, numbers ...protowire.Number) message {
	for _, number := range numbers {
		m = w.parse(m.last(number))
	}
	return m
}

// all returns each occurrence of a repeated field.
func (m message) all(number protowire.Number) (data [][]byte) {
	for _, f := range m {
		if f.number == number {
			data = append(data, f.data)
		}
	}
	return data
}

// last returns a singular field, or nil.
func (m message) last(number protowire.Number) (data []byte) {
	for _, f := range m {
		if f.number == number {
			data = f.data
		}
	}
	return data
}

func (m message) text(number protowire.Number) string { return string(m.last(number)) }

func (m message) texts(number protowire.Number) (texts []string) {
	for _, data := range m.all(number) {
		texts = append(texts, string(data))
	}
	return texts
}

func (m message) integer(number protowire.Number) int64 {
	value, _ := binary.Uvarint(m.last(number))
	return int64(value)
}

// joined returns the encodings of a repeated number. They are the same whether or not it was packed.
func (m message) joined(number protowire.Number) (data []byte) {
	for _, part := range m.all(number) {
		data = append(data, part...)
	}
	return data
}

// integers reads a repeated integer. Only shapes and labels are stored so, and they count as fields.
func (w *wire) integers(m message, number protowire.Number) (values []int64) {
	for data := m.joined(number); len(data) > 0; w.fields++ {
		value, size := binary.Uvarint(data)
		if size <= 0 || w.fields > mostFields {
			w.fail(errMalformed)
			return nil
		}
		values, data = append(values, int64(value)), data[size:]
	}
	return values
}
