#include "neon_arm64.h"

// After a line, a slice moves on by its skip: the bytes by which its stride exceeds a line.
#define DST      R0
#define A        R1
#define B        R2
#define SIZE     R3
#define LANES    R4
#define DST_SKIP R5
#define A_SKIP   R6
#define B_SKIP   R7
#define LEFT     R8
#define FUNCTION R9

#define SKIP(stride, skip) MOVD stride, skip; SUB LANES, skip; LSL $2, skip
#define CASE(f, kernel)    CMP $(f), FUNCTION; BNE 2(PC); JMP kernel(SB)

// func pointwiseNEON(f int, dst, a, b []float32, size, lanes, dstStride, aStride, bStride int)
TEXT ·pointwiseNEON(SB), NOSPLIT, $0-120
	MOVD f+0(FP), FUNCTION
	MOVD dst_base+8(FP), DST
	MOVD a_base+32(FP), A
	MOVD b_base+56(FP), B
	MOVD size+80(FP), SIZE
	MOVD lanes+88(FP), LANES
	SKIP(dstStride+96(FP), DST_SKIP)
	SKIP(aStride+104(FP), A_SKIP)
	SKIP(bStride+112(FP), B_SKIP)
	UNIT_CONSTANTS
	CASE(const_Times, times<>)
	CASE(const_Plus, plus<>)
	CASE(const_Minus, minus<>)
	CASE(const_Divide, divide<>)
	CASE(const_Max, max<>)
	CASE(const_Less, less<>)
	CASE(const_AtMost, atMost<>)
	CASE(const_Equal, equal<>)
	CASE(const_Exp, exp<>)
	CASE(const_Log, log<>)
	CASE(const_Tanh, tanh<>)
	CASE(const_Sqrt, sqrt<>)
	CASE(const_Sin, sin<>)
	CASE(const_Cos, cos<>)
	CASE(const_Floor, floor<>)
	JMP ·pointwise(SB) // Any other function runs in plain Go.

// LINES is the body of a function's kernel. Its f leaves f(a, b) in a.
#define LINES(f) \
line: \
	MOVD LANES, LEFT; \
next: \
	VLD1.P 64(A), FIRST; \
	VLD1.P 64(B), SECOND; \
	EACH(f); \
	VST1.P FIRST, 64(DST); \
	REPEAT(16, LEFT, next); \
	ADD DST_SKIP, DST; \
	ADD A_SKIP, A; \
	ADD B_SKIP, B; \
	SUBS LANES, SIZE; \
	BGT line; \
	RET

#define TIMES(a, b)   VFMUL(b, a, a)
#define PLUS(a, b)    VFADD(b, a, a)
#define MINUS(a, b)   VFSUB(b, a, a)
#define DIVIDE(a, b)  VFDIV(b, a, a)
#define MAX(a, b)     VFMAX(b, a, a)
#define LESS(a, b)    VFCMGT(a, b, a); VAND(ONE, a, a)
#define AT_MOST(a, b) VFCMGE(a, b, a); VAND(ONE, a, a)
#define EQUAL(a, b)   VFCMEQ(a, b, a); VAND(ONE, a, a)
#define SQRT(a, b)    VFSQRT(a, a)
#define FLOOR(a, b)   VFRINTM(a, a)

TEXT times<>(SB), NOSPLIT, $0;  LINES(TIMES)
TEXT plus<>(SB), NOSPLIT, $0;   LINES(PLUS)
TEXT minus<>(SB), NOSPLIT, $0;  LINES(MINUS)
TEXT divide<>(SB), NOSPLIT, $0; LINES(DIVIDE)
TEXT max<>(SB), NOSPLIT, $0;    LINES(MAX)
TEXT less<>(SB), NOSPLIT, $0;   LINES(LESS)
TEXT atMost<>(SB), NOSPLIT, $0; LINES(AT_MOST)
TEXT equal<>(SB), NOSPLIT, $0;  LINES(EQUAL)
TEXT sqrt<>(SB), NOSPLIT, $0;   LINES(SQRT)
TEXT floor<>(SB), NOSPLIT, $0;  LINES(FLOOR)
TEXT exp<>(SB), NOSPLIT, $0;    EXP_CONSTANTS; LINES(EXP)
TEXT tanh<>(SB), NOSPLIT, $0;   TANH_CONSTANTS; LINES(TANH)

// The logarithm's constants, where tanh has its Q.
#define ZERO           24
#define SMALLEST       25 // of the normal numbers
#define INFINITY       26
#define MINUS_INFINITY 27

// LOG splits z into 2^N m with m from LOW = 1/sqrt(2) to sqrt(2). With s = (m-1) / (m+1), log m = 2 (s + s^3/3 + ...).
#define LOG(z, m) \
	VSUB(LOW, z, N); \
	VSSHR(23, N, N); \
	VSHL(23, N, m); \
	VSUB(m, z, m); \
	VFADD(ONE, m, T); \
	VFSUB(ONE, m, m); \
	VFDIV(T, m, m); /* s */ \
	VFMUL(m, m, S); \
	QUARTIC(S, P4, P3, P2, P1, P0); \
	VFMUL(m, U, U); \
	VSCVTF(N, N); \
	VFMLA(PERIOD, N, U); \
	VFCMGT(z, SMALLEST, T); VBIT(T, MINUS_INFINITY, U); \
	VFCMEQ(z, INFINITY, T); VBIT(T, INFINITY, U); \
	VFCMGE(ZERO, z, T); VORN(T, U, z) /* Unless z >= 0, all bits are set, which is a NaN. */

TEXT log<>(SB), NOSPLIT, $0
	FILL($0.70710678, LOW); FILL($0.69314718, PERIOD)
	FILL($2.0, P0); FILL($0.666666667, P1); FILL($0.4, P2); FILL($0.285714286, P3); FILL($0.222222222, P4)
	VZERO(ZERO); FILL_BITS(0x00800000, SMALLEST)
	FILL_BITS(0x7f800000, INFINITY); FILL_BITS(0xff800000, MINUS_INFINITY)
	LINES(LOG)

#define PHASE 31

// SINE is sin(z + PHASE pi). That angle is N pi + r with |r| <= pi/2, so its sine is (-1)^N sin r.
#define SINE(z, unused) \
	VFMUL(INVERSE, z, N); \
	VFADD(PHASE, N, N); \
	VFRINTN(N, N); \
	VFSUB(PHASE, N, S); \
	REDUCE(S, z); \
	VFMUL(z, z, S); \
	QUARTIC(S, P5, P4, P3, P2, P1); \
	HORNER(U, S, ONE, T); \
	VFMUL(T, z, z); \
	CLAMP(MINUS_ONE, ONE, z); \
	VFCVTNS(N, N); \
	VSHL(31, N, N); \
	VEOR(N, z, z)

TEXT sine<>(SB), NOSPLIT, $0
	FILL($3.14159265, PERIOD); FILL($-8.742278e-08, RESIDUE); FILL($0.318309886, INVERSE)
	FILL($-0.166666667, P1); FILL($0.00833333333, P2); FILL($-0.000198412698, P3)
	FILL($2.75573192e-06, P4); FILL($-2.50521084e-08, P5)
	LINES(SINE)

TEXT sin<>(SB), NOSPLIT, $0; VZERO(PHASE); JMP sine<>(SB)
TEXT cos<>(SB), NOSPLIT, $0; FILL($0.5, PHASE); JMP sine<>(SB)

// func spreadNEON(dst, numbers []float32, lanes int)
TEXT ·spreadNEON(SB), NOSPLIT, $0-56
	MOVD dst_base+0(FP), DST
	MOVD numbers_base+24(FP), A
	MOVD numbers_len+32(FP), SIZE

line:
	VLD1R.P 4(A), [V0.S4]
	MOVD    lanes+48(FP), LEFT

next:
	FSTPQ.P (F0, F0), 32(DST)
	REPEAT(8, LEFT, next)
	REPEAT(1, SIZE, line)
	RET

// The constants of a draw. OFFSET is the counter times GOLDEN.
#define OFFSET  24
#define GOLDEN  25
#define MIX1    26
#define MIX2    27
#define LOW_BIT 28

#define FOLD(bits, h) VUSHR(bits, h, T); VEOR(T, h, h)
#define DRAW(h, unused) \
	VADD(OFFSET, h, h); \
	FOLD(16, h); VMUL(MIX1, h, h); \
	FOLD(15, h); VMUL(MIX2, h, h); \
	FOLD(16, h); VUSHR(8, h, h); VORR(LOW_BIT, h, h); \
	VSCVTF(h, h); VFMUL(GAIN, h, h)

// func drawNEON(dst []float32, keys []uint32, counter uint32)
TEXT ·drawNEON(SB), NOSPLIT, $0-52
	MOVD dst_base+0(FP), DST
	MOVD dst_len+8(FP), SIZE
	MOVD keys_len+32(FP), LANES
	FILL_BITS(0x9e3779b9, GOLDEN); FILL_BITS(0x7feb352d, MIX1); FILL_BITS(0x846ca68b, MIX2); FILL_BITS(1, LOW_BIT)
	FILL($0x1p-24, GAIN)
	FILL(counter+48(FP), OFFSET)
	VMUL(GOLDEN, OFFSET, OFFSET)

line:
	MOVD keys_base+24(FP), A
	MOVD LANES, LEFT

next:
	VLD1.P 64(A), FIRST
	EACH(DRAW)
	VST1.P FIRST, 64(DST)
	REPEAT(16, LEFT, next)
	VADD(GOLDEN, OFFSET, OFFSET)
	SUBS   LANES, SIZE
	BGT    line
	RET
