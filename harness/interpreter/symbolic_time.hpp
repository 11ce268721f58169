// What instructions do with symbolic times; see transport/time_terms.hpp.
#pragma once

#include "harness/interpreter/arithmetic.hpp"
#include "harness/interpreter/frame.hpp"
#include "transport/time_terms.hpp"

namespace verbcheck::harness {

// One instruction with its inputs, in a role that has TimeTerms.
class TimeStep {
 public:
  TimeStep(const Role& role, const Instruction& instruction, const Inputs& inputs)
      : role_(role), terms_(*role.terms), instruction_(instruction), inputs_(inputs) {}

  // Whether a symbol is among the inputs that the instruction looks at, and does not just pass on.
  bool uses_time() const;

  // The rest is for an instruction that uses a time. The thread stops at it if there is no result.
  // The value that it computes or, for a condition, tests. `answer` is the reply to its operation.
  std::optional<std::int64_t> result(std::optional<std::uint64_t> answer) const;
  // The comparison that the search must settle. Throws InexactTime if symbols cannot follow the instruction.
  op::Choose operation() const;

 private:
  // A value against a plain limit.
  struct Comparison {
    Operator op;
    std::int64_t value;
    std::int64_t limit;
  };

  std::optional<Comparison> comparison() const;
  static op::Choose question_for(const Comparison& compared);
  std::optional<std::uint64_t> sole_answer(const op::Choose& question) const;
  std::optional<std::int64_t> compute() const;
  bool is_in_loop() const;

  const Role& role_;
  TimeTerms& terms_;
  const Instruction& instruction_;
  Inputs inputs_;
};

}  // namespace verbcheck::harness
