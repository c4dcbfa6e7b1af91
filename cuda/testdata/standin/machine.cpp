// The machine runs a block at a time, and each of its warps as far as the next barrier.
#include <algorithm>

#include "program.h"

using namespace standin;

namespace {

// Path is the lanes of a warp that are about to run a block of instructions.
struct Path {
  int block;
  Mask lanes;
};

// Paths are kept in the order of their blocks.
using Paths = std::vector<Path>;

void send(Paths& paths, int block, Mask lanes) {
  if (block == NONE || !lanes) return;
  const auto at = std::find_if(paths.begin(), paths.end(), [&](Path path) { return path.block >= block; });
  if (at != paths.end() && at->block == block) at->lanes |= lanes;
  else paths.insert(at, {block, lanes});
}

Mask guarded(const Warp& warp, const Instruction& in, Mask lanes) {
  if (in.guard == NONE) return lanes;
  Mask set = 0;
  for (int lane = 0; lane < WARP; lane++) set |= (warp.planes[in.guard].lane[lane] & 1) << lane;
  return lanes & (in.negated ? ~set : set);
}

// run_warp starts all the lanes at a block, and returns the next barrier's block, or NONE once they have returned.
int run_warp(const Kernel& kernel, const Warp& warp, int start, Counts& counts) {
  static Paths paths;
  paths.clear();
  for (Path path{start, ALL_LANES};;) {
    const Block& block = kernel.blocks[path.block];
    counts.instructions += block.length;
    for (const Instruction& in : block.instructions) {
      const Mask lanes = guarded(warp, in, path.lanes);
      if (lanes) in.execute(warp, in, lanes);
    }
    const Mask taken = guarded(warp, block.branch, path.lanes);
    send(paths, block.taken, taken);
    send(paths, block.next, path.lanes & ~taken);
    if (paths.empty()) return NONE;
    const auto ready = std::find_if(paths.begin(), paths.end(), [&](Path waiting) {
      return waiting.lanes == ALL_LANES || !kernel.blocks[waiting.block].whole_warp;
    });
    if (ready == paths.end()) throw Fault{Fault::undefined, "all lanes at a barrier, shuffle or vote"};
    path = *ready;
    paths.erase(ready);
    if (kernel.blocks[path.block].barrier) return path.block;
  }
}

void run_block(const Kernel& kernel, const std::vector<Warp>& warps, Counts& counts) {
  begin_block();
  for (int start = 0; start != NONE;) {
    begin_phase();
    const int reached = run_warp(kernel, warps[0], start, counts);
    for (size_t i = 1; i < warps.size(); i++)
      if (run_warp(kernel, warps[i], start, counts) != reached) throw Fault{Fault::undefined, "all warps at a barrier"};
    start = reached;
  }
}

void set_wide(const Warp& warp, int plane, uint64_t bits) {
  std::fill_n(warp.planes[plane].lane, WARP, uint32_t(bits));
  std::fill_n(warp.planes[plane + 1].lane, WARP, uint32_t(bits >> 32));
}

// set_special gives a special register `value` in the first lane, and `step` more in each lane after it.
void set_special(const Kernel& kernel, const Warp& warp, const char* name, unsigned value, unsigned step = 0) {
  const auto found = kernel.registers.find(name);
  if (found == kernel.registers.end()) return;
  for (int lane = 0; lane < WARP; lane++) warp.planes[found->second].lane[lane] = value + lane * step;
}

}  // namespace

Counts standin::run_grid(const Kernel& kernel, const uint64_t* args, Dim grid, unsigned threads, size_t shared_bytes,
                         bool measuring) {
  static std::vector<Plane> planes;
  planes.resize(std::max<size_t>(planes.size(), kernel.planes * (threads / WARP)));
  std::vector<Warp> warps;
  for (unsigned first = 0; first < threads; first += WARP) {
    const Warp warp{first, &planes[first / WARP * kernel.planes]};
    for (const auto& [bits, plane] : kernel.constants) set_wide(warp, plane, bits);
    for (size_t i = 0; i < kernel.parameters.size(); i++) set_wide(warp, kernel.parameters[i], args[i]);
    set_special(kernel, warp, "%tid.x", first, 1);
    set_special(kernel, warp, "%ntid.x", threads);
    set_special(kernel, warp, "%nctaid.x", grid.x);
    set_special(kernel, warp, "%nctaid.y", grid.y);
    warps.push_back(warp);
  }
  Counts counts{};
  begin_launch(shared_bytes, measuring ? &counts : nullptr);
  for (unsigned y = 0; y < grid.y; y++)
    for (unsigned x = 0; x < grid.x; x++) {
      for (const Warp& warp : warps) set_special(kernel, warp, "%ctaid.x", x), set_special(kernel, warp, "%ctaid.y", y);
      run_block(kernel, warps, counts);
    }
  return counts;
}
