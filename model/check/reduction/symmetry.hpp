#pragma once

#include "model/host/execution.hpp"

namespace verbcheck::model {

struct HashOfHash {
  std::size_t operator()(const StateHash& hash) const { return hash.low; }
};

// Sorts the members of each symmetric group before it hashes a state, so that states which differ only by a
// permutation of members count as one. Whatever the order, the hash is that of an equivalent state.
class SymmetricHasher {
 public:
  SymmetricHasher() = default;
  // Takes those groups of the program whose members also start alike.
  explicit SymmetricHasher(const Execution& start);

  StateHash hash(const Execution& state);

 private:
  bool starts_alike(const Execution& start, const SymmetricGroup& group);
  StateHash signature(const Execution& state, const GroupMember& member);

  std::vector<SymmetricGroup> groups_;
  Renaming to_first_;  // Maps each member's objects to those of the first.
  Renaming sorted_;
  Fingerprint print_;
  std::vector<std::pair<std::uint64_t, std::size_t>> order_;
};

}  // namespace verbcheck::model
