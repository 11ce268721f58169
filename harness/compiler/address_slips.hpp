// Finds a forgotten u64() behind a variable, as in `set: {p: flag}` and then `await: p`. A variable may be a
// pointer that is tested for 0, so only what cannot be meant is refused.
#pragma once

#include <vector>

#include "harness/compiler/expression.hpp"

namespace verbcheck::harness {

class AddressSlips {
 public:
  std::size_t add_variable();
  void note_assignment(std::size_t variable, bool is_address);

  // When a list of steps ends, the assignments since its mark are no longer certain, since the list may have
  // been skipped.
  std::size_t mark() const { return surely_set_.size(); }
  void end_steps(std::size_t mark);

  // `use` names the variable as a condition, or beside a number. In an await that loads nothing, no address
  // can be meant.
  void note_test(std::size_t variable, const Expr& use, bool in_idle_await);

  // Throws InputError at the first mistake. Call it after all assignments are noted.
  void refuse_any() const;

 private:
  struct Uses {
    bool gets_address = false;
    bool gets_other = false;
    bool is_surely_set = false;  // On every path to this step, it is set to an address.
    std::shared_ptr<const Expr> awaited;
    std::shared_ptr<const Expr> tested;
  };

  std::vector<Uses> variables_;
  std::vector<std::size_t> surely_set_;
};

}  // namespace verbcheck::harness
