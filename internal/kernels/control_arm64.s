#include "textflag.h"

// YIELD takes no time on most cores, so an instruction barrier serves as the pause.
TEXT ·Pause(SB), NOSPLIT, $0-0
	ISB $15
	RET

TEXT ·readFPCR(SB), NOSPLIT, $0-4
	MRS  FPCR, R0
	MOVW R0, ret+0(FP)
	RET

TEXT ·writeFPCR(SB), NOSPLIT, $0-4
	MOVWU mode+0(FP), R0
	MSR   R0, FPCR
	RET
