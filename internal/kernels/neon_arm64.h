// What the NEON kernels share. plain.go says what each kernel computes.
//
// No kernel names R18, which Apple and Windows reserve, R27, which is the assembler's, R28, which holds the
// goroutine, or R16 and R17, which the linker may use in a jump between functions.

#include "textflag.h"
#include "go_asm.h"
#include "encodings_arm64.h"

// Most loops take Lanes numbers at a time, which are four vectors, from each of up to two operands.
// EACH applies a macro to their four pairs of registers.
#define FIRST  [V0.S4, V1.S4, V2.S4, V3.S4]
#define SECOND [V4.S4, V5.S4, V6.S4, V7.S4]
#define EACH(DO) DO(0, 4); DO(1, 5); DO(2, 6); DO(3, 7)

// REPEAT counts n numbers off a register, and loops while any are left.
#define REPEAT(n, left, label) SUBS $(n), left; BGT label

// Temporaries.
#define S 8
#define T 9
#define U 10
#define N 11

// Constants, which a kernel sets before its loop. P and Q are coefficients, by their power.
#define ONE       12
#define MINUS_ONE 13
#define LOW       14
#define HIGH      15
#define GAIN      16
#define P0        17
#define P1        18
#define P2        19
#define P3        20
#define P4        21
#define P5        22
#define P6        23
#define Q1        24
#define Q2        25
#define Q3        26
#define Q4        27
#define PERIOD    28 // ln 2 or pi, with what float32 drops of it and its inverse
#define RESIDUE   29
#define INVERSE   30

// FILL sets every lane of d to a float32, and FILL_BITS to an integer.
#define FILL(x, d)         FMOVS x, F(d); VDUP0(d, d)
#define FILL_BITS(bits, d) MOVW $(bits), R25; FILL(R25, d)

#define CLEAR(a, b) VZERO(a)

// ADD_LANES leaves the sum of all of FIRST in F0.
#define ADD_LANES VFADD(1, 0, 0); VFADD(3, 2, 2); VFADD(2, 0, 0); VFADDP(0, 0, 0); VFADDP(0, 0, 0)

#define CLAMP(low, high, z) VFMAX(low, z, z); VFMIN(high, z, z)
#define UNIT_CONSTANTS      FILL($1.0, ONE); FILL($-1.0, MINUS_ONE)

// HORNER sets d = sum x + c, and QUARTIC sets U to a polynomial in x.
#define HORNER(sum, x, c, d) VMOV(c, d); VFMLA(x, sum, d)
#define QUARTIC(x, c4, c3, c2, c1, c0) \
	HORNER(c4, x, c3, T); HORNER(T, x, c2, U); HORNER(U, x, c1, T); HORNER(T, x, c0, U)

// REDUCE sets z -= n PERIOD, in two parts, since one float32 would be too coarse for a large n.
#define REDUCE(n, z) VFMLS(PERIOD, n, z); VFMLS(RESIDUE, n, z)

#define TANH_CONSTANTS \
	UNIT_CONSTANTS; FILL($-10.0, LOW); FILL($10.0, HIGH); \
	FILL($0.1337099, P1); FILL($0.0034835613, P2); FILL($2.0407193e-05, P3); FILL($1.3067913e-08, P4); \
	FILL($0.46704307, Q1); FILL($0.0258315, Q2); FILL($0.00032657912, Q3); FILL($7.6606517e-07, Q4)

// TANH is z P(z^2) / Q(z^2).
#define TANH(z, unused) \
	CLAMP(LOW, HIGH, z); \
	VFMUL(z, z, S); \
	QUARTIC(S, P4, P3, P2, P1, ONE); \
	VFMUL(U, z, z); \
	QUARTIC(S, Q4, Q3, Q2, Q1, ONE); \
	VFDIV(U, z, z); \
	CLAMP(MINUS_ONE, ONE, z)

#define EXP_CONSTANTS \
	FILL($-104.0, LOW); FILL($89.0, HIGH); \
	FILL($0.69314718, PERIOD); FILL($-1.9046543e-09, RESIDUE); FILL($1.44269504, INVERSE); \
	FILL($1.0, ONE); FILL($0.5, P2); FILL($0.166666667, P3); \
	FILL($0.0416666667, P4); FILL($0.00833333333, P5); FILL($0.00138888889, P6)

// TIMES_POWER sets d = x 2^n, by adding the integer n, which it overwrites, to the exponent of 1.
#define TIMES_POWER(n, x, d) VSHL(23, n, n); VADD(ONE, n, n); VFMUL(n, x, d)

// EXP is 2^N e^r, with N = round(z / ln 2) and a Taylor series in the rest r.
// It applies 2^N in two halves, so that it overflows and underflows where e^z does.
#define EXP(z, unused) \
	CLAMP(LOW, HIGH, z); \
	VFMUL(INVERSE, z, N); \
	VFCVTNS(N, N); \
	VSCVTF(N, S); \
	REDUCE(S, z); \
	QUARTIC(z, P6, P5, P4, P3, P2); \
	HORNER(U, z, ONE, T); \
	HORNER(T, z, ONE, U); \
	VSSHR(1, N, S); \
	VSUB(S, N, N); \
	TIMES_POWER(S, U, z); \
	TIMES_POWER(N, z, z)
