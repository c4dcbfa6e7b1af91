#include "neon_arm64.h"

#define WEIGHT   0
#define MEAN     1
#define SQUARE   2
#define GRADIENT 3

// The settings. A rest is 1 - beta.
#define KEEP    16
#define STEP    17
#define BETA1   18
#define BETA2   19
#define REST1   20
#define REST2   21
#define EPSILON 22

// DECAY adds beta times the stored moment to the new term in its register, stores that, and moves the pointer on.
#define DECAY(pointer, beta, moment) \
	FMOVQ (pointer), F(T); \
	VFMLA(beta, T, moment); \
	FMOVQ.P F(moment), 16(pointer)

// DESCEND sets weight = keep weight - step direction, and moves the pointer on.
#define DESCEND(pointer, direction) \
	FMOVQ (pointer), F(WEIGHT); \
	VFMUL(KEEP, WEIGHT, WEIGHT); \
	VFMLS(STEP, direction, WEIGHT); \
	FMOVQ.P F(WEIGHT), 16(pointer)

// func adamNEON(w, m, v, g []float32, keep, step, beta1, beta2, epsilon float32)
TEXT ·adamNEON(SB), NOSPLIT, $0-116
	MOVD w_base+0(FP), R0
	MOVD w_len+8(FP), R1
	MOVD m_base+24(FP), R2
	MOVD v_base+48(FP), R3
	MOVD g_base+72(FP), R4
	FILL(keep+96(FP), KEEP)
	FILL(step+100(FP), STEP)
	FILL(beta1+104(FP), BETA1)
	FILL(beta2+108(FP), BETA2)
	FILL(epsilon+112(FP), EPSILON)
	FILL($1.0, ONE)
	VFSUB(BETA1, ONE, REST1)
	VFSUB(BETA2, ONE, REST2)

next:
	FMOVQ.P 16(R4), F(GRADIENT)
	VFMUL(REST1, GRADIENT, MEAN)
	DECAY(R2, BETA1, MEAN)
	VFMUL(REST2, GRADIENT, SQUARE)
	VFMUL(GRADIENT, SQUARE, SQUARE)
	DECAY(R3, BETA2, SQUARE)
	VFSQRT(SQUARE, S)
	VFADD(EPSILON, S, S)
	VFDIV(S, MEAN, S)
	DESCEND(R0, S)
	REPEAT(4, R1, next)
	RET

// func sgdNEON(w, m, v, g []float32, keep, step, beta1, beta2, epsilon float32)
TEXT ·sgdNEON(SB), NOSPLIT, $0-116
	MOVD w_base+0(FP), R0
	MOVD w_len+8(FP), R1
	MOVD m_base+24(FP), R2
	MOVD g_base+72(FP), R4
	FILL(keep+96(FP), KEEP)
	FILL(step+100(FP), STEP)
	FILL(beta1+104(FP), BETA1)

next:
	FMOVQ.P 16(R4), F(MEAN)
	DECAY(R2, BETA1, MEAN)
	DESCEND(R0, MEAN)
	REPEAT(4, R1, next)
	RET
