// The register code that threads are compiled to. The threads of a group share one routine, and differ only
// in their own constants.
#pragma once

#include <span>

#include "harness/interpreter/directory.hpp"
#include "harness/interpreter/ops.hpp"
#include "transport/program.hpp"

namespace verbcheck::harness {

enum class Bank : std::uint8_t { shared_constants, own_constants, registers };

// By default the constant 0; as an output, that discards the value.
class Operand {
 public:
  constexpr Operand() = default;
  constexpr Operand(Bank bank, std::size_t index) : index_(static_cast<std::uint32_t>(index)), bank_(bank) {}

  constexpr Bank bank() const { return bank_; }
  constexpr std::uint32_t index() const { return index_; }
  constexpr bool is_register() const { return bank() == Bank::registers; }

 private:
  std::uint32_t index_ = 0;
  Bank bank_ = Bank::shared_constants;
};

// Those before `is_recv` are defined even for a failed completion.
enum class CompletionField : std::uint8_t {
  found,
  ok,
  status,
  id,
  qp,
  is_recv,
  has_imm,
  imm,
  size,
  opcode,
  source,
  invalidated,
};
enum class AsyncField : std::uint8_t { found, kind, qp, srq, nic };

// Which of its optional keys a step has.
enum class Given : std::uint8_t {
  local,
  value,
  gather,
  immediate,
  local_key,
  remote_key,
  destination,
  may_fail
};

// For an optional input that is otherwise never negative.
inline constexpr std::int64_t not_given = -1;

// In a register that a message shows, when short-circuiting has passed over its load.
inline constexpr std::int64_t not_evaluated = INT64_MIN + 0x5eed;

// Pushes append their position and their inputs to the thread's values, behind its registers, until the post
// takes them. So a list of any length is part of the state.
inline constexpr std::size_t pushed_value_limit = std::size_t{1} << 20;

struct Instruction {
  Op op{};
  std::uint8_t mode = 0;
  std::uint16_t input_count = 0;
  std::uint16_t output_count = 0;
  EnumSet<Given> given;
  std::uint32_t operands = 0;  // Where its inputs, and then its outputs, begin.
  std::uint32_t extra = 0;
  Site site = Site::none;
  FamilyId queues = FamilyId::none;   // Where known, the families that its queue and its remote buffer
  FamilyId targets = FamilyId::none;  // are picked from.
};

// Words for a message.
struct Note {
  struct Label {
    std::string text;
    Type type{};
  };

  std::string text;
  std::vector<Label> labels;
};

struct Routine {
  std::vector<Instruction> code;
  std::vector<Operand> operands;
  std::vector<Note> notes;
  std::size_t member_count = 1;
  std::vector<std::int64_t> shared_constants;
  std::vector<std::int64_t> own_constants;  // Member by member, `own_count` each.
  std::size_t own_count = 0;
  std::size_t register_count = 0;
  std::vector<std::uint32_t> exports;  // Registers that are read after the end.
  std::vector<std::uint64_t> dead;     // For each instruction, a bit for each register that will not be read.

  std::size_t mask_words() const { return (register_count + 63) / 64; }
  std::span<const Operand> inputs(const Instruction& instruction) const {
    return {operands.data() + instruction.operands, instruction.input_count};
  }
  std::span<const Operand> outputs(const Instruction& instruction) const {
    return {operands.data() + instruction.operands + instruction.input_count, instruction.output_count};
  }

  // Without a member, only a constant that all members share.
  std::optional<std::int64_t> constant(Operand operand, std::optional<std::size_t> member) const {
    if (operand.bank() == Bank::shared_constants) return shared_constants[operand.index()];
    if (operand.is_register() || !member) return std::nullopt;
    return own_constants[*member * own_count + operand.index()];
  }

  // Where control can go from `position`, with branches on constants folded away.
  InlineList<std::uint32_t, 2> successors(std::uint32_t position, std::optional<std::size_t> member) const {
    const Instruction& instruction = code[position];
    if (instruction.op == Op::end) return {};
    if (!is_jump(instruction.op)) return {position + 1};
    const auto condition = constant(inputs(instruction)[0], member);
    if (!condition) return {position + 1, instruction.extra};
    return {*condition != 0 ? position + 1 : instruction.extra};
  }
};

// A step that parameters leave switched on, with the step that holds it.
struct NestedStep {
  Site site = Site::none;
  Site parent = Site::none;
};

// A compiled scenario.
struct Image {
  Directory directory;
  std::vector<Routine> thread_groups;  // Their members are the layout's threads, in order.
  std::vector<Routine> finals;
  std::vector<Routine> observations;  // Each exports its value.
  std::vector<SourceLocation> sites;
  std::vector<NestedStep> steps;
};

}  // namespace verbcheck::harness
