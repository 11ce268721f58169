#include "harness/compiler/address_slips.hpp"

#include <fmt/core.h>

namespace verbcheck::harness {

std::size_t AddressSlips::add_variable() {
  variables_.emplace_back();
  return variables_.size() - 1;
}

void AddressSlips::note_assignment(std::size_t variable, bool is_address) {
  Uses& uses = variables_[variable];
  (is_address ? uses.gets_address : uses.gets_other) = true;
  if (!is_address || uses.is_surely_set) return;
  uses.is_surely_set = true;
  surely_set_.push_back(variable);
}

void AddressSlips::end_steps(std::size_t mark) {
  for (; surely_set_.size() > mark; surely_set_.pop_back())
    variables_[surely_set_.back()].is_surely_set = false;
}

void AddressSlips::note_test(std::size_t variable, const Expr& use, bool in_idle_await) {
  Uses& uses = variables_[variable];
  if (in_idle_await && uses.awaited == nullptr) uses.awaited = use.shared();
  if (uses.is_surely_set && uses.tested == nullptr) uses.tested = use.shared();
}

void AddressSlips::refuse_any() const {
  for (const Uses& uses : variables_) {
    if (uses.gets_address && uses.awaited != nullptr) {
      uses.awaited->fail(
          fmt::format("'{0}' holds an address, and this await loads nothing; did you mean 'u64({0})'?",
                      uses.awaited->name));
    }
    if (!uses.gets_other && uses.tested != nullptr) {
      uses.tested->fail(
          fmt::format("'{0}' always holds an address here, but is tested like a number; did you mean "
                      "'u64({0})'?",
                      uses.tested->name));
    }
  }
}

}  // namespace verbcheck::harness
