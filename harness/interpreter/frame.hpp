#pragma once

#include "verbcheck/harness/interpreter/code.hpp"

namespace verbcheck::harness {

// One thread's view of its routine, with what every step needs at hand. The conditions at the end run on no
// node.
struct Role {
  Role(const Routine& shared, std::size_t number, std::optional<NodeId> home = std::nullopt)
      : routine(&shared),
        member(number),
        node(home),
        code(shared.code.data()),
        operands(shared.operands.data()),
        shared_constants(shared.shared_constants.data()),
        own_constants(shared.own_constants.data() + number * shared.own_count) {}

  const Routine* routine;
  std::size_t member;
  std::optional<NodeId> node;
  const Instruction* code;
  const Operand* operands;
  const std::int64_t* shared_constants;
  const std::int64_t* own_constants;
};

// The inputs of one instruction in one state. It is stale once the state's values have grown.
class Inputs {
 public:
  Inputs(const Role& role, const Instruction& instruction, const ThreadState& state)
      : role_(role), operands_(role.operands + instruction.operands), registers_(state.values.data()) {}

  [[gnu::always_inline]] std::int64_t operator[](std::size_t index) const {
    const Operand operand = operands_[index];
    if (operand.is_register()) return registers_[operand.index()];
    return (operand.bank() == Bank::own_constants ? role_.own_constants
                                                  : role_.shared_constants)[operand.index()];
  }

 private:
  const Role& role_;
  const Operand* operands_;
  const std::int64_t* registers_;
};

inline Question question_of(const Instruction& query, const Inputs& inputs) {
  return {static_cast<Query>(query.mode), id_at<FamilyId>(query.extra), {inputs[0], inputs[1], inputs[2]}};
}

}  // namespace verbcheck::harness
