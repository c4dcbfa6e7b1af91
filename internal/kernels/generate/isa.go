package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	register = reg.Register
	vector   = reg.VecVirtual
)

// isa is an instruction set, with the few operations that kernels are written in.
type isa struct {
	name   string
	lanes  int
	vector func() vector
}

var (
	avx2   = isa{"AVX2", 8, YMM}
	avx512 = isa{"AVX512", 16, ZMM}
)

func (x isa) begin(name, parameters string) {
	TEXT(name+x.name, NOSPLIT, "func("+parameters+")")
	Pragma("noescape")
}

func end() {
	VZEROUPPER()
	RET()
}

func integer(name string) register { return Load(Param(name), GP64()) }
func length(name string) register  { return Load(Param(name).Len(), GP64()) }
func base(name string) register    { return Load(Param(name).Base(), GP64()) }

// stride loads a count of float32 as bytes.
func stride(name string) register {
	r := integer(name)
	SHLQ(Imm(2), r)
	return r
}

func clone(r register) register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// at is element i of a slice of float32.
func at(base, i register) Mem { return Mem{Base: base, Index: i, Scale: 4} }

// scalar broadcasts a float32 parameter.
func (x isa) scalar(name string) vector {
	v := x.vector()
	VBROADCASTSS(Load(Param(name), XMM()), v)
	return v
}

var constants = map[uint32]Mem{}

// constant returns memory that holds a vector of f.
func constant(f float32) Mem {
	bits := math.Float32bits(f)
	if _, ok := constants[bits]; !ok {
		constants[bits] = GLOBL(fmt.Sprintf("f%08x", bits), RODATA|NOPTR)
		for offset := 0; offset < 64; offset += 8 {
			DATA(offset, U64(uint64(bits)<<32|uint64(bits)))
		}
	}
	return constants[bits]
}

// hoist loads a constant once where registers are plenty, and else leaves it in memory.
func (x isa) hoist(f float32) Op {
	if x.lanes < 16 {
		return constant(f)
	}
	return x.load(constant(f))
}

func (x isa) load(from Op) vector {
	v := x.vector()
	VMOVUPS(from, v)
	return v
}

func (x isa) zero() vector {
	v := x.vector()
	VXORPS(v, v, v)
	return v
}

// apply returns a op b in a new register; only b may be in memory.
func (x isa) apply(instruction func(...Op), a, b Op) vector {
	v := x.vector()
	instruction(b, a, v)
	return v
}

// clamp passes NaN through: min and max then return their second operand.
func (x isa) clamp(v, low, high vector) vector {
	return x.apply(VMINPS, high, x.apply(VMAXPS, low, v))
}

// polynomial evaluates coefficients, highest power first, by Horner's rule.
func (x isa) polynomial(v vector, coefficients []Op) vector {
	sum := x.load(coefficients[0])
	for _, c := range coefficients[1:] {
		VFMADD213PS(c, v, sum)
	}
	return sum
}

func (x isa) coefficients(values ...float32) (ops []Op) {
	for _, f := range values {
		ops = append(ops, x.hoist(f))
	}
	return ops
}
