package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// rows addresses the rows of a matrix from its stride and three times that.
type rows struct{ one, three register }

func newRows(stride register) rows {
	three := GP64()
	LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, three)
	return rows{stride, three}
}

// at is row i after base, for i of 0 to 4, 6 or 8.
func (r rows) at(base register, i int) Mem {
	switch {
	case i == 0:
		return Mem{Base: base}
	case i%3 == 0:
		return Mem{Base: base, Index: r.three, Scale: uint8(i / 3)}
	}
	return Mem{Base: base, Index: r.one, Scale: uint8(i)}
}

// product emits the kernel for a strip of C that is some vectors wide. It goes
// down the strip in blocks, of the first height that fits, held in registers.
func (x isa) product(vectors int, heights ...int) {
	x.begin(fmt.Sprint("product", vectors*x.lanes), "c, a, b *float32, bias []float32, rows, depth, stride, aRow, aDepth, start int")
	p := strip{
		isa: x, vectors: vectors,
		c: integer("c"), a: integer("a"), bias: base("bias"),
		stride: stride("stride"), aRows: newRows(stride("aRow")), aDepth: stride("aDepth"),
	}
	left := integer("rows")
	for _, height := range heights {
		label := func(name string) string { return fmt.Sprint(name, height) }
		Label(label("block"))
		CMPQ(left, U32(height))
		JLT(LabelRef(label("done")))
		sums := p.start(height, label)
		p.accumulate(sums, label("depth"))
		p.store(sums)
		SUBQ(U32(height), left)
		JMP(LabelRef(label("block")))
		Label(label("done"))
	}
	end()
}

// strip is the registers that move down a strip of C.
type strip struct {
	isa
	vectors                    int
	c, a, bias, stride, aDepth register
	aRows                      rows
}

func (p strip) vectorAt(row register, j int) Mem { return Mem{Base: row, Disp: 4 * p.lanes * j} }

// start returns a block of sums that hold zero, the bias or C, as kernels.Start says.
func (p strip) start(height int, label func(string) string) [][]vector {
	sums := make([][]vector, height)
	for i := range sums {
		for range p.vectors {
			sums[i] = append(sums[i], p.zero())
		}
	}
	CMPQ(integer("start"), U32(1))
	JLT(LabelRef(label("started")))
	JEQ(LabelRef(label("bias")))
	c := clone(p.c)
	for _, row := range sums {
		for j, sum := range row {
			VMOVUPS(p.vectorAt(c, j), sum)
		}
		ADDQ(p.stride, c)
	}
	JMP(LabelRef(label("started")))
	Label(label("bias"))
	for i, row := range sums {
		for _, sum := range row {
			VBROADCASTSS(Mem{Base: p.bias, Disp: 4 * i}, sum)
		}
	}
	ADDQ(U32(4*height), p.bias)
	Label(label("started"))
	return sums
}

// accumulate adds, for each k, column k of A times row k of B.
func (p strip) accumulate(sums [][]vector, label string) {
	b, depth, a := integer("b"), integer("depth"), []register{clone(p.a)}
	if len(sums) > 4 {
		a = append(a, GP64())
		LEAQ(p.aRows.at(p.a, 4), a[1])
	}
	Label(label)
	var row []vector
	for j := range p.vectors {
		row = append(row, p.load(p.vectorAt(b, j)))
	}
	for i := range sums {
		weight := p.aRows.at(a[i/4], i%4)
		if p.vectors == 1 {
			VFMADD231PS_BCST(weight, row[0], sums[i][0])
			continue
		}
		w := p.vector()
		VBROADCASTSS(weight, w)
		for j := range row {
			VFMADD231PS(w, row[j], sums[i][j])
		}
	}
	for _, column := range a {
		ADDQ(p.aDepth, column)
	}
	ADDQ(p.stride, b)
	DECQ(depth)
	JNZ(LabelRef(label))
}

func (p strip) store(sums [][]vector) {
	for _, row := range sums {
		for j, sum := range row {
			VMOVUPS(sum, p.vectorAt(p.c, j))
		}
		ADDQ(p.stride, p.c)
	}
	LEAQ(p.aRows.at(p.a, len(sums)), p.a)
}
