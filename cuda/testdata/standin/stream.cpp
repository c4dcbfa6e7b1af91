// Streams, launches, copies and graphs. Work runs when its stream is waited for.
#include <algorithm>
#include <chrono>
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

// run runs a kernel, and adds its work to the totals and to the kernel's own counts.
CUresult run(const Kernel& kernel, const std::vector<uint64_t>& args, Dim grid, unsigned threads, size_t shared_bytes) {
  counts["kernels"]++, counts[kernel.name]++;
  try {
    const Counts work = run_grid(kernel, args.data(), grid, threads, shared_bytes, setting("STANDIN_MEASURE", 0));
    for (const std::string& prefix : {std::string(), kernel.name + " "}) {
      counts[prefix + "instructions"] += work.instructions;
      counts[prefix + "bytes requested"] += work.bytes_requested;
      counts[prefix + "bytes moved"] += work.bytes_moved;
      counts[prefix + "bank conflicts"] += work.bank_conflicts;
    }
    return CUDA_SUCCESS;
  } catch (const Fault& fault) {
    const CUresult codes[] = {CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_FAILED};
    return refuse(codes[fault.kind], (fault.expected + (" in " + kernel.name)).c_str());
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
  if (stream->capture) stream->capture->nodes.push_back(std::move(work));
  else stream->pending.push_back(std::move(work));
  return CUDA_SUCCESS;
}

CUresult standin::drain(CUstream stream, CUevent until) {
  for (; !stream->pending.empty() && (!until || until->stream); stream->pending.pop_front())
    if (stream->context->fault == CUDA_SUCCESS) stream->context->fault = stream->pending.front()();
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
  REQUIRE(block_x >= 1 && block_x <= f->kernel->most_threads, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(shared_bytes <= f->most_shared, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(params && !extra && block_x % 32 == 0 && block_y == 1 && block_z == 1 && grid_z == 1, CUDA_ERROR_NOT_SUPPORTED);
  std::vector<uint64_t> args(f->kernel->parameters.size());
  for (size_t i = 0; i < args.size(); i++) memcpy(&args[i], params[i], 8);
  counts["launch calls"]++;
  return enqueue(stream, [=] { return run(*f->kernel, args, {grid_x, grid_y, grid_z}, block_x, shared_bytes); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  ENTER;
  REQUIRE(flags == CU_EVENT_DEFAULT, CUDA_ERROR_INVALID_VALUE);
  *event = new CUevent_st{};
  counts["events"]++;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER;
  TRY(check_idle(stream));
  REQUIRE(event && !event->stream, CUDA_ERROR_NOT_SUPPORTED);
  event->stream = stream;
  return enqueue(stream, [=] {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    *event = {nullptr, std::chrono::duration<double, std::milli>(now).count()};
    return CUDA_SUCCESS;
  });
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER;
  TRY(check_unsafe());
  return event->stream ? drain(event->stream, event) : CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  ENTER;
  REQUIRE(!start->stream && !end->stream && start->time > 0 && end->time > 0, CUDA_ERROR_NOT_READY);
  *milliseconds = end->time - start->time;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER;
  REQUIRE(event && !event->stream, CUDA_ERROR_NOT_SUPPORTED);
  delete event;
  counts["events"]--;
  return CUDA_SUCCESS;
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
    counts["kernels"]++, counts["bytes moved"] += 4 * words, counts["bytes requested"] += 4 * words;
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
  if (!setting("STANDIN_GRAPHS", 1)) return CUDA_ERROR_NOT_SUPPORTED;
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
