package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// transpose takes a vector's worth of rows at a time, and half as many columns. Shuffles that cross
// the 128-bit parts of a register are the slow ones, so the loads do that work where they can.
func (x isa) transpose() {
	x.begin("transpose", "dst []float32, dstStride int, src []float32, srcStride, rows, cols int")
	dst, src, cols := base("dst"), base("src"), integer("cols")
	to, from := newRows(stride("dstStride")), newRows(stride("srcStride"))
	loop("rows", U32(0), U32(x.lanes), integer("rows"), func(i register) {
		out := GP64()
		LEAQ(at(dst, i), out)
		store := func(column func(k int) vector) {
			for k := range 4 {
				VMOVUPS(column(k), to.at(out, k))
			}
			LEAQ(to.at(out, 4), out)
		}
		loop("cols", U32(0), U32(x.lanes/2), cols, func(j register) {
			in := GP64()
			LEAQ(at(src, j), in)
			upper := x.transposeParts(x.eightRows(from, in))
			if x.lanes == 8 {
				store(func(k int) vector { return upper[k] })
				return
			}
			// The even parts of a register now hold column k, and the odd ones column k + 4.
			lower := x.transposeParts(x.eightRows(from, in))
			for _, parts := range []uint64{0b10_00_10_00, 0b11_01_11_01} {
				store(func(k int) vector {
					column := x.vector()
					VSHUFF32X4(Imm(parts), lower[k], upper[k], column)
					return column
				})
			}
		})
		for range x.lanes / 8 {
			LEAQ(from.at(src, 8), src)
		}
	})
	end()
}

// eightRows loads rows k and k + 4 into the halves of register k, and moves in past them.
func (x isa) eightRows(from rows, in register) (r [4]vector) {
	for k := range r {
		r[k] = x.vector()
		if x.lanes == 8 {
			VMOVUPS(from.at(in, k), r[k].AsX())
		} else {
			VMOVUPS(from.at(in, k), r[k].AsY())
		}
	}
	LEAQ(from.at(in, 4), in)
	for k := range r {
		if x.lanes == 8 {
			VINSERTF128(Imm(1), from.at(in, k), r[k], r[k])
		} else {
			VINSERTF32X8(Imm(1), from.at(in, k), r[k], r[k])
		}
	}
	LEAQ(from.at(in, 4), in)
	return r
}

// transposeParts transposes the 4 x 4 matrix that lies in each 128-bit part of four registers.
func (x isa) transposeParts(r [4]vector) (columns [4]vector) {
	for k, unpack := range []func(...Op){VUNPCKLPS, VUNPCKHPS} {
		a, b := x.apply(unpack, r[0], r[1]), x.apply(unpack, r[2], r[3])
		columns[2*k], columns[2*k+1] = x.apply(VUNPCKLPD, a, b), x.apply(VUNPCKHPD, a, b)
	}
	return columns
}
