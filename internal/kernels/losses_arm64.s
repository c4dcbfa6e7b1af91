#include "neon_arm64.h"

// A loss goes down its tiles one vector of lanes at a time. The offsets are in bytes.
#define GRADIENTS R0
#define OUTPUTS   R1
#define TARGETS   R2
#define TILE_END  R3
#define LINE_END  R4
#define LANE      R5
#define AT        R6

#define Y      0
#define TARGET 1
#define SUM    2
#define TOP    3
#define DOT    4

#define LOSS_TILES(lanes) \
	MOVD gradient_base+0(FP), GRADIENTS; \
	MOVD gradient_len+8(FP), TILE_END; \
	MOVD y_base+24(FP), OUTPUTS; \
	MOVD t_base+48(FP), TARGETS; \
	MOVD lanes, LINE_END; \
	LSL  $2, TILE_END; \
	LSL  $2, LINE_END; \
	MOVD $0, LANE

// Go's assembler cannot index a whole vector's address by a register.
#define READ(tile, offset, v)  ADD offset, tile, R9; FMOVQ (R9), F(v)
#define WRITE(v, tile, offset) ADD offset, tile, R9; FMOVQ F(v), (R9)
#define DOWN(label)            MOVD LANE, AT; label:
#define NEXT_ROW(label)        ADD LINE_END, AT; CMP TILE_END, AT; BLT label
#define NEXT_LANES(label)      ADD $16, LANE; CMP LINE_END, LANE; BLT label

// func squaredErrorNEON(gradient, y, t, squares []float32, scale float32)
TEXT ·squaredErrorNEON(SB), NOSPLIT, $0-100
	LOSS_TILES(squares_len+80(FP))
	MOVD squares_base+72(FP), R7
	FILL(scale+96(FP), GAIN)

lanes:
	VZERO(SUM)
	DOWN(row)
	READ(OUTPUTS, AT, Y)
	READ(TARGETS, AT, TARGET)
	VFSUB(TARGET, Y, Y)
	VFMLA(Y, Y, SUM)
	VFMUL(GAIN, Y, Y)
	WRITE(Y, GRADIENTS, AT)
	NEXT_ROW(row)
	FMOVQ.P F(SUM), 16(R7)
	NEXT_LANES(lanes)
	RET

// func softmaxNEON(gradient, y, t, gap, sum []float32, scale float32)
TEXT ·softmaxNEON(SB), NOSPLIT, $0-124
	LOSS_TILES(gap_len+80(FP))
	MOVD gap_base+72(FP), R7
	MOVD sum_base+96(FP), R8
	FILL(scale+120(FP), GAIN)
	EXP_CONSTANTS

lanes:
	READ(OUTPUTS, LANE, TOP)
	VZERO(DOT)
	VZERO(SUM)

	DOWN(largest)
	READ(OUTPUTS, AT, Y)
	READ(TARGETS, AT, TARGET)
	VFMAX(Y, TOP, TOP)
	VFMLA(TARGET, Y, DOT)
	NEXT_ROW(largest)

	DOWN(exponentials)
	READ(OUTPUTS, AT, Y)
	VFSUB(TOP, Y, Y)
	EXP(Y, Y)
	VFADD(Y, SUM, SUM)
	WRITE(Y, GRADIENTS, AT)
	NEXT_ROW(exponentials)

	VFDIV(SUM, ONE, S)
	DOWN(gradients)
	READ(GRADIENTS, AT, Y)
	READ(TARGETS, AT, TARGET)
	VFMUL(S, Y, Y)
	VFSUB(TARGET, Y, Y)
	VFMUL(GAIN, Y, Y)
	WRITE(Y, GRADIENTS, AT)
	NEXT_ROW(gradients)

	VFSUB(DOT, TOP, TOP)
	FMOVQ.P F(TOP), 16(R7)
	FMOVQ.P F(SUM), 16(R8)
	NEXT_LANES(lanes)
	RET
