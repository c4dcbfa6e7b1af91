// Streams, launches, copies and graphs. Work runs when its stream is waited for.
#include <algorithm>
#include <cstring>
#include <utility>

#include "driver.h"

using namespace standin;

struct CUgraphExec_st {
  CUcontext context;
  std::vector<Work> nodes;
};

std::set<CUstream> standin::streams;

namespace {

std::set<CUgraphExec> executables;

CUresult invalidate(CUstream stream, const char* why) {
  stream->invalidated = true;
  return refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, why);
}

CUresult check_idle(CUstream stream) {
  TRY(check_stream(stream));
  return stream->capture ? invalidate(stream, "a stream that is not being captured") : CUDA_SUCCESS;
}

CUresult error_of(Fault fault) {
  switch (fault) {
    case Fault::misaligned: return refuse(CUDA_ERROR_MISALIGNED_ADDRESS, "an aligned float4");
    case Fault::divergent: return refuse(CUDA_ERROR_LAUNCH_FAILED, "all threads at a barrier or shuffle");
    case Fault::shared_overrun: return refuse(CUDA_ERROR_ILLEGAL_ADDRESS, "writes within shared memory");
    default: return CUDA_SUCCESS;
  }
}

}  // namespace

// The default stream is refused: using it would wait for, or break, other engines' work.
CUresult standin::check_stream(CUstream stream) {
  REQUIRE(streams.count(stream) && stream->context == current(), CUDA_ERROR_INVALID_HANDLE);
  return CUDA_SUCCESS;
}

CUresult standin::check_unsafe() {
  for (CUstream s : streams)
    if (s->capture && s->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        (s->mode == CU_STREAM_CAPTURE_MODE_GLOBAL || s->capturer == std::this_thread::get_id()))
      return invalidate(s, "no capture to be under way");
  return CUDA_SUCCESS;
}

CUresult standin::enqueue(CUstream stream, Work work) {
  TRY(check_stream(stream));
  REQUIRE(!stream->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  (stream->capture ? stream->capture->nodes : stream->pending).push_back(std::move(work));
  return CUDA_SUCCESS;
}

CUresult standin::drain(CUstream stream) {
  for (const Work& work : std::exchange(stream->pending, {}))
    if (stream->context->fault == CUDA_SUCCESS) stream->context->fault = work();
  return stream->context->fault;
}

CUresult standin::drain_context() {
  for (CUstream stream : streams)
    if (stream->context == current()) {
      TRY(check_idle(stream));
      TRY(drain(stream));
    }
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  ENTER;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
  streams.insert(*stream = new CUstream_st{});
  (*stream)->context = current();
  counts["streams"]++;
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER;
  TRY(check_idle(stream));
  TRY(check_unsafe());
  counts["waits"]++;
  return drain(stream);
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER;
  TRY(check_idle(stream));
  drain(stream);
  streams.erase(stream);
  delete stream;
  counts["streams"]--;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                        unsigned block_z, unsigned shared_bytes, CUstream stream, void** params, void** extra) {
  ENTER;
  REQUIRE(f && f->context == current(), CUDA_ERROR_INVALID_HANDLE);
  REQUIRE(grid_x >= 1 && grid_x <= 0x7fffffff && grid_y >= 1 && grid_y <= 65535 && grid_z >= 1 && grid_z <= 65535, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(block_x >= 1 && block_x <= f->most_threads, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(shared_bytes <= f->most_shared, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(params && !extra && block_x % 32 == 0 && block_y == 1 && block_z == 1, CUDA_ERROR_NOT_SUPPORTED);
  std::vector<uint64_t> args(f->kernel->arity);
  for (size_t i = 0; i < args.size(); i++) memcpy(&args[i], params[i], 8);
  counts["launch calls"]++;
  return enqueue(stream, [=] {
    counts["kernels"]++, counts[f->kernel->name]++;
    return error_of(run_grid(*f->kernel, args.data(), {grid_x, grid_y, grid_z}, block_x, shared_bytes));
  });
}

// The host's memory is read and written as late as the driver may, and never in a graph.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  ENTER;
  TRY(check_idle(stream));
  TRY(check_range(to, bytes));
  counts["transfers"]++;
  return enqueue(stream, [=] { return memcpy(reinterpret_cast<void*>(to), from, bytes), CUDA_SUCCESS; });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  ENTER;
  TRY(check_idle(stream));
  TRY(check_range(from, bytes));
  counts["transfers"]++, counts["downloads"]++;
  return enqueue(stream, [=] { return memcpy(to, reinterpret_cast<void*>(from), bytes), CUDA_SUCCESS; });
}

CUresult cuMemsetD32Async(CUdeviceptr start, unsigned value, size_t words, CUstream stream) {
  ENTER;
  REQUIRE(start % 4 == 0, CUDA_ERROR_INVALID_VALUE);
  TRY(check_range(start, 4 * words));
  return enqueue(stream, [=] {
    counts["kernels"]++;
    return std::fill_n(reinterpret_cast<unsigned*>(start), words, value), CUDA_SUCCESS;
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  ENTER;
  TRY(check_stream(stream));
  REQUIRE(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_INVALID_VALUE);
  stream->capture = new CUgraph_st, stream->mode = mode, stream->capturer = std::this_thread::get_id();
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  ENTER;
  TRY(check_stream(stream));
  REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  REQUIRE(stream->mode == CU_STREAM_CAPTURE_MODE_RELAXED || stream->capturer == std::this_thread::get_id(), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  *graph = std::exchange(stream->capture, nullptr);
  if (std::exchange(stream->invalidated, false)) {
    delete std::exchange(*graph, nullptr);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  }
  counts["graphs"]++;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long flags) {
  ENTER;
  REQUIRE(graph && flags == 0, CUDA_ERROR_INVALID_VALUE);
  executables.insert(*exec = new CUgraphExec_st{current(), graph->nodes});
  counts["graphs"]++;
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  ENTER;
  TRY(check_idle(stream));
  REQUIRE(executables.count(exec) && exec->context == current(), CUDA_ERROR_INVALID_VALUE);
  counts["replays"]++;
  for (const Work& node : exec->nodes) TRY(enqueue(stream, node));
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  ENTER;
  REQUIRE(graph, CUDA_ERROR_INVALID_VALUE);
  delete graph;
  counts["graphs"]--;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
  ENTER;
  REQUIRE(executables.erase(exec), CUDA_ERROR_INVALID_VALUE);
  delete exec;
  counts["graphs"]--;
  return CUDA_SUCCESS;
}
