#pragma once

#include "verbcheck/harness/interpreter/code.hpp"

namespace verbcheck::harness {

// Reads the operands of one thread in one state. It is stale once the state's values have grown.
class Frame {
 public:
  Frame(const Role& role, const ThreadState& state)
      : operands_(role.routine->operands.data()),
        banks_{role.routine->shared_constants.data(),
               role.routine->own_constants.data() + role.member * role.routine->own_count,
               state.values.data()} {}

  std::int64_t input(const Instruction& instruction, std::size_t index) const {
    const Operand operand = operands_[instruction.operands + index];
    return banks_[index_of(operand.bank())][operand.index()];
  }

  Question question(const Instruction& query) const {
    return {static_cast<Query>(query.mode), id_at<FamilyId>(query.extra),
            {input(query, 0), input(query, 1), input(query, 2)}};
  }

 private:
  const Operand* operands_;
  std::array<const std::int64_t*, 3> banks_;
};

}  // namespace verbcheck::harness
