package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// eachPick finishes a kernel with a loop over the picked rows of a matrix. The body gets each row's address.
func eachPick(body func(i, row register)) {
	matrix, bytes, picks := base("matrix"), stride("stride"), base("picks")
	loop("pick", U32(0), U32(1), length("picks"), func(i register) {
		row := GP64()
		MOVLQSX(at(picks, i), row)
		IMULQ(bytes, row)
		ADDQ(matrix, row)
		body(i, row)
	})
	end()
}

func (x isa) pickedRows() {
	x.begin("dots", "dst, matrix []float32, stride int, picks []int32, x []float32")
	dst, operand, width := base("dst"), base("x"), length("x")
	eachPick(func(i, row register) {
		sum := x.zero()
		loop("lane", U32(0), U32(x.lanes), width, func(j register) {
			VFMADD231PS(at(row, j), x.load(at(operand, j)), sum)
		})
		VMOVSS(x.addLanes(sum), at(dst, i))
	})

	x.begin("combine", "dst, matrix []float32, stride int, picks []int32, factors []float32")
	dst, factors, width := base("dst"), base("factors"), length("dst")
	eachPick(func(i, row register) {
		factor := x.vector()
		VBROADCASTSS(at(factors, i), factor)
		loop("lane", U32(0), U32(x.lanes), width, func(j register) {
			sum := x.load(at(dst, j))
			VFMADD231PS(at(row, j), factor, sum)
			VMOVUPS(sum, at(dst, j))
		})
	})
}

func prefetch() {
	const line = 16 // float32 in a cache line
	isa{}.begin("prefetch", "matrix []float32, stride int, picks []int32")
	width := integer("stride")
	eachPick(func(_, row register) {
		loop("line", U32(0), U32(line), width, func(j register) { PREFETCHT1(at(row, j)) })
	})
}
