// NEON instructions on four lanes of 32 bits, most of which Go's assembler lacks. They take the numbers of vector
// registers, so that those can have names, and in Go's order: VFSUB(m, n, d) is d = n - m.
// The comment on each is its disassembly, which .ci/arm checks with GNU objdump.

#define ENCODE(opcode, m, n, d) WORD $((opcode) | (m)<<16 | (n)<<5 | (d))

// Arithmetic. VFMLA is d += n m and VFMLS is d -= n m, rounded once. VFMAX and VFMIN pass NaN through.
#define VFADD(m, n, d)  ENCODE(0x4e20d400, m, n, d)        // fadd v<d>.4s, v<n>.4s, v<m>.4s
#define VFSUB(m, n, d)  ENCODE(0x4ea0d400, m, n, d)        // fsub v<d>.4s, v<n>.4s, v<m>.4s
#define VFMUL(m, n, d)  ENCODE(0x6e20dc00, m, n, d)        // fmul v<d>.4s, v<n>.4s, v<m>.4s
#define VFDIV(m, n, d)  ENCODE(0x6e20fc00, m, n, d)        // fdiv v<d>.4s, v<n>.4s, v<m>.4s
#define VFMLA(m, n, d)  ENCODE(0x4e20cc00, m, n, d)        // fmla v<d>.4s, v<n>.4s, v<m>.4s
#define VFMLS(m, n, d)  ENCODE(0x4ea0cc00, m, n, d)        // fmls v<d>.4s, v<n>.4s, v<m>.4s
#define VFMAX(m, n, d)  ENCODE(0x4e20f400, m, n, d)        // fmax v<d>.4s, v<n>.4s, v<m>.4s
#define VFMIN(m, n, d)  ENCODE(0x4ea0f400, m, n, d)        // fmin v<d>.4s, v<n>.4s, v<m>.4s
#define VFSQRT(n, d)    ENCODE(0x6ea1f800, 0, n, d)        // fsqrt v<d>.4s, v<n>.4s

// Across lanes: adding neighbours, and using the first lane for all.
#define VFADDP(m, n, d) ENCODE(0x6e20d400, m, n, d)        // faddp v<d>.4s, v<n>.4s, v<m>.4s
#define VFMLA0(m, n, d) ENCODE(0x4f801000, m, n, d)        // fmla v<d>.4s, v<n>.4s, v<m>.s[0]
#define VDUP0(n, d)     ENCODE(0x4e040400, 0, n, d)        // dup v<d>.4s, v<n>.s[0]

// Comparisons set every bit of the lanes where n = m, n >= m or n > m.
#define VFCMEQ(m, n, d) ENCODE(0x4e20e400, m, n, d)        // fcmeq v<d>.4s, v<n>.4s, v<m>.4s
#define VFCMGE(m, n, d) ENCODE(0x6e20e400, m, n, d)        // fcmge v<d>.4s, v<n>.4s, v<m>.4s
#define VFCMGT(m, n, d) ENCODE(0x6ea0e400, m, n, d)        // fcmgt v<d>.4s, v<n>.4s, v<m>.4s

// Rounding to nearest and down, to the nearest integer, and from an integer.
#define VFRINTN(n, d)   ENCODE(0x4e218800, 0, n, d)        // frintn v<d>.4s, v<n>.4s
#define VFRINTM(n, d)   ENCODE(0x4e219800, 0, n, d)        // frintm v<d>.4s, v<n>.4s
#define VFCVTNS(n, d)   ENCODE(0x4e21a800, 0, n, d)        // fcvtns v<d>.4s, v<n>.4s
#define VSCVTF(n, d)    ENCODE(0x4e21d800, 0, n, d)        // scvtf v<d>.4s, v<n>.4s

// Integers.
#define VADD(m, n, d)   ENCODE(0x4ea08400, m, n, d)        // add v<d>.4s, v<n>.4s, v<m>.4s
#define VSUB(m, n, d)   ENCODE(0x6ea08400, m, n, d)        // sub v<d>.4s, v<n>.4s, v<m>.4s
#define VMUL(m, n, d)   ENCODE(0x4ea09c00, m, n, d)        // mul v<d>.4s, v<n>.4s, v<m>.4s
#define VSHL(m, n, d)   ENCODE(0x4f005400, 32 + (m), n, d) // shl v<d>.4s, v<n>.4s, #<m>
#define VSSHR(m, n, d)  ENCODE(0x4f000400, 64 - (m), n, d) // sshr v<d>.4s, v<n>.4s, #<m>
#define VUSHR(m, n, d)  ENCODE(0x6f000400, 64 - (m), n, d) // ushr v<d>.4s, v<n>.4s, #<m>

// Bits. VBIC is n &^ m, VORN is n | ^m, and VBIT copies the bits of n that are set in m.
#define VAND(m, n, d)   ENCODE(0x4e201c00, m, n, d)        // and v<d>.16b, v<n>.16b, v<m>.16b
#define VBIC(m, n, d)   ENCODE(0x4e601c00, m, n, d)        // bic v<d>.16b, v<n>.16b, v<m>.16b
#define VORR(m, n, d)   ENCODE(0x4ea01c00, m, n, d)        // orr v<d>.16b, v<n>.16b, v<m>.16b
#define VORN(m, n, d)   ENCODE(0x4ee01c00, m, n, d)        // orn v<d>.16b, v<n>.16b, v<m>.16b
#define VEOR(m, n, d)   ENCODE(0x6e201c00, m, n, d)        // eor v<d>.16b, v<n>.16b, v<m>.16b
#define VBIT(m, n, d)   ENCODE(0x6ea01c00, m, n, d)        // bit v<d>.16b, v<n>.16b, v<m>.16b
#define VMOV(n, d)      VORR(n, n, d)                      // mov v<d>.16b, v<n>.16b
#define VZERO(d)        ENCODE(0x4f000400, 0, 0, d)        // movi v<d>.4s, #0x0
