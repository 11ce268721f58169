#pragma once

#include <vector>

#include "ids.hpp"

namespace verbcheck {

// A thread with the objects that it alone uses. Those at the same place in the lists of two members
// correspond.
struct GroupMember {
  std::vector<ThreadId> threads;
  std::vector<NodeId> nodes;
  std::vector<BufferId> buffers;
  std::vector<QpId> qps;
  std::vector<CqId> cqs;
};

// Interchangeable members: the program behaves the same after any two have been swapped.
using SymmetricGroup = std::vector<GroupMember>;

}  // namespace verbcheck
