// A block's threads are fibers. A warp runs until all its lanes reach a barrier
// or return, so one warp can be a whole phase ahead of another, as on a card.
#include "threads.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

using namespace standin;

Dim threadIdx, blockIdx, blockDim, gridDim;
alignas(16) float shared[(SHARED_MOST + SHARED_GUARD) / 4];

namespace {

constexpr int RETURNED = -1, SHUFFLING = -2;  // otherwise a fiber waits at the barrier on that line
constexpr unsigned WARP = 32, MOST_THREADS = 1024;
constexpr size_t STACK = (64 << 10) + 320;  // the odd part spreads the stacks over the cache

struct Fiber {
  jmp_buf resume;
  bool started;
  int at;
  uint32_t sent, received;
  int lane_mask;
} fibers[MOST_THREADS];

jmp_buf scheduler;
const Kernel* running;
const uint64_t* arguments;
Fault fault;
bool reversed;

void yield(int at) {
  Fiber& self = fibers[threadIdx.x];
  self.at = at;
  if (!_setjmp(self.resume)) _longjmp(scheduler, 1);
}

void fiber_main() {
  for (;;) running->call(arguments), yield(RETURNED);
}

void start(unsigned thread) {
  static char* stacks = static_cast<char*>(malloc(MOST_THREADS * STACK));
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stacks + thread * STACK;
  context.uc_stack.ss_size = STACK;
  makecontext(&context, fiber_main, 0);
  fibers[thread].started = true;
  setcontext(&context);
}

__attribute__((noinline)) void resume(unsigned thread) {
  threadIdx = {thread, 0, 0};
  if (_setjmp(scheduler)) return;
  if (fibers[threadIdx.x].started) _longjmp(fibers[threadIdx.x].resume, 1);
  start(threadIdx.x);
}

unsigned turn(unsigned i, unsigned n) { return reversed ? n - 1 - i : i; }

bool together(const Fiber* first, unsigned n) {
  if (fault == Fault::none && std::any_of(first, first + n, [&](const Fiber& f) { return f.at != first->at; })) fault = Fault::divergent;
  return fault == Fault::none;
}

void run_warp(unsigned first) {
  Fiber* lanes = fibers + first;
  for (;;) {
    for (unsigned i = 0; i < WARP && fault == Fault::none; i++) resume(first + turn(i, WARP));
    if (!together(lanes, WARP) || lanes->at != SHUFFLING) return;
    for (unsigned i = 0; i < WARP; i++) lanes[i].received = lanes[(i ^ lanes[i].lane_mask) % WARP].sent;
  }
}

void run_block(size_t shared_bytes) {
  auto* bytes = reinterpret_cast<unsigned char*>(shared);
  memset(bytes, 0xff, shared_bytes + SHARED_GUARD);
  const unsigned warps = blockDim.x / WARP;
  do
    for (unsigned i = 0; i < warps; i++) run_warp(turn(i, warps) * WARP);
  while (together(fibers, blockDim.x) && fibers[0].at != RETURNED);
  if (std::count(bytes + shared_bytes, bytes + shared_bytes + SHARED_GUARD, 0xff) != SHARED_GUARD) fault = Fault::shared_overrun;
}

}  // namespace

void standin::barrier(int line) { yield(line); }

uint32_t standin::shuffle(uint32_t value, int lane_mask) {
  Fiber& self = fibers[threadIdx.x];
  self.sent = value, self.lane_mask = lane_mask;
  yield(SHUFFLING);
  return self.received;
}

void standin::fail(Fault why) {
  fault = why;
  _longjmp(scheduler, 1);
}

Fault standin::run_grid(const Kernel& kernel, const uint64_t* args, Dim grid, unsigned threads, size_t shared_bytes) {
  // The parity of the count's bits, which no number of launches a step falls in with.
  static unsigned launches;
  reversed = __builtin_parity(launches++);
  running = &kernel, arguments = args, fault = Fault::none;
  gridDim = grid, blockDim = {threads, 1, 1};
  for (unsigned z = 0; z < grid.z; z++)
    for (unsigned y = 0; y < grid.y; y++)
      for (unsigned x = 0; x < grid.x && fault == Fault::none; x++) {
        blockIdx = {turn(x, grid.x), turn(y, grid.y), z};
        run_block(shared_bytes);
      }
  if (fault != Fault::none)
    for (Fiber& fiber : fibers) fiber.started = false;
  return fault;
}
