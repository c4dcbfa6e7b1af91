// The part of CUDA C++ that the kernels use, for a host compiler.
#pragma once
#include <math.h>

#include <cstring>

#include "threads.h"

#define __global__
#define __device__
#define __shared__
#define __align__(bytes)
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)
#define __syncthreads() standin::barrier(__LINE__)

// A float4 in a kernel is only ever copied from or assigned to memory, which must be aligned.
struct float4 {
  float x, y, z, w;

  float4(float x, float y, float z, float w) : x(x), y(y), z(z), w(w) {}
  float4(const float4& from) : x(from.x), y(from.y), z(from.z), w(from.w) { from.check(); }
  void operator=(const float4& from) { check(), x = from.x, y = from.y, z = from.z, w = from.w; }
  void check() const {
    if (reinterpret_cast<uintptr_t>(this) % 16) standin::fail(standin::Fault::misaligned);
  }
};

inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline void atomicAdd(double* to, double value) { *to += value; }

// The card's is within 2 ulp; this one errs by that much, up or down.
inline float __fdividef(float a, float b) { return a / b * (threadIdx.x % 2 ? 1 + 0x1p-22f : 1 - 0x1p-22f); }

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask) {
  static_assert(sizeof(T) == 4);
  if (mask != 0xffffffffu) standin::fail(standin::Fault::divergent);
  uint32_t bits;
  memcpy(&bits, &value, 4);
  bits = standin::shuffle(bits, lane_mask);
  memcpy(&value, &bits, 4);
  return value;
}
