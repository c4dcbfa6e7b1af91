package importer

import (
	"encoding/binary"
	"math"
	"slices"
)

// format is a way to store a number, little-endian.
type format struct {
	size int
	read func([]byte) float64
}

var (
	float16  = format{2, func(b []byte) float64 { return half(binary.LittleEndian.Uint16(b)) }}
	bfloat16 = format{2, func(b []byte) float64 { return single(uint32(binary.LittleEndian.Uint16(b)) << 16) }}
	binary32 = format{4, func(b []byte) float64 { return single(binary.LittleEndian.Uint32(b)) }}
	binary64 = format{8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }}
	signed32 = format{4, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) }}
	signed64 = format{8, func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) }}
	boolean  = format{1, func(b []byte) float64 { return float64(b[0]) }}
)

func single(bits uint32) float64 { return float64(math.Float32frombits(bits)) }

// half reads IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
func half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	var x float64
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent < 31:
		x = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		x = math.Inf(1)
	default:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}

// decode reads data, whose length is a multiple of the format's size.
func (f format) decode(data []byte) []float64 {
	numbers := make([]float64, 0, len(data)/f.size)
	for number := range slices.Chunk(data, f.size) {
		numbers = append(numbers, f.read(number))
	}
	return numbers
}

// narrow rounds factor times each number to float32.
func narrow(numbers []float64, factor float64) []float32 {
	rounded := make([]float32, len(numbers))
	for i, x := range numbers {
		rounded[i] = float32(factor * x)
	}
	return rounded
}
