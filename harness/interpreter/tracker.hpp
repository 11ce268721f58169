#pragma once

#include "harness/interpreter/frame.hpp"

namespace verbcheck::harness {

// Follows a thread's dependencies through its instructions, beside the Stepper that follows its values.
class Tracker {
 public:
  Tracker(const Role& role, Dependencies& dependencies, Dependency of_reply)
      : role_(role), dependencies_(dependencies), of_reply_(of_reply) {}

  // The operation has had its reply. An access may have more lines to go.
  void take(const Instruction& operation, bool is_over);
  // Any instruction that the thread comes to.
  void pass(const Instruction& instruction);
  void stop_at(const Instruction& instruction);

 private:
  void put(const Instruction& instruction, Dependency dependency);
  void branch_on(Dependency condition);

  const Role& role_;
  Dependencies& dependencies_;
  Dependency of_reply_;
};

OperandDependencies operand_dependencies(const Role& role, const Instruction& operation,
                                         const Dependencies& dependencies);

}  // namespace verbcheck::harness
