// The state that the parts of the stand-in share. One lock guards it all.
#pragma once
#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "program.h"

struct CUctx_st {
  bool retained;
  CUresult fault;                            // a kernel's, which is sticky
  std::map<CUdeviceptr, size_t> allocations;  // their bytes
};

struct CUfunc_st {
  CUcontext context;
  const standin::Kernel* kernel;
  size_t most_shared;
};

using Work = std::function<CUresult()>;

struct CUgraph_st {
  std::vector<Work> nodes;
};

struct CUevent_st {
  CUstream stream;  // on which it is still pending, or null
  double time;      // when it was reached, in milliseconds
};

struct CUstream_st {
  CUcontext context;
  std::deque<Work> pending;
  CUgraph capture;
  std::thread::id capturer;
  CUstreamCaptureMode mode;
  bool invalidated;
};

namespace standin {

extern std::mutex lock;
extern std::set<CUstream> streams;
extern std::map<std::string, long long> counts;  // what standin_count reports

long long setting(const char* name, long long otherwise);
CUcontext current();

// refuse explains on standard error what the real driver would leave to its error code.
CUresult refuse(CUresult code, const char* why);
CUresult check_context();
CUresult check_stream(CUstream stream);
CUresult check_range(CUdeviceptr start, size_t bytes);
// check_unsafe is for calls that a capture forbids to its own thread, or to all.
CUresult check_unsafe();
CUresult enqueue(CUstream stream, Work work);
// drain runs the stream's work, or only that up to an event.
CUresult drain(CUstream stream, CUevent until = nullptr);
// drain_context is for calls that wait for the whole card, and so spoil any capture on it.
CUresult drain_context();

}  // namespace standin

#define TRY(call) \
  if (const CUresult result_ = (call); result_ != CUDA_SUCCESS) return result_
#define REQUIRE(condition, code) \
  if (!(condition)) return standin::refuse(code, #condition)
#define ENTER                                       \
  const std::lock_guard<std::mutex> guard(standin::lock); \
  TRY(standin::check_context())
