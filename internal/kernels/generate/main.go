// Command generate writes the assembly kernels. Each is described once, and
// emitted for AVX2 and AVX-512; ../plain.go says what each computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func main() {
	ConstraintExpr("amd64")
	avx512.product(4, 6, 4, 2, 1)
	avx512.product(2, 8, 4, 2, 1)
	avx512.product(1, 8, 4, 2, 1)
	avx2.product(2, 6, 4, 2, 1)
	for _, x := range []isa{avx512, avx2} {
		x.activations()
		x.optimizers()
		x.addRowSums()
		x.transpose()
		x.squaredError()
		x.softmax()
		x.pickedRows()
		x.pointwise()
		x.spread()
		x.draw()
	}
	prefetch()
	control()
	Generate()
}

func control() {
	TEXT("Pause", NOSPLIT, "func()")
	Doc("Pause tells the processor that the thread is spinning.")
	PAUSE()
	RET()

	TEXT("readMXCSR", NOSPLIT, "func() uint32")
	slot, mode := AllocLocal(8), GP32()
	STMXCSR(slot)
	MOVL(slot, mode)
	Store(mode, ReturnIndex(0))
	RET()

	TEXT("writeMXCSR", NOSPLIT, "func(mode uint32)")
	slot = AllocLocal(8)
	MOVL(Load(Param("mode"), GP32()), slot)
	LDMXCSR(slot)
	RET()
}

// loop emits body for i = from, from+step, ... below end. It runs at least once.
func loop(label string, from, step, end Op, body func(i register)) {
	i := GP64()
	MOVQ(from, i)
	Label(label)
	body(i)
	ADDQ(step, i)
	CMPQ(i, end)
	JLT(LabelRef(label))
}
