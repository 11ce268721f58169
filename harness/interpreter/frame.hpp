#pragma once

#include "harness/interpreter/code.hpp"

namespace verbcheck::harness {

// A routine as one of its threads runs it. `node` is unset for the conditions at the end.
struct Role {
  Role(const Routine& shared, std::size_t number, std::optional<NodeId> home = std::nullopt)
      : routine(&shared),
        member(number),
        node(home),
        code(shared.code.data()),
        operands(shared.operands.data()),
        shared_constants(shared.shared_constants.data()),
        own_constants(shared.own_constants.data() + number * shared.own_count),
        dead(shared.dead.data()),
        mask_words(shared.mask_words()) {}

  const Routine* routine;
  std::size_t member;
  std::optional<NodeId> node;
  const Instruction* code;
  const Operand* operands;
  const std::int64_t* shared_constants;
  const std::int64_t* own_constants;
  const std::uint64_t* dead;
  std::size_t mask_words;
  TimeTerms* terms = nullptr;  // Set where times are symbolic.
};

// Where the operands of a thread in one state are. It is stale once the state's values have grown.
class Banks {
 public:
  Banks(const Role& role, const ThreadState& state)
      : starts_{role.shared_constants, role.own_constants, state.values.data()} {}

  std::int64_t operator[](const Operand& operand) const {
    return starts_[index_of(operand.bank())][operand.index()];
  }

 private:
  const std::int64_t* starts_[3];  // By Bank.
};

// The inputs of one instruction.
class Inputs {
 public:
  Inputs(const Banks& banks, const Operand* operands) : banks_(banks), operands_(operands) {}

  std::int64_t operator[](std::size_t index) const { return banks_[operands_[index]]; }

 private:
  const Banks& banks_;
  const Operand* operands_;
};

inline Question question_of(const Instruction& query, const Inputs& inputs) {
  return {static_cast<Query>(query.mode), id_at<FamilyId>(query.extra), {inputs[0], inputs[1], inputs[2]}};
}

}  // namespace verbcheck::harness
