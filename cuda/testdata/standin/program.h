// A kernel as the translator leaves it, and the machine that runs it. An instruction works on a whole warp at once.
#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace standin {

constexpr int WARP = 32;
constexpr size_t SHARED_DEFAULT = 48 << 10, SHARED_MOST = 227 << 10;

// Mask has a bit for each lane of a warp.
using Mask = uint32_t;
constexpr Mask ALL_LANES = ~0u;

// Plane is a 32-bit register in every lane. A 64-bit register is two planes, the low half first.
struct alignas(64) Plane {
  uint32_t lane[WARP];
};

struct Warp {
  unsigned first_thread;
  Plane* planes;
};

struct Instruction;
using Execute = void (*)(const Warp&, const Instruction&, Mask);

constexpr int NONE = -1;

struct Instruction {
  Execute execute;
  int operands[6];  // planes, in the order of the text; constants and parameters have planes too
  int offset;       // that is added to an address
  bool widens;      // whether the first operand is a 64-bit register
  int guard;        // the plane of a predicate, or NONE
  bool negated;     // whether the guard must be false
};

// Operation is what an opcode means.
struct Operation {
  Execute execute;
  size_t operands;
};
using Operations = std::map<std::string, Operation>;
void add_arithmetic(Operations&);
void add_memory(Operations&);

// Block is instructions that run one after another. The lanes that pass the guard of `branch` then go to the block
// `taken`, and the others to `next`. Lanes that go to NONE have returned.
struct Block {
  std::vector<Instruction> instructions;
  Instruction branch{nullptr, {}, 0, false, NONE, false};
  int taken = NONE, next = NONE;
  int length = 0;           // in the text, branches and barriers included
  bool whole_warp = false;  // it starts with a shuffle, a vote or a barrier
  bool barrier = false;
};

// Kernel's blocks are ordered so that lanes which have parted meet again if the earliest block always runs first.
struct Kernel {
  std::string name;
  std::vector<Block> blocks;
  unsigned most_threads = 0;
  int planes = 0;
  std::vector<int> parameters;             // their planes
  std::map<uint64_t, int> constants;       // likewise, by value
  std::map<std::string, int> registers;    // likewise, by name
};

// translate throws std::runtime_error, with the line, at anything that it does not know.
std::map<std::string, Kernel> translate(const std::string& ptx);

// The PTX that the stand-in was built from.
extern "C" const char standin_ptx[];

struct Dim {
  unsigned x, y, z;
};

// Fault is thrown by a kernel that does what a card forbids or leaves undefined.
struct Fault {
  enum { misaligned, out_of_bounds, undefined } kind;
  const char* expected;
};

// Counts is the work of one launch. README.md defines each count.
struct Counts {
  long long instructions, bytes_requested, bytes_moved, bank_conflicts;
};

// run_grid counts only the instructions unless it is `measuring`.
Counts run_grid(const Kernel& kernel, const uint64_t* args, Dim grid, unsigned threads, size_t shared_bytes,
                bool measuring);

// What the machine tells the memory. A phase is the time between two barriers.
void begin_launch(size_t shared_bytes, Counts* measured);
void begin_block();
void begin_phase();

}  // namespace standin
