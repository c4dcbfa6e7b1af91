// Loads and stores. Each is checked for alignment, bounds and races, and can be counted.
#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <unordered_map>

#include "program.h"

using namespace standin;

namespace {

// A Stamp is a phase and a thread. Phases are numbered through all the blocks of all launches.
using Stamp = uint64_t;
constexpr Stamp MANY = 2047, PHASE = MANY + 1;  // MANY stands for several threads
Stamp launch_start, block_start, phase_start;

// Word remembers who last wrote and read four bytes.
struct Word {
  Stamp writer, reader;
};

constexpr size_t SECTOR = 32, PAGE = 4 << 10, MOST_PAGES = 1 << 16;

// Page is the record of a page of global memory.
struct Page {
  Word words[PAGE / 4];
  Word sectors[PAGE / SECTOR];
};

std::unordered_map<uintptr_t, std::unique_ptr<Page>> pages;
alignas(128) char shared[SHARED_MOST];
Word shared_words[SHARED_MOST / 4];
size_t shared_size;
Counts* counts;

Page& page_of(uintptr_t address) {
  std::unique_ptr<Page>& page = pages[address / PAGE];
  if (!page) page = std::make_unique<Page>();
  return *page;
}

// note records an access to a word. Two accesses race if one is a write and no barrier or launch lies between them,
// even within a warp. Only global memory is open to other blocks.
template <bool GLOBAL, bool WRITES>
inline void note(Word& word, Stamp self) {
  const auto other_block = [](Stamp other) { return GLOBAL && other >= launch_start && other < block_start; };
  const auto unordered = [&](Stamp other) { return other >= phase_start ? other != self : other_block(other); };
  if (unordered(word.writer) || (WRITES && unordered(word.reader)))
    throw Fault{Fault::undefined, GLOBAL ? "no race in global memory" : "no race in shared memory"};
  if (WRITES) word.writer = self;
  else if (!other_block(word.reader)) word.reader = unordered(word.reader) ? phase_start + MANY : self;
}

// Request is the addresses of a warp's active lanes.
struct Request {
  uintptr_t address[WARP];
  Mask lanes;
  size_t bytes;  // for each lane

  // each_unit visits once each unit of memory, a power of two in size, in which some lanes' accesses start.
  template <class Visit>
  void each_unit(int first, int count, size_t size, Visit visit) const {
    uintptr_t seen[WARP], *end = seen;
    for (int lane = first; lane < first + count; lane++) {
      const uintptr_t unit = address[lane] >> __builtin_ctz(size);
      if (lanes >> lane & 1 && std::find(seen, end, unit) == end) visit(*end++ = unit);
    }
  }
};

// Shared memory serves 128 bytes at a time, so wide accesses go by half or quarter warps. Those of a group that
// want different words of one bank take turns.
void count_conflicts(const Request& request) {
  const int group = 128 / request.bytes;
  for (int first = 0; first < WARP; first += group) {
    int wanted[WARP] = {}, turns = 1;
    const auto want = [&](uintptr_t unit) { turns = std::max(turns, ++wanted[unit & (group - 1)]); };
    request.each_unit(first, group, request.bytes, want);
    counts->bank_conflicts += turns - 1;
  }
}

void count_sectors(const Request& request, bool writes) {
  request.each_unit(0, WARP, SECTOR, [&](uintptr_t sector) {
    Word& record = page_of(sector * SECTOR).sectors[sector % (PAGE / SECTOR)];
    Stamp& last = writes ? record.writer : record.reader;
    counts->bytes_requested += SECTOR;
    if (last < launch_start) counts->bytes_moved += SECTOR;
    last = phase_start;
  });
}

enum Space { GLOBAL, SHARED };
enum Access { LOAD, STORE, ATOMIC };

// access checks each active lane's address, in the register `base`, and calls move with the lane and its memory.
template <Space SPACE, Access ACCESS, size_t BYTES, class Move>
void access(const Warp& warp, const Plane* base, int offset, Mask lanes, Move move) {
  Request request;
  request.lanes = lanes, request.bytes = BYTES;
  uintptr_t page_number = 0;
  Page* page = nullptr;
  for (Mask left = lanes; left; left &= left - 1) {
    const int lane = __builtin_ctz(left);
    const uintptr_t at = SPACE == SHARED ? uint32_t(base[0].lane[lane] + offset)
                                         : (base[0].lane[lane] | uintptr_t(base[1].lane[lane]) << 32) + offset;
    request.address[lane] = at;
    if (at % BYTES) throw Fault{Fault::misaligned, "an aligned address"};
    if (SPACE == SHARED && at + BYTES > shared_size) throw Fault{Fault::out_of_bounds, "an address in shared memory"};
    if (SPACE == GLOBAL && (!page || at / PAGE != page_number)) page = &page_of(at), page_number = at / PAGE;
    Word* words = SPACE == SHARED ? shared_words + at / 4 : page->words + at % PAGE / 4;
    for (size_t i = 0; ACCESS != ATOMIC && i < BYTES / 4; i++)
      note<SPACE == GLOBAL, ACCESS == STORE>(words[i], phase_start + warp.first_thread + lane);
    move(lane, reinterpret_cast<uint32_t*>(SPACE == SHARED ? uintptr_t(shared) + at : at));
  }
  if (counts && SPACE == SHARED) count_conflicts(request);
  if (counts && SPACE == GLOBAL) count_sectors(request, ACCESS != LOAD);
}

// A load or store moves COUNT registers of WORDS words each. A 32-bit number may be loaded into a 64-bit register.
template <Space SPACE, int COUNT, int WORDS, bool SIGNED>
void load(const Warp& warp, const Instruction& in, Mask lanes) {
  const auto move = [&](int lane, const uint32_t* memory) {
    for (int i = 0; i < COUNT; i++) {
      Plane* to = warp.planes + in.operands[i];
      for (int word = 0; word < WORDS; word++) to[word].lane[lane] = memory[i * WORDS + word];
      if (WORDS == 1 && in.widens) to[1].lane[lane] = SIGNED ? int32_t(memory[i]) >> 31 : 0;
    }
  };
  access<SPACE, LOAD, 4 * COUNT * WORDS>(warp, warp.planes + in.operands[COUNT], in.offset, lanes, move);
}

template <Space SPACE, int COUNT, int WORDS>
void store(const Warp& warp, const Instruction& in, Mask lanes) {
  const auto move = [&](int lane, uint32_t* memory) {
    for (int i = 0; i < COUNT * WORDS; i++) memory[i] = warp.planes[in.operands[1 + i / WORDS] + i % WORDS].lane[lane];
  };
  access<SPACE, STORE, 4 * COUNT * WORDS>(warp, warp.planes + in.operands[0], in.offset, lanes, move);
}

// reduce combines a register with global memory atomically, and so cannot race with its like.
template <class T, class Combine>
void reduce(const Warp& warp, const Instruction& in, Mask lanes) {
  const auto move = [&](int lane, uint32_t* memory) {
    uint32_t words[sizeof(T) / 4];
    for (size_t i = 0; i < std::size(words); i++) words[i] = warp.planes[in.operands[1] + i].lane[lane];
    T& to = *reinterpret_cast<T*>(memory);
    to = Combine()(to, __builtin_bit_cast(T, words));
  };
  access<GLOBAL, ATOMIC, sizeof(T)>(warp, warp.planes + in.operands[0], in.offset, lanes, move);
}

template <Space SPACE, int COUNT, int WORDS>
void add_moves(Operations& all, const std::string& shape) {
  const std::string bits = std::to_string(32 * WORDS);
  for (const std::string kind : {".b", ".u", ".s", ".f"}) {
    all["ld" + shape + kind + bits] = {load<SPACE, COUNT, WORDS, false>, COUNT + 1};
    all["st" + shape + kind + bits] = {store<SPACE, COUNT, WORDS>, COUNT + 1};
  }
  if constexpr (COUNT * WORDS == 1) all["ld" + shape + ".s32"].execute = load<SPACE, 1, 1, true>;
}

template <Space SPACE>
void add_space(Operations& all, const std::string& space) {
  add_moves<SPACE, 1, 1>(all, space);
  add_moves<SPACE, 2, 1>(all, space + ".v2");
  add_moves<SPACE, 4, 1>(all, space + ".v4");
  add_moves<SPACE, 1, 2>(all, space);
}

}  // namespace

void standin::add_memory(Operations& all) {
  add_space<GLOBAL>(all, ".global");
  add_space<SHARED>(all, ".shared");
  all["red.global.add.f64"] = {reduce<double, std::plus<>>, 2};
  all["red.global.add.u64"] = {reduce<uint64_t, std::plus<>>, 2};
  all["red.global.or.b32"] = {reduce<uint32_t, std::bit_or<>>, 2};
}

void standin::begin_launch(size_t shared_bytes, Counts* measured) {
  if (pages.size() > MOST_PAGES) pages.clear();
  launch_start = phase_start + PHASE;
  shared_size = shared_bytes, counts = measured;
}

// Shared memory starts as NaN.
void standin::begin_block() {
  block_start = phase_start + PHASE;
  memset(shared, 0xff, shared_size);
}

void standin::begin_phase() { phase_start += PHASE; }
