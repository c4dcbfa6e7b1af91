package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The predicates of VCMPPS. Those that begin with "not" hold for NaN.
const (
	equal      = 0x00
	unordered  = 0x03
	less       = 0x11
	atMost     = 0x12
	notAtLeast = 0x19
)

// The modes of rounding to a whole number.
const (
	toNearest = 8
	downward  = 9
)

// pattern returns memory that holds a vector of 32-bit integers.
func pattern(bits uint32) Mem { return constant(math.Float32frombits(bits)) }

// where returns value in the lanes where the predicate holds of a and b, and 0 in the others.
func (x isa) where(a vector, predicate uint64, b, value Op) vector {
	result := x.vector()
	if x.lanes == 16 {
		holds := K()
		VCMPPS(Imm(predicate), b, a, holds)
		VMOVUPS_Z(value, holds, result)
	} else {
		VCMPPS(Imm(predicate), b, a, result)
		VANDPS(value, result, result)
	}
	return result
}

func (x isa) round(v vector, mode uint64) vector {
	result := x.vector()
	if x.lanes == 16 {
		VRNDSCALEPS(Imm(mode), v, result)
	} else {
		VROUNDPS(Imm(mode), v, result)
	}
	return result
}

// unary returns the result of an instruction with one operand.
func (x isa) unary(instruction func(...Op), v vector) vector {
	result := x.vector()
	instruction(v, result)
	return result
}

// binary emits a function of two vectors, of which the second is in memory.
type binary func(a vector, b Mem) vector

// functions returns those of kernels.Function, in order.
func (x isa) functions() []binary {
	arithmetic := func(instruction func(...Op)) binary {
		return func(a vector, b Mem) vector { return x.apply(instruction, a, b) }
	}
	comparison := func(predicate uint64) binary {
		return func(a vector, b Mem) vector { return x.where(a, predicate, b, constant(1)) }
	}
	largest := func(a vector, b Mem) vector {
		return x.apply(VORPS, x.apply(VMAXPS, a, b), x.where(a, unordered, b, pattern(quietNaN)))
	}
	return []binary{
		arithmetic(VMULPS), arithmetic(VADDPS), arithmetic(VSUBPS), arithmetic(VDIVPS), largest,
		comparison(less), comparison(atMost), comparison(equal),
		func(a vector, _ Mem) vector { return x.anyExp(a) },
		func(a vector, _ Mem) vector { return x.log(a) },
		func(a vector, _ Mem) vector { return x.tanh()(a) },
		func(a vector, _ Mem) vector { return x.unary(VSQRTPS, a) },
		func(a vector, _ Mem) vector { return x.sine(a, 0) },
		func(a vector, _ Mem) vector { return x.sine(a, 0.5) },
		func(a vector, _ Mem) vector { return x.round(a, downward) },
	}
}

const quietNaN = 0x7fc00000

func (x isa) pointwise() {
	x.begin("pointwise", "f int, dst, a, b []float32, size, lanes, dstStride, aStride, bStride int")
	f, size, lanes := integer("f"), integer("size"), integer("lanes")
	dst, a, b := base("dst"), base("a"), base("b")
	dstStride, aStride, bStride := stride("dstStride"), stride("aStride"), stride("bStride")
	for i, function := range x.functions() {
		other := fmt.Sprint("after", i)
		CMPQ(f, Imm(uint64(i)))
		JNE(LabelRef(other))
		loop(fmt.Sprint("line", i), U32(0), lanes, size, func(register) {
			loop(fmt.Sprint("lane", i), U32(0), U32(x.lanes), lanes, func(lane register) {
				VMOVUPS(function(x.load(at(a, lane)), at(b, lane)), at(dst, lane))
			})
			ADDQ(dstStride, dst)
			ADDQ(aStride, a)
			ADDQ(bStride, b)
		})
		end()
		Label(other)
	}
	RET()
}

// subtractMultiple sets z -= n c. It takes c in two parts, since one float32 would be too coarse for a large n.
func subtractMultiple(z, n vector, c float64) {
	high := float32(c)
	VFNMADD231PS(constant(high), n, z)
	VFNMADD231PS(constant(float32(c-float64(high))), n, z)
}

func inMemory(values ...float32) (coefficients []Op) {
	for _, f := range values {
		coefficients = append(coefficients, constant(f))
	}
	return coefficients
}

// anyExp is exp for every z. It applies 2^n in two halves, so that it overflows and underflows where e^z does.
func (x isa) anyExp(z vector) vector {
	z = x.clamp(z, x.load(constant(-104)), x.load(constant(89)))
	n := x.unary(VCVTPS2DQ, x.apply(VMULPS, z, constant(math.Log2E)))
	subtractMultiple(z, x.unary(VCVTDQ2PS, n), math.Ln2)
	result := x.polynomial(z, inMemory(1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1, 1))
	half := x.apply(VPSRAD, n, Imm(1))
	for _, exponent := range []vector{half, x.apply(VPSUBD, n, half)} {
		power := x.apply(VPSLLD, x.apply(VPADDD, exponent, pattern(127)), Imm(23))
		result = x.apply(VMULPS, result, power)
	}
	return result
}

// log splits z into 2^n m with m from 1/sqrt(2) to sqrt(2). With s = (m-1) / (m+1), log m = 2 (s + s^3/3 + ...).
func (x isa) log(z vector) vector {
	const smallestNormal, fraction = 0x00800000, 0x007fffff
	lowest, one := constant(1/math.Sqrt2), constant(1)
	above := x.apply(VPSUBD, z, lowest)
	n := x.unary(VCVTDQ2PS, x.apply(VPSRAD, above, Imm(23)))
	m := x.apply(VPADDD, x.apply(VANDPS, above, pattern(fraction)), lowest)
	s := x.apply(VDIVPS, x.apply(VSUBPS, m, one), x.apply(VADDPS, m, one))
	result := x.apply(VMULPS, s, x.polynomial(x.apply(VMULPS, s, s), inMemory(2.0/9, 2.0/7, 2.0/5, 2.0/3, 2)))
	VFMADD231PS(constant(math.Ln2), n, result)

	// The result is finite so far, so adding a special value replaces it.
	infinity := float32(math.Inf(1))
	VADDPS(x.where(z, less, pattern(smallestNormal), constant(-infinity)), result, result)
	VADDPS(x.where(z, equal, constant(infinity), constant(infinity)), result, result)
	return x.apply(VADDPS, result, x.where(z, notAtLeast, constant(0), pattern(quietNaN)))
}

// sine returns sin(z + phase pi). That angle is n pi + r with |r| <= pi/2, so its sine is (-1)^n sin r.
func (x isa) sine(z vector, phase float32) vector {
	n := x.round(x.apply(VADDPS, x.apply(VMULPS, z, constant(1/math.Pi)), constant(phase)), toNearest)
	subtractMultiple(z, x.apply(VSUBPS, n, constant(phase)), math.Pi)
	series := inMemory(-1.0/39916800, 1.0/362880, -1.0/5040, 1.0/120, -1.0/6, 1)
	result := x.clampTo(1)(x.apply(VMULPS, z, x.polynomial(x.apply(VMULPS, z, z), series)))
	return x.apply(VXORPS, result, x.apply(VPSLLD, x.unary(VCVTPS2DQ, n), Imm(31)))
}

func (x isa) spread() {
	x.begin("spread", "dst, numbers []float32, lanes int")
	dst, numbers, lanes := base("dst"), base("numbers"), integer("lanes")
	loop("line", U32(0), U32(1), length("numbers"), func(line register) {
		v := x.vector()
		VBROADCASTSS(at(numbers, line), v)
		loop("lane", U32(0), U32(x.lanes), lanes, func(lane register) { VMOVUPS(v, at(dst, lane)) })
		LEAQ(at(dst, lanes), dst)
	})
	end()
}

func (x isa) draw() {
	x.begin("draw", "dst []float32, keys []uint32, counter uint32")
	dst, keys, lanes := base("dst"), base("keys"), length("keys")
	golden, offset := pattern(0x9e3779b9), x.vector()
	VMOVD(Load(Param("counter"), GP32()), offset.AsX())
	VPBROADCASTD(offset.AsX(), offset)
	VPMULLD(golden, offset, offset)
	fold := func(h vector, bits uint64) vector { return x.apply(VXORPS, h, x.apply(VPSRLD, h, Imm(bits))) }
	loop("line", U32(0), lanes, length("dst"), func(register) {
		loop("lane", U32(0), U32(x.lanes), lanes, func(lane register) {
			h := x.apply(VPADDD, offset, at(keys, lane))
			h = x.apply(VPMULLD, fold(h, 16), pattern(0x7feb352d))
			h = x.apply(VPMULLD, fold(h, 15), pattern(0x846ca68b))
			odd := x.apply(VORPS, x.apply(VPSRLD, fold(h, 16), Imm(8)), pattern(1))
			VMOVUPS(x.apply(VMULPS, x.unary(VCVTDQ2PS, odd), constant(1.0/(1<<24))), at(dst, lane))
		})
		VPADDD(golden, offset, offset)
		LEAQ(at(dst, lanes), dst)
	})
	end()
}
