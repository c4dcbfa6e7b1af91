// Devices, contexts, modules and memory.
#include "driver.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>

using namespace standin;

struct CUmod_st {
  CUcontext context;
  std::map<std::string, Kernel> kernels;
};

std::mutex standin::lock;
std::map<std::string, long long> standin::counts;

namespace {

constexpr size_t PAGE = 64 << 10, GUARD = 1 << 20;
constexpr size_t MOST_POISONED = 1 << 30;  // a larger allocation stays untouched, and so takes no memory
bool initialised;
CUctx_st primaries[8];
thread_local std::vector<CUcontext> stack;

int devices() { return std::min<int>(setting("STANDIN_DEVICES", 2), std::size(primaries)); }
size_t total_memory() { return setting("STANDIN_MEMORY", 80LL << 30); }
size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

size_t free_memory() {
  size_t used = 0;
  for (const auto& [start, bytes] : current()->allocations) used += bytes;
  return total_memory() - std::min(used, total_memory());
}

CUresult check_device(CUdevice device) {
  REQUIRE(initialised, CUDA_ERROR_NOT_INITIALIZED);
  REQUIRE(device >= 0 && device < devices(), CUDA_ERROR_INVALID_DEVICE);
  return CUDA_SUCCESS;
}

// number reads what follows the first `key` in the PTX.
double number(const std::string& ptx, const char* key) {
  const size_t at = ptx.find(key);
  return at == std::string::npos ? 0 : atof(ptx.c_str() + at + strlen(key));
}

// ptx_to_run returns the PTX that the stand-in was built from, which must be the program's own, or else the file that
// a test names in order to plant a fault.
std::string ptx_to_run(const std::string& image) {
  const char* path = getenv("STANDIN_PTX");
  if (path && *path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  if (image != standin_ptx) throw std::runtime_error("the stand-in was built from other PTX than the program's");
  return standin_ptx;
}

}  // namespace

long long standin::setting(const char* name, long long otherwise) {
  const char* value = getenv(name);
  return value ? atoll(value) : otherwise;
}

CUcontext standin::current() { return stack.empty() ? nullptr : stack.back(); }

CUresult standin::refuse(CUresult code, const char* why) {
  fprintf(stderr, "stand-in: error %d, expected %s\n", code, why);
  return code;
}

CUresult standin::check_context() {
  REQUIRE(initialised, CUDA_ERROR_NOT_INITIALIZED);
  REQUIRE(current(), CUDA_ERROR_INVALID_CONTEXT);
  return current()->fault;
}

CUresult standin::check_range(CUdeviceptr start, size_t bytes) {
  auto holder = current()->allocations.upper_bound(start);
  REQUIRE(holder != current()->allocations.begin(), CUDA_ERROR_INVALID_VALUE);
  --holder;
  REQUIRE(start + bytes <= holder->first + holder->second, CUDA_ERROR_INVALID_VALUE);
  return CUDA_SUCCESS;
}

extern "C" long long standin_count(const char* name) {
  const std::lock_guard<std::mutex> guard(lock);
  return counts[name];
}

CUresult cuInit(unsigned flags) {
  const std::lock_guard<std::mutex> guard(lock);
  REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
  if (devices() == 0) return CUDA_ERROR_NO_DEVICE;
  initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = setting("STANDIN_VERSION", 12020);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult code, const char** name) {
#define NAME(error) {error, #error}
  static const std::map<CUresult, const char*> names = {
      NAME(CUDA_ERROR_INVALID_VALUE),   NAME(CUDA_ERROR_OUT_OF_MEMORY),      NAME(CUDA_ERROR_INVALID_CONTEXT),
      NAME(CUDA_ERROR_INVALID_HANDLE),  NAME(CUDA_ERROR_MISALIGNED_ADDRESS), NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED),
      NAME(CUDA_ERROR_ILLEGAL_ADDRESS), NAME(CUDA_ERROR_LAUNCH_FAILED),      NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED),
      NAME(CUDA_ERROR_INVALID_PTX),
  };
  *name = names.count(code) ? names.at(code) : nullptr;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult code, const char** text) {
  *text = code == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "refused by the stand-in";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  REQUIRE(initialised, CUDA_ERROR_NOT_INITIALIZED);
  *count = devices();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int index) { return check_device(*device = index); }

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  snprintf(name, size, "stand-in (no GPU)");
  return check_device(device);
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  *bytes = total_memory();
  return check_device(device);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = setting("STANDIN_PROCESSORS", 132); break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = setting("STANDIN_CAPABILITY", 90) / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = setting("STANDIN_CAPABILITY", 90) % 10; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = SHARED_DEFAULT; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = SHARED_MOST; break;
    default: return refuse(CUDA_ERROR_INVALID_VALUE, "an attribute that the stand-in has");
  }
  return check_device(device);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  const std::lock_guard<std::mutex> guard(lock);
  TRY(check_device(device));
  *context = &primaries[device];
  primaries[device].retained = true;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  REQUIRE(context && context->retained, CUDA_ERROR_INVALID_CONTEXT);
  stack.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  REQUIRE(current(), CUDA_ERROR_INVALID_CONTEXT);
  if (context) *context = current();
  stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  ENTER;
  TRY(check_unsafe());
  const std::string ptx = static_cast<const char*>(image);
  // PTX 8.n came with CUDA 12.n.
  const int isa = 10 * number(ptx, "\n.version ") + 0.5, needs = (isa / 10 + 4) * 1000 + isa % 10 * 10;
  REQUIRE(isa > 0, CUDA_ERROR_INVALID_IMAGE);
  REQUIRE(needs <= setting("STANDIN_VERSION", 12020), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  REQUIRE(number(ptx, "\n.target sm_") <= setting("STANDIN_CAPABILITY", 90), CUDA_ERROR_INVALID_PTX);
  REQUIRE(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CUDA_ERROR_INVALID_VALUE);
  try {
    *module = new CUmod_st{current(), translate(ptx_to_run(ptx))};
  } catch (const std::exception& error) {
    snprintf(static_cast<char*>(values[0]), reinterpret_cast<size_t>(values[1]), "%s\n", error.what());
    return CUDA_ERROR_INVALID_PTX;
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  ENTER;
  REQUIRE(module && module->context == current(), CUDA_ERROR_INVALID_HANDLE);
  REQUIRE(module->kernels.count(name), CUDA_ERROR_NOT_FOUND);
  *function = new CUfunc_st{current(), &module->kernels[name], SHARED_DEFAULT};
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  ENTER;
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && size_t(value) <= SHARED_MOST, CUDA_ERROR_INVALID_VALUE);
  function->most_shared = value;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  ENTER;
  *free = free_memory(), *total = total_memory();
  return CUDA_SUCCESS;
}

// An allocation ends at its guard, and so is aligned only as far as its size is.
CUresult cuMemAlloc(CUdeviceptr* start, size_t bytes) {
  ENTER;
  TRY(check_unsafe());
  REQUIRE(bytes > 0, CUDA_ERROR_INVALID_VALUE);
  if (bytes > free_memory() || counts["allocations"] >= setting("STANDIN_ALLOCATIONS", 1 << 30)) return CUDA_ERROR_OUT_OF_MEMORY;
  const size_t usable = round_up(bytes, PAGE);
  char* base = static_cast<char*>(mmap(nullptr, usable + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  REQUIRE(base != MAP_FAILED && mprotect(base + GUARD, usable, PROT_READ | PROT_WRITE) == 0, CUDA_ERROR_OUT_OF_MEMORY);
  if (bytes <= MOST_POISONED) memset(base + GUARD, 0xff, usable);
  *start = CUdeviceptr(base + GUARD + usable - bytes);
  current()->allocations[*start] = bytes;
  counts["allocations"]++;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr start) {
  ENTER;
  TRY(check_unsafe());
  REQUIRE(current()->allocations.count(start), CUDA_ERROR_INVALID_VALUE);
  TRY(drain_context());
  const size_t bytes = current()->allocations[start], usable = round_up(bytes, PAGE);
  munmap(reinterpret_cast<void*>(start + bytes - usable - GUARD), usable + 2 * GUARD);
  current()->allocations.erase(start);
  counts["allocations"]--;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void** start, size_t bytes) {
  ENTER;
  TRY(check_unsafe());
  *start = malloc(bytes);
  counts["pinned buffers"]++;
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* start) {
  ENTER;
  TRY(check_unsafe());
  const CUresult drained = drain_context();
  free(start);
  counts["pinned buffers"]--;
  return drained;
}
