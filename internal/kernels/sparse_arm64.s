#include "neon_arm64.h"

#define DST     R0
#define MATRIX  R1
#define STRIDE  R2
#define PICKS   R3
#define COUNT   R4 // the picks that are left
#define OPERAND R5
#define LEFT    R6 // the columns that are left
#define ROW     R7

// PICK points ROW at the next picked row.
#define PICK MOVW.P 4(PICKS), ROW; MUL STRIDE, ROW; ADD ROW<<2, MATRIX, ROW

// func dotsNEON(dst, matrix []float32, stride int, picks []int32, x []float32)
TEXT ·dotsNEON(SB), NOSPLIT, $0-104
	MOVD dst_base+0(FP), DST
	MOVD matrix_base+24(FP), MATRIX
	MOVD stride+48(FP), STRIDE
	MOVD picks_base+56(FP), PICKS
	MOVD picks_len+64(FP), COUNT

pick:
	PICK
	MOVD x_base+80(FP), OPERAND
	MOVD x_len+88(FP), LEFT
	EACH(CLEAR)

next:
	VLD1.P  64(ROW), SECOND
	VLD1.P  64(OPERAND), [V8.S4, V9.S4, V10.S4, V11.S4]
	VFMLA(8, 4, 0); VFMLA(9, 5, 1); VFMLA(10, 6, 2); VFMLA(11, 7, 3)
	REPEAT(16, LEFT, next)
	ADD_LANES
	FMOVS.P F0, 4(DST)
	REPEAT(1, COUNT, pick)
	RET

#define ADD_MULTIPLE(sum, row) VFMLA0(S, row, sum)

// Lanes columns of dst stay in registers while every pick is added to them.
// func combineNEON(dst, matrix []float32, stride int, picks []int32, factors []float32)
TEXT ·combineNEON(SB), NOSPLIT, $0-104
	MOVD dst_base+0(FP), DST
	MOVD dst_len+8(FP), LEFT
	MOVD matrix_base+24(FP), MATRIX
	MOVD stride+48(FP), STRIDE

columns:
	MOVD picks_base+56(FP), PICKS
	MOVD picks_len+64(FP), COUNT
	MOVD factors_base+80(FP), OPERAND
	VLD1 (DST), FIRST

pick:
	PICK
	VLD1    (ROW), SECOND
	FMOVS.P 4(OPERAND), F(S)
	EACH(ADD_MULTIPLE)
	REPEAT(1, COUNT, pick)
	VST1.P  FIRST, 64(DST)
	ADD     $64, MATRIX
	REPEAT(16, LEFT, columns)
	RET

// func prefetch(matrix []float32, stride int, picks []int32)
TEXT ·prefetch(SB), NOSPLIT, $0-56
	MOVD matrix_base+0(FP), MATRIX
	MOVD stride+24(FP), STRIDE
	MOVD picks_base+32(FP), PICKS
	MOVD picks_len+40(FP), COUNT

pick:
	PICK
	MOVD STRIDE, LEFT

line:
	PRFM (ROW), PLDL2KEEP
	ADD  $64, ROW
	REPEAT(16, LEFT, line)
	REPEAT(1, COUNT, pick)
	RET
