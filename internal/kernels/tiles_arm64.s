#include "neon_arm64.h"

#define ADD_TO(sum, x) VFADD(x, sum, sum)

// func addRowSumsNEON(dst, tile []float32, lanes int)
TEXT ·addRowSumsNEON(SB), NOSPLIT, $0-56
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD tile_base+24(FP), R2

row:
	EACH(CLEAR)
	MOVD lanes+48(FP), R3

next:
	VLD1.P  64(R2), SECOND
	EACH(ADD_TO)
	REPEAT(16, R3, next)
	ADD_LANES
	FMOVS   (R0), F1
	FADDS   F1, F0
	FMOVS.P F0, 4(R0)
	REPEAT(1, R1, row)
	RET

// Interleaving rows i and i+2 into rows 2i and 2i+1, twice, transposes a block of 4 x 4.
#define INTERLEAVE(a, b, c, d, e, f, g, h) \
	VZIP1 c.S4, a.S4, e.S4; VZIP2 c.S4, a.S4, f.S4; \
	VZIP1 d.S4, b.S4, g.S4; VZIP2 d.S4, b.S4, h.S4
#define READ_ROW(row, unused)  VLD1.P (R6)(R3), [V(row).S4]
#define WRITE_ROW(row, unused) VST1.P [V(row).S4], (R7)(R1)

// func transposeNEON(dst []float32, dstStride int, src []float32, srcStride, rows, cols int)
TEXT ·transposeNEON(SB), NOSPLIT, $0-80
	MOVD dst_base+0(FP), R0
	MOVD dstStride+24(FP), R1
	MOVD src_base+32(FP), R2
	MOVD srcStride+56(FP), R3
	MOVD rows+64(FP), R4
	LSL  $2, R1
	LSL  $2, R3

band: // Four rows of src become four columns of dst.
	MOVD cols+72(FP), R5
	MOVD R0, R7
	MOVD R2, R8

block:
	MOVD R8, R6
	EACH(READ_ROW)
	INTERLEAVE(V0, V1, V2, V3, V4, V5, V6, V7)
	INTERLEAVE(V4, V5, V6, V7, V0, V1, V2, V3)
	EACH(WRITE_ROW)
	ADD  $16, R8
	REPEAT(4, R5, block)
	ADD  $16, R0
	ADD  R3<<2, R2
	REPEAT(4, R4, band)
	RET
