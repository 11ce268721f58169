#include "harness/compiler/registers.hpp"

#include <boost/dynamic_bitset.hpp>

#include <algorithm>

#include "harness/interpreter/arithmetic.hpp"

namespace verbcheck::harness {
namespace {

using Bits = boost::dynamic_bitset<std::uint64_t>;  // A bit for each register.

template <class Function>
void for_each(const Bits& bits, Function visit) {
  for (std::size_t index = bits.find_first(); index != Bits::npos; index = bits.find_next(index))
    visit(index);
}

class Allocator {
 public:
  explicit Allocator(Routine& routine)
      : routine_(routine),
        exported_(routine.register_count),
        live_(routine.code.size(), exported_),
        conflicts_(routine.register_count, exported_) {
    for (const std::uint32_t exported : routine.exports) exported_.set(exported);
  }

  void run() {
    while (spread_liveness()) continue;
    for (std::uint32_t position = 0; position < routine_.code.size(); ++position) prune(position);
    renumber(colours());
  }

 private:
  Bits live_after(std::uint32_t position) const {
    const auto successors = routine_.successors(position, std::nullopt);
    Bits live = exported_;
    for (const std::uint32_t next : successors) live |= live_[next];
    return live;
  }

  // A counter that only feeds itself is then dead too, so a spin loop with one still returns to an equal
  // state.
  bool is_pointless(const Instruction& instruction, const Bits& after) const {
    if (instruction.op == Op::binary) {
      const auto right = routine_.constant(routine_.inputs(instruction)[1], std::nullopt);
      const auto op = static_cast<Operator>(instruction.mode);
      if ((is_division(op) || is_shift(op)) && !(right && is_defined(op, *right))) return false;
    } else if (instruction.op != Op::move) {
      return false;
    }
    return !after[routine_.outputs(instruction)[0].index()];
  }

  // A try that finds nothing sets only `found`.
  std::span<const Operand> certain_outputs(const Instruction& instruction) const {
    const std::span<const Operand> outputs = routine_.outputs(instruction);
    const bool is_try =
        (instruction.op == Op::poll || instruction.op == Op::take_async) && instruction.mode == 0;
    return is_try && !outputs.empty() ? outputs.first(1) : outputs;
  }

  bool spread_liveness() {
    bool changed = false;
    for (std::uint32_t position = routine_.code.size(); position-- > 0;) {
      const Instruction& instruction = routine_.code[position];
      Bits live = live_after(position);
      if (!is_pointless(instruction, live)) {
        for (const Operand output : certain_outputs(instruction)) {
          if (output.is_register() && !exported_[output.index()]) live.reset(output.index());
        }
        for (const Operand input : routine_.inputs(instruction)) {
          if (input.is_register()) live.set(input.index());
        }
      }
      changed |= live != live_[position];
      live_[position] = std::move(live);
    }
    return changed;
  }

  // Drops the dead outputs of an instruction, and notes what the others must not overwrite.
  void prune(std::uint32_t position) {
    Instruction& instruction = routine_.code[position];
    const Bits after = live_after(position);
    if (is_pointless(instruction, after)) instruction = {.op = Op::skip, .site = instruction.site};
    Operand* outputs = routine_.operands.data() + instruction.operands + instruction.input_count;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < instruction.output_count; ++i) {
      if (outputs[i].is_register() && after[outputs[i].index()]) {
        conflicts_[outputs[i].index()] |= after;
        kept = i + 1;
      } else {
        outputs[i] = {};
      }
    }
    instruction.output_count = kept;
  }

  std::vector<std::uint32_t> colours() {
    const std::size_t count = routine_.register_count;
    for (std::size_t first = 0; first < count; ++first) {
      for_each(conflicts_[first], [&](std::size_t second) { conflicts_[second].set(first); });
    }
    std::vector<std::uint32_t> colour(count);
    for (std::size_t next = 0; next < count; ++next) {
      Bits taken(count);
      for_each(conflicts_[next], [&](std::size_t other) {
        if (other < next) taken.set(colour[other]);
      });
      while (taken[colour[next]]) ++colour[next];
    }
    return colour;
  }

  void renumber(const std::vector<std::uint32_t>& colour) {
    std::vector<Operand> operands;
    for (Instruction& instruction : routine_.code) {
      const Operand* old = routine_.operands.data() + instruction.operands;
      instruction.operands = operands.size();
      for (const Operand operand : std::span(old, instruction.input_count + instruction.output_count)) {
        operands.push_back(operand.is_register() ? Operand(Bank::registers, colour[operand.index()])
                                                 : operand);
      }
    }
    routine_.operands = std::move(operands);
    for (std::uint32_t& exported : routine_.exports) exported = colour[exported];
    routine_.register_count = colour.empty() ? 0 : std::ranges::max(colour) + 1;

    routine_.dead.clear();
    for (const Bits& live : live_) {
      Bits dead = ~Bits(routine_.register_count);
      for_each(live, [&](std::size_t old) { dead.reset(colour[old]); });
      boost::to_block_range(dead, std::back_inserter(routine_.dead));
    }
  }

  Routine& routine_;
  Bits exported_;
  std::vector<Bits> live_;  // Before each instruction.
  std::vector<Bits> conflicts_;
};

bool does_nothing(const Routine& routine, const Instruction& instruction) {
  if (instruction.op == Op::unset) return instruction.output_count == 0;
  if (instruction.op != Op::jump_unless && instruction.op != Op::check) return instruction.op == Op::skip;
  return routine.constant(routine.inputs(instruction)[0], std::nullopt).value_or(0) != 0;
}

void drop_idle_instructions(Routine& routine) {
  std::vector<Instruction>& code = routine.code;
  std::vector<bool> is_kept(code.size());
  Site next_site = Site::none;
  for (std::size_t position = code.size(); position-- > 0;) {
    const Instruction& instruction = code[position];
    is_kept[position] =
        instruction.op == Op::reach ? instruction.site != next_site : !does_nothing(routine, instruction);
    if (is_kept[position]) next_site = instruction.site;
  }
  const std::size_t width = routine.mask_words();
  std::vector<std::uint32_t> moved_to(code.size());
  std::size_t count = 0;
  for (std::size_t position = 0; position < code.size(); ++position) {
    moved_to[position] = count;
    if (!is_kept[position]) continue;
    for (std::size_t i = 0; i < width; ++i)
      routine.dead[count * width + i] = routine.dead[position * width + i];
    code[count++] = code[position];
  }
  code.resize(count);
  routine.dead.resize(count * width);
  for (Instruction& instruction : code) {
    if (is_jump(instruction.op) || takes_pushes(instruction.op))
      instruction.extra = moved_to[instruction.extra];
  }
}

}  // namespace

void allocate_all_registers(Image& image) {
  for (auto* routines : {&image.thread_groups, &image.finals, &image.observations}) {
    for (Routine& routine : *routines) {
      Allocator(routine).run();
      drop_idle_instructions(routine);
    }
  }
}

}  // namespace verbcheck::harness
