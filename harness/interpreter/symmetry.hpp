#pragma once

#include "harness/interpreter/frame.hpp"

namespace verbcheck::harness {

// Finds the groups of threads whose members differ only in which buffers, connections and node are theirs. A
// member must not use its number in any other way, and no other code may name what is a member's own.
class GroupSymmetries {
 public:
  // `roles` are by thread, and both arguments must outlive this.
  GroupSymmetries(const Image& image, std::span<const Role> roles);

  const std::vector<SymmetricGroup>& groups() const { return groups_; }
  // Takes from each variable that points into a buffer of the member's own the part that differs by member.
  void make_relative(ThreadId thread, ThreadState& state) const;

 private:
  std::span<const Role> roles_;
  const Routine* first_routine_;
  std::vector<SymmetricGroup> groups_;
  // By routine, position and register: the member's own constant that the value is an offset from.
  std::vector<std::vector<std::vector<std::int32_t>>> bases_;
};

}  // namespace verbcheck::harness
