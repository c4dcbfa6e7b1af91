typedef long long i64;

#define KERNEL(threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks)
#define INLINE __device__ __forceinline__
// For a loop that seldom goes round twice: unrolled, it would only crowd the instruction cache.
#define ROLLED _Pragma("unroll 1")

constexpr int THREADS = 256; // in a block of every kernel but tile
constexpr int WARP = 32;

extern __shared__ __align__(16) float shared[];

// These follow package graph, except PLUS, which makes a last stage of an Add.
enum { LINEAR, TANH, HARD_TANH, PLUS };
enum { CROSS_ENTROPY, SQUARED_ERROR };
enum { ADAM, SGD };

// activate returns f(gain z). A NaN passes through.
INLINE float activate(float z, int f, float gain) {
  z *= gain;
  if (f == TANH) return tanhf(z);
  if (f == HARD_TANH) return z > 1.f ? 1.f : z < -1.f ? -1.f : z;
  return z;
}

// combine returns z gain f' at the point where f is y, or z + y for PLUS.
INLINE float combine(float z, float y, int f, float gain) {
  if (f == PLUS) return z + y;
  if (f == TANH) return z * gain * (1.f - y * y);
  return z * (f == HARD_TANH && y * y >= 1.f ? 0.f : gain);
}

// load4 and store4 move four floats at a 16-byte boundary.
INLINE void load4(float* to, const float* from) {
  const float4 v = *reinterpret_cast<const float4*>(from);
  to[0] = v.x, to[1] = v.y, to[2] = v.z, to[3] = v.w;
}

INLINE void store4(float* to, const float* from) {
  *reinterpret_cast<float4*>(to) = make_float4(from[0], from[1], from[2], from[3]);
}

// Quad is up to four neighbours in a row of a matrix. They are `whole` when the
// matrix's width is a multiple of 4, and so move as one.
struct Quad {
  bool whole;
  int count;

  INLINE Quad(i64 col, i64 cols) : whole(cols % 4 == 0), count(cols - col < 4 ? int(cols - col) : 4) {}

  INLINE void load(float* to, const float* from) const {
    if (whole) return load4(to, from);
#pragma unroll
    for (int i = 0; i < 4; i++) to[i] = i < count ? from[i] : 0.f;
  }

  INLINE void store(float* to, const float* from) const {
    if (whole) return store4(to, from);
#pragma unroll
    for (int i = 0; i < 4; i++)
      if (i < count) to[i] = from[i];
  }

  INLINE void add(float* to, const float* from) const {
    float term[4];
    load(term, from);
#pragma unroll
    for (int i = 0; i < 4; i++) to[i] += term[i];
  }
};

// Stages is what follows the product in a Map: a bias, then an activation or a slope.
struct Stages {
  const float *bias, *with;
  int f;
  float gain;

  // apply works on the quad z, which lies in column col and at index `at` of its matrix.
  INLINE void apply(float* z, Quad quad, i64 col, i64 at) const {
    if (bias) quad.add(z, bias + col);
    if (with) {
      float y[4];
      quad.load(y, with + at);
#pragma unroll
      for (int i = 0; i < 4; i++) z[i] = combine(z[i], y[i], f, gain);
    } else {
#pragma unroll
      for (int i = 0; i < 4; i++) z[i] = activate(z[i], f, gain);
    }
  }
};
