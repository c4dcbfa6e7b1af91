package kernels

import "math"

// Function is an element-wise function of a, or of a and b. The generator lists them in the same order.
type Function int

// The functions. A comparison gives 1 or 0, and Max gives NaN if either operand is NaN.
// In assembly, Sin and Cos keep their accuracy up to 1e5, and Log takes a denormal number for 0.
const (
	Times Function = iota
	Plus
	Minus
	Divide
	Max
	Less
	AtMost
	Equal
	Exp
	Log
	Tanh
	Sqrt
	Sin
	Cos
	Floor
)

// programKernels are those that element-wise programs run on. They work on lines: one unit's lanes.
type programKernels struct {
	// pointwise goes through size numbers, a line at a time, and moves each slice on by its stride after each.
	pointwise func(f int, dst, a, b []float32, size, lanes, dstStride, aStride, bStride int)
	// Spread fills line i of dst with numbers[i].
	Spread func(dst, numbers []float32, lanes int)
	// Draw fills line i of dst with graph.Draw(key, counter + i), for the key of each lane.
	Draw func(dst []float32, keys []uint32, counter uint32)
}

// Pointwise writes dst = f(a, b), line by line; a function of one operand takes it as both. The slices are equally
// long, except that one of a single line is used for every line. So dst = f(dst, b) folds all of b into one line.
func (s *Set) Pointwise(f Function, dst, a, b []float32, lanes int) {
	size := max(len(dst), len(a), len(b))
	stride := func(x []float32) int {
		if len(x) == lanes {
			return 0
		}
		_ = x[size-1] // assembly cannot check this
		return lanes
	}
	s.pointwise(int(f), dst, a, b, size, lanes, stride(dst), stride(a), stride(b))
}

func pointwise(f int, dst, a, b []float32, size, lanes, dstStride, aStride, bStride int) {
	for line := range size / lanes {
		pointwiseLine(Function(f), dst[line*dstStride:][:lanes], a[line*aStride:][:lanes], b[line*bStride:][:lanes])
	}
}

// pointwiseLine is written so that the compiler inlines each function into a loop of its own.
func pointwiseLine(f Function, dst, a, b []float32) {
	switch f {
	case Times:
		each(dst, a, b, func(a, b float32) float32 { return a * b })
	case Plus:
		add(dst, a, b)
	case Minus:
		each(dst, a, b, func(a, b float32) float32 { return a - b })
	case Divide:
		each(dst, a, b, func(a, b float32) float32 { return a / b })
	case Max:
		each(dst, a, b, func(a, b float32) float32 { return max(a, b) })
	case Less:
		each(dst, a, b, func(a, b float32) float32 { return indicator(a < b) })
	case AtMost:
		each(dst, a, b, func(a, b float32) float32 { return indicator(a <= b) })
	case Equal:
		each(dst, a, b, func(a, b float32) float32 { return indicator(a == b) })
	case Tanh:
		tanh(dst, a, 1)
	default:
		each(dst, a, b, func(a, _ float32) float32 { return float32(fromMath[f](float64(a))) })
	}
}

var fromMath = [...]func(float64) float64{
	Exp: math.Exp, Log: math.Log, Sqrt: math.Sqrt, Sin: math.Sin, Cos: math.Cos, Floor: math.Floor,
}

func each(dst, a, b []float32, f func(a, b float32) float32) {
	for i := range dst {
		dst[i] = f(a[i], b[i])
	}
}

func indicator(holds bool) float32 {
	if holds {
		return 1
	}
	return 0
}

func spread(dst, numbers []float32, lanes int) {
	for i, x := range numbers {
		for lane := range lanes {
			dst[i*lanes+lane] = x
		}
	}
}

func draw(dst []float32, keys []uint32, counter uint32) {
	for ; len(dst) > 0; dst, counter = dst[len(keys):], counter+1 {
		for lane, key := range keys {
			x := key + 0x9e3779b9*counter
			x = (x ^ x>>16) * 0x7feb352d
			x = (x ^ x>>15) * 0x846ca68b
			dst[lane] = float32((x^x>>16)>>8|1) / (1 << 24)
		}
	}
}
