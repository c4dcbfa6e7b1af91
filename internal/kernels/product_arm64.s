#include "neon_arm64.h"

// A product goes down a strip of C that is Lanes wide, in blocks of the most rows that fit: 6, 4, 2 or 1.
// A block's sums stay in registers, and grow in the order of k, as on every other processor.

#define C_ROW   R0 // the next row of C, of A and of the bias
#define A_ROW   R1
#define BIAS    R2
#define B_START R3
#define ROWS    R4 // those that are left
#define DEPTH   R5
#define STRIDE  R6 // this and A's strides are in bytes
#define A_DOWN  R7
#define A_ALONG R8
#define START   R9
#define CURSOR  R10 // a row of C, then row k of B
#define COLUMN  R11 // the offset of column k in a row of A
#define K_LEFT  R12

// Each row of a block has a pointer into A, a register for one number of A, and four vectors of sums.
// Row k of B is in V24 to V27.
#define ONE_ROW(DO)   DO(R19, 28, 0, 1, 2, 3)
#define TWO_ROWS(DO)  ONE_ROW(DO); DO(R20, 29, 4, 5, 6, 7)
#define FOUR_ROWS(DO) TWO_ROWS(DO); DO(R21, 30, 8, 9, 10, 11); DO(R22, 31, 12, 13, 14, 15)
#define SIX_ROWS(DO)  FOUR_ROWS(DO); DO(R23, 28, 16, 17, 18, 19); DO(R24, 29, 20, 21, 22, 23)

#define SUMS(s0, s1, s2, s3) [V(s0).S4, V(s1).S4, V(s2).S4, V(s3).S4]

#define POINT(a, w, s0, s1, s2, s3)     MOVD A_ROW, a; ADD A_DOWN, A_ROW
#define FROM_ZERO(a, w, s0, s1, s2, s3) VZERO(s0); VZERO(s1); VZERO(s2); VZERO(s3)
#define FROM_BIAS(a, w, s0, s1, s2, s3) FMOVS.P 4(BIAS), F(w); VDUP0(w, s0); VDUP0(w, s1); VDUP0(w, s2); VDUP0(w, s3)
#define FROM_C(a, w, s0, s1, s2, s3)    VLD1.P (CURSOR)(STRIDE), SUMS(s0, s1, s2, s3)
#define STORE(a, w, s0, s1, s2, s3)     VST1.P SUMS(s0, s1, s2, s3), (C_ROW)(STRIDE)
#define ACCUMULATE(a, w, s0, s1, s2, s3) \
	FMOVS (a)(COLUMN), F(w); \
	VFMLA0(w, 24, s0); VFMLA0(w, 25, s1); VFMLA0(w, 26, s2); VFMLA0(w, 27, s3)

// BLOCKS computes blocks of one height for as long as they fit.
#define BLOCKS(height, EACH_ROW) \
block: \
	CMP $(height), ROWS; \
	BLT done; \
	CMP $const_FromBias, START; \
	BEQ fromBias; \
	CMP $const_FromC, START; \
	BEQ fromC; \
	EACH_ROW(FROM_ZERO); \
	JMP started; \
fromBias: \
	EACH_ROW(FROM_BIAS); \
	JMP started; \
fromC: \
	MOVD C_ROW, CURSOR; \
	EACH_ROW(FROM_C); \
started: \
	EACH_ROW(POINT); \
	MOVD B_START, CURSOR; \
	MOVD $0, COLUMN; \
	MOVD DEPTH, K_LEFT; \
nextK: \
	VLD1.P (CURSOR)(STRIDE), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	EACH_ROW(ACCUMULATE); \
	ADD A_ALONG, COLUMN; \
	REPEAT(1, K_LEFT, nextK); \
	EACH_ROW(STORE); \
	SUB $(height), ROWS; \
	JMP block; \
done:

// func productNEON(c, a, b *float32, bias []float32, rows, depth, stride, aRow, aDepth, start int)
TEXT ·productNEON(SB), NOSPLIT, $0-96
	MOVD c+0(FP), C_ROW
	MOVD a+8(FP), A_ROW
	MOVD b+16(FP), B_START
	MOVD bias_base+24(FP), BIAS
	MOVD rows+48(FP), ROWS
	MOVD depth+56(FP), DEPTH
	MOVD stride+64(FP), STRIDE
	MOVD aRow+72(FP), A_DOWN
	MOVD aDepth+80(FP), A_ALONG
	MOVD start+88(FP), START
	LSL  $2, STRIDE
	LSL  $2, A_DOWN
	LSL  $2, A_ALONG
	JMP  sixRows<>(SB)

// Each height is a function so that it has labels of its own.
TEXT sixRows<>(SB), NOSPLIT, $0
	BLOCKS(6, SIX_ROWS)
	JMP fourRows<>(SB)

TEXT fourRows<>(SB), NOSPLIT, $0
	BLOCKS(4, FOUR_ROWS)
	JMP twoRows<>(SB)

TEXT twoRows<>(SB), NOSPLIT, $0
	BLOCKS(2, TWO_ROWS)
	JMP oneRow<>(SB)

TEXT oneRow<>(SB), NOSPLIT, $0
	BLOCKS(1, ONE_ROW)
	RET
