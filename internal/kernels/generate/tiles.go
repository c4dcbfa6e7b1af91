package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func (x isa) addRowSums() {
	x.begin("addRowSums", "dst, tile []float32, lanes int")
	dst, tile, lanes := base("dst"), base("tile"), integer("lanes")
	loop("row", U32(0), U32(1), length("dst"), func(row register) {
		sum := x.zero()
		loop("lane", U32(0), U32(x.lanes), lanes, func(lane register) { VADDPS(at(tile, lane), sum, sum) })
		s := x.addLanes(sum)
		VADDSS(at(dst, row), s, s)
		VMOVSS(s, at(dst, row))
		LEAQ(at(tile, lanes), tile)
	})
	end()
}

// addLanes adds up the lanes of sum, which it overwrites, and returns the register whose first lane is the total.
func (x isa) addLanes(sum vector) register {
	upper := x.vector()
	if x.lanes == 16 {
		VEXTRACTF32X8(Imm(1), sum, upper.AsY())
		VADDPS(upper.AsY(), sum.AsY(), sum.AsY())
	}
	s, u := sum.AsX(), upper.AsX()
	VEXTRACTF128(Imm(1), sum.AsY(), u)
	VADDPS(u, s, s)
	VMOVHLPS(s, s, u)
	VADDPS(u, s, s)
	VMOVSHDUP(s, u)
	VADDSS(u, s, s)
	return s
}

// column emits a pass down one vector of lanes of a loss's tiles.
type column func(label string, body func(gradient, y, t Mem))

// columns finishes a loss kernel with a loop across the lanes, of which perLane has one each.
func (x isa) columns(perLane string, body func(lane register, down column)) {
	gradient, y, t := base("gradient"), base("y"), base("t")
	size, lanes := length("gradient"), length(perLane)
	loop("lane", U32(0), U32(x.lanes), lanes, func(lane register) {
		body(lane, func(label string, row func(gradient, y, t Mem)) {
			loop(label, lane, lanes, size, func(i register) { row(at(gradient, i), at(y, i), at(t, i)) })
		})
	})
	end()
}

func (x isa) squaredError() {
	x.begin("squaredError", "gradient, y, t, squares []float32, scale float32")
	squares, scale := base("squares"), x.scalar("scale")
	x.columns("squares", func(lane register, down column) {
		sum := x.zero()
		down("row", func(gradient, y, t Mem) {
			d := x.apply(VSUBPS, x.load(y), t)
			VFMADD231PS(d, d, sum)
			VMOVUPS(x.apply(VMULPS, d, scale), gradient)
		})
		VMOVUPS(sum, at(squares, lane))
	})
}

func (x isa) softmax() {
	x.begin("softmax", "gradient, y, t, gap, sum []float32, scale float32")
	gaps, sums, scale := base("gap"), base("sum"), x.scalar("scale")
	x.columns("gap", func(lane register, down column) {
		top, dot, sum := x.load(constant(-math.MaxFloat32)), x.zero(), x.zero()
		down("largest", func(_, y, t Mem) {
			v := x.load(y)
			VMAXPS(v, top, top)
			VFMADD231PS(t, v, dot)
		})
		down("exponentials", func(gradient, y, _ Mem) {
			e := x.exp(x.apply(VSUBPS, x.load(y), top))
			VADDPS(e, sum, sum)
			VMOVUPS(e, gradient)
		})
		inverse := x.apply(VDIVPS, x.load(constant(1)), sum)
		down("gradients", func(gradient, _, t Mem) {
			p := x.load(gradient)
			VFMSUB213PS(t, inverse, p)
			VMOVUPS(x.apply(VMULPS, p, scale), gradient)
		})
		VMOVUPS(x.apply(VSUBPS, top, dot), at(gaps, lane))
		VMOVUPS(sum, at(sums, lane))
	})
}

// exp returns e^z for z <= 0, as 2^n e^r with n = round(z / ln 2) and a Taylor
// series in |r| <= ln(2)/2. It is 0 below about -88.
func (x isa) exp(z vector) vector {
	// Adding 1.5 * 2^23 rounds to an integer, which lands in the low bits with the exponent's bias.
	round := constant(1.5*(1<<23) + 127)
	z = x.apply(VMAXPS, x.load(constant(-88)), z)
	power := x.load(constant(math.Log2E))
	VFMADD213PS(round, z, power)
	VFNMADD231PS(constant(math.Ln2), x.apply(VSUBPS, power, round), z)
	VPSLLD(Imm(23), power, power)
	var series []Op
	for _, factorial := range []float32{720, 120, 24, 6, 2, 1, 1} {
		series = append(series, constant(1/factorial))
	}
	return x.apply(VMULPS, x.polynomial(z, series), power)
}
