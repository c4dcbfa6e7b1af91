// The shipped kernels, compiled for the host.
#include <utility>

#include "device.h"
#include "kernels.cu"

namespace {

template <class T>
T argument(uint64_t bits) {
  static_assert(sizeof(T) == 8, "every kernel argument must be 8 bytes wide");
  T value;
  memcpy(&value, &bits, 8);
  return value;
}

template <class... Args, size_t... I>
void call(void (*kernel)(Args...), const uint64_t* args, std::index_sequence<I...>) {
  kernel(argument<Args>(args[I])...);
}

template <class... Args>
constexpr size_t arity(void (*)(Args...)) {
  return sizeof...(Args);
}

#define ENTRY(name) {#name, arity(name), [](const uint64_t* args) { call(name, args, std::make_index_sequence<arity(name)>()); }}

const standin::Kernel entries[] = {
    ENTRY(tile),          ENTRY(gather),         ENTRY(finish),       ENTRY(compare),      ENTRY(update),
    ENTRY(product_large), ENTRY(product_square), ENTRY(product_tall), ENTRY(product_flat),
};

}  // namespace

const standin::Kernel* standin::find_kernel(const char* name) {
  for (const Kernel& kernel : entries)
    if (strcmp(kernel.name, name) == 0) return &kernel;
  return nullptr;
}
