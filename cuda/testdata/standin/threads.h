// What the kernels and the driver need of each other.
#pragma once
#include <cstddef>
#include <cstdint>

namespace standin {

struct Dim {
  unsigned x, y, z;
};

struct Kernel {
  const char* name;
  size_t arity;
  void (*call)(const uint64_t* args);
};
const Kernel* find_kernel(const char* name);

enum class Fault { none, misaligned, divergent, shared_overrun };
Fault run_grid(const Kernel& kernel, const uint64_t* args, Dim grid, unsigned threads, size_t shared_bytes);

// For the thread that is running.
void barrier(int line);
uint32_t shuffle(uint32_t value, int lane_mask);
[[noreturn]] void fail(Fault fault);

constexpr size_t SHARED_DEFAULT = 48 << 10, SHARED_MOST = 227 << 10, SHARED_GUARD = 4 << 10;

}  // namespace standin

#pragma GCC visibility push(hidden)
extern standin::Dim threadIdx, blockIdx, blockDim, gridDim;
extern float shared[];
#pragma GCC visibility pop
