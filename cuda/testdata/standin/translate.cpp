// The translator from the text of PTX to blocks of instructions.
#include <algorithm>
#include <cstring>
#include <functional>
#include <set>
#include <sstream>
#include <stdexcept>

#include "program.h"

using namespace standin;

namespace {

bool starts(const std::string& text, const char* prefix) { return text.rfind(prefix, 0) == 0; }

// words splits a line at blanks and punctuation, and drops its comment.
std::vector<std::string> words(std::string line) {
  line = line.substr(0, line.find("//"));
  const char* separators = " \t\r,;{}()|";
  std::vector<std::string> all;
  for (char* word = strtok(line.data(), separators); word; word = strtok(nullptr, separators)) all.push_back(word);
  return all;
}

// order lists the blocks of a region so that each comes after those that lead to it, and a loop comes whole before
// its exits. Tarjan's algorithm finds the loops, and each is then ordered with the edges into its head left out.
std::vector<int> order(const std::vector<Block>& blocks, const std::set<int>& region, int head) {
  std::map<int, size_t> depth;  // on the stack, or FINISHED
  constexpr size_t FINISHED = SIZE_MAX;
  std::vector<int> stack, backwards;
  const std::function<size_t(int)> visit = [&](int block) {
    if (depth.count(block)) return depth[block];
    const size_t own = depth[block] = stack.size();
    size_t lowest = own;
    stack.push_back(block);
    for (int successor : {blocks[block].taken, blocks[block].next})
      if (successor != head && region.count(successor)) lowest = std::min(lowest, visit(successor));
    if (lowest < own) return lowest;
    const std::set<int> loop(stack.begin() + own, stack.end());
    stack.resize(own);
    for (int member : loop) depth[member] = FINISHED;
    const std::vector<int> inner = loop.size() > 1 ? order(blocks, loop, block) : std::vector<int>{block};
    backwards.insert(backwards.end(), inner.rbegin(), inner.rend());
    return FINISHED;
  };
  visit(head);
  return {backwards.rbegin(), backwards.rend()};
}

// Builder makes one kernel, a line at a time.
class Builder {
 public:
  explicit Builder(const std::string& name) {
    kernel.name = name;
    kernel.blocks.emplace_back();
  }

  void read(std::vector<std::string> line) {
    const std::string first = line[0];
    if (first == ".param") return declare_parameter(line);
    if (first == ".reg" || first == ".pragma" || first == ".minnctapersm") return;
    if (first == ".maxntid") {
      kernel.most_threads = std::stoi(line.at(1));
    } else if (first.back() == ':') {
      start_block();
      labels[first.substr(0, first.size() - 1)] = kernel.blocks.size() - 1;
    } else {
      read_instruction(line);
    }
  }

  Kernel finish() {
    for (const auto& [block, label] : targets) {
      if (!labels.count(label)) throw std::runtime_error("unknown label " + label);
      kernel.blocks[block].taken = labels[label];
    }
    std::set<int> all;
    for (size_t block = 0; block < kernel.blocks.size(); block++) all.insert(block);
    std::map<int, int> rank{{NONE, NONE}};
    std::vector<Block> ordered;
    for (int block : order(kernel.blocks, all, 0)) {
      rank[block] = ordered.size();
      ordered.push_back(kernel.blocks[block]);
    }
    for (Block& block : ordered) block.taken = rank.at(block.taken), block.next = rank.at(block.next);
    kernel.blocks = ordered;
    return kernel;
  }

 private:
  Kernel kernel;
  std::map<std::string, int> labels;
  std::map<int, std::string> targets;  // of the blocks' branches
  bool falls_through = true;           // from the last block to one that follows it

  int allocate(int planes) { return (kernel.planes += planes) - planes; }

  void declare_parameter(const std::vector<std::string>& line) {
    if (line.at(1) != ".u64" && line[1] != ".f64") throw std::runtime_error("a parameter that is not 8 bytes wide");
    kernel.parameters.push_back(kernel.registers[line.at(2)] = allocate(2));
  }

  void start_block() {
    Block& last = kernel.blocks.back();
    if (falls_through) {
      last.next = kernel.blocks.size();
      if (last.branch.guard == NONE) last.taken = last.next;
    }
    kernel.blocks.emplace_back();
    falls_through = true;
  }

  static bool wide(const std::string& name) { return starts(name, "%rd") || starts(name, "%fd"); }

  int constant(uint64_t bits) {
    if (!kernel.constants.count(bits)) kernel.constants[bits] = allocate(2);
    return kernel.constants[bits];
  }

  int plane(const std::string& name) {
    static const std::set<std::string> kinds{"%p", "%rs", "%r", "%rd", "%f", "%fd"};
    static const std::set<std::string> special{"%tid.x", "%ntid.x", "%ctaid.x", "%ctaid.y", "%nctaid.x", "%nctaid.y"};
    if (kernel.registers.count(name)) return kernel.registers[name];
    if (name == "shared") return constant(0);
    if (starts(name, "0f") || starts(name, "0d")) return constant(std::stoull(name.substr(2), nullptr, 16));
    if (name[0] == '-' || isdigit(name[0])) return constant(std::stoull(name, nullptr, 0));
    if (!special.count(name) && !kinds.count(name.substr(0, name.find_first_of("0123456789"))))
      throw std::runtime_error("unknown operand " + name);
    return kernel.registers[name] = allocate(wide(name) ? 2 : 1);
  }

  void read_instruction(std::vector<std::string> line) {
    Instruction instruction{nullptr, {}, 0, false, NONE, false};
    if (line[0][0] == '@') {
      instruction.negated = line[0][1] == '!';
      instruction.guard = plane(line[0].substr(1 + instruction.negated));
      line.erase(line.begin());
    }
    const std::string opcode = line.at(0);
    const bool barrier = line == std::vector<std::string>{"bar.sync", "0"};
    if (barrier || starts(opcode, "shfl.") || starts(opcode, "vote.")) {
      if (instruction.guard != NONE) throw std::runtime_error("a guard on " + opcode);
      start_block();
      kernel.blocks.back().whole_warp = true;
      kernel.blocks.back().barrier = barrier;
    }
    Block& block = kernel.blocks.back();
    block.length++;
    if (opcode == "bra" || opcode == "bra.uni" || opcode == "ret") {
      if (opcode != "ret") targets[kernel.blocks.size() - 1] = line.at(1);
      block.branch = instruction;
      falls_through = instruction.guard != NONE;
      start_block();
    } else if (!barrier) {
      block.instructions.push_back(with_operands(instruction, line));
    }
  }

  Instruction with_operands(Instruction instruction, const std::vector<std::string>& line) {
    static const Operations operations = [] {
      Operations all;
      add_arithmetic(all), add_memory(all);
      return all;
    }();
    const auto found = operations.find(line[0]);
    if (found == operations.end() || found->second.operands != line.size() - 1)
      throw std::runtime_error("unknown instruction " + line[0]);
    instruction.execute = found->second.execute;
    instruction.widens = wide(line[1]);
    for (size_t i = 1; i < line.size(); i++) {
      std::string name = line[i];
      if (name[0] == '[') {  // [base] or [base+offset]
        const size_t end = name.find_first_of("+]");
        if (name.at(end) == '+') instruction.offset = std::stoi(name.substr(end + 1));
        name = name.substr(1, end - 1);
      }
      instruction.operands[i - 1] = plane(name);
    }
    if (starts(line[0], "ld.param") && instruction.offset != 0) throw std::runtime_error("part of a parameter");
    return instruction;
  }
};

}  // namespace

std::map<std::string, Kernel> standin::translate(const std::string& ptx) {
  // An instruction that names one of the module's variables is refused, so their declarations can be passed over.
  static const std::set<std::string> declarations{".version", ".target", ".address_size", ".global", ".extern"};
  std::vector<Builder> builders;
  std::istringstream lines(ptx);
  int number = 0;
  for (std::string text; number++, std::getline(lines, text);) try {
      const std::vector<std::string> line = words(text);
      if (line.empty() || declarations.count(line[0])) continue;
      if (line[0] == ".visible" && line.at(1) == ".entry")
        builders.emplace_back(line.at(2));
      else if (builders.empty())
        throw std::runtime_error("unknown directive " + line[0]);
      else
        builders.back().read(line);
    } catch (const std::exception& error) {
      throw std::runtime_error("line " + std::to_string(number) + ": " + error.what());
    }
  std::map<std::string, Kernel> kernels;
  for (Builder& builder : builders) {
    Kernel kernel = builder.finish();
    kernels[kernel.name] = kernel;
  }
  return kernels;
}
