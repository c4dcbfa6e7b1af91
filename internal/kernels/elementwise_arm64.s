#include "neon_arm64.h"

// ACTIVATION is the body of func(dst, x []float32, gain float32), which writes dst = f(gain x).
#define ACTIVATION(f) \
	MOVD dst_base+0(FP), R0; \
	MOVD dst_len+8(FP), R1; \
	MOVD x_base+24(FP), R2; \
	FILL(gain+48(FP), GAIN); \
next: \
	VLD1.P 64(R2), FIRST; \
	EACH(SCALE); \
	EACH(f); \
	VST1.P FIRST, 64(R0); \
	REPEAT(16, R1, next); \
	RET

// SLOPE is the body of func(dst, dy, y []float32, gain float32). Its f multiplies dy by the slope at y.
#define SLOPE(f) \
	MOVD dst_base+0(FP), R0; \
	MOVD dst_len+8(FP), R1; \
	MOVD dy_base+24(FP), R2; \
	MOVD y_base+48(FP), R3; \
	FILL(gain+72(FP), GAIN); \
	FILL($1.0, ONE); \
next: \
	VLD1.P 64(R2), FIRST; \
	VLD1.P 64(R3), SECOND; \
	EACH(f); \
	VST1.P FIRST, 64(R0); \
	REPEAT(16, R1, next); \
	RET

#define SCALE(z, unused)       VFMUL(GAIN, z, z)
#define IDENTITY(z, unused)
#define HARD_TANH(z, unused)   CLAMP(MINUS_ONE, ONE, z)
#define TANH_SLOPE(dy, y)      VMOV(ONE, S); VFMLS(y, y, S); VFMUL(GAIN, S, S); VFMUL(S, dy, dy)
#define HARD_TANH_SLOPE(dy, y) VFMUL(y, y, S); VFCMGE(ONE, S, S); VBIC(S, GAIN, S); VFMUL(S, dy, dy)

TEXT ·scaleNEON(SB), NOSPLIT, $0-52
	ACTIVATION(IDENTITY)

TEXT ·tanhNEON(SB), NOSPLIT, $0-52
	TANH_CONSTANTS
	ACTIVATION(TANH)

TEXT ·hardTanhNEON(SB), NOSPLIT, $0-52
	UNIT_CONSTANTS
	ACTIVATION(HARD_TANH)

TEXT ·tanhSlopeNEON(SB), NOSPLIT, $0-76
	SLOPE(TANH_SLOPE)

TEXT ·hardTanhSlopeNEON(SB), NOSPLIT, $0-76
	SLOPE(HARD_TANH_SLOPE)
