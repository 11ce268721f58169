#include "model/check/reduction/symmetry.hpp"

namespace verbcheck::model {
namespace {

Key key_of(const Execution& state, BufferId buffer) {
  return state.device().regions().resolve(Key::current, buffer);
}

void put_in_place_of(const Execution& state, const GroupMember& member, const GroupMember& other,
                     Renaming& renaming) {
  const auto rename = [&](auto list) {
    for (std::size_t i = 0; i < (member.*list).size(); ++i) renaming.set((member.*list)[i], (other.*list)[i]);
  };
  rename(&GroupMember::threads);
  rename(&GroupMember::nodes);
  rename(&GroupMember::buffers);
  rename(&GroupMember::qps);
  rename(&GroupMember::cqs);
  for (std::size_t i = 0; i < member.buffers.size(); ++i) {
    const Key key = key_of(state, member.buffers[i]);
    if (key != Key::invalid) renaming.set(key, key_of(state, other.buffers[i]));
  }
}

// A renaming covers neither new objects and keys, nor the histories that Arm and the clock need.
bool can_be_renamed(const Execution& start) {
  for (std::size_t i = 0; i < start.thread_count(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    const MayAccess& access = start.program().may_access(thread, start.state(thread));
    if (access.anything || access.uses_keys || access.reads_clock || !access.registered.empty() ||
        !access.deregistered.empty())
      return false;
  }
  return !start.machine().has_weak_threads();
}

template <class Id>
bool agree(const std::vector<Id>& listed, const std::vector<Id>& one, const std::vector<Id>& other) {
  return std::ranges::equal(one, other, [&](Id a, Id b) {
    return (std::ranges::count(listed, a) != 0) == (std::ranges::count(listed, b) != 0);
  });
}

bool are_registered_alike(const Execution& start, BufferId one, BufferId other) {
  const Region* a = start.device().regions().find(key_of(start, one));
  const Region* b = start.device().regions().find(key_of(start, other));
  if (a == nullptr || b == nullptr) return a == b;
  RegionSpec moved = a->spec;
  moved.at.buffer = other;
  return moved == b->spec;
}

// In what never changes, and so is in no fingerprint.
bool are_declared_alike(const Execution& start, const GroupMember& one, const GroupMember& other) {
  const Layout& layout = start.machine().layout();
  const HostMemory& memory = start.machine().memory();
  const auto is_buffer_alike = [&](BufferId a, BufferId b) {
    return memory.kind(a) == memory.kind(b) && memory.is_window(a) == memory.is_window(b) &&
           are_registered_alike(start, a, b);
  };
  const auto is_node_alike = [&](NodeId a, NodeId b) {
    const auto is_own = [&](const GroupMember& member, NodeId node) {
      return std::ranges::all_of(start.device().node(node).qps,
                                 [&](QpId qp) { return std::ranges::count(member.qps, qp) != 0; });
    };
    return layout.nodes[index_of(a)].cpu == layout.nodes[index_of(b)].cpu && is_own(one, a) &&
           is_own(other, b);
  };
  const auto exists = [&](auto id) { return start.device().exists(id); };
  const auto meet_alike = [&](const BarrierInfo& barrier) {
    return agree(barrier.parties, one.threads, other.threads);
  };
  return std::ranges::equal(one.buffers, other.buffers, is_buffer_alike) &&
         std::ranges::equal(one.nodes, other.nodes, is_node_alike) &&
         std::ranges::all_of(other.qps, exists) && std::ranges::all_of(other.cqs, exists) &&
         std::ranges::all_of(layout.barriers, meet_alike) &&
         agree(layout.faults.mortal, one.nodes, other.nodes) && agree(layout.faults.qps, one.qps, other.qps);
}

}  // namespace

SymmetricHasher::SymmetricHasher(const Execution& start) {
  const std::vector<SymmetricGroup>& groups = start.program().symmetric_groups();
  if (groups.empty() || !can_be_renamed(start)) return;
  for (const SymmetricGroup& group : groups) {
    if (!starts_alike(start, group)) continue;
    groups_.push_back(group);
    for (const GroupMember& member : group) put_in_place_of(start, member, group.front(), to_first_);
  }
}

// Exchanging the first two members, and moving each up by one, together give every order.
bool SymmetricHasher::starts_alike(const Execution& start, const SymmetricGroup& group) {
  const auto is_alike = [&](const GroupMember& member) {
    return are_declared_alike(start, group.front(), member);
  };
  if (!std::ranges::all_of(group, is_alike)) return false;
  const auto hash_rotated = [&](std::size_t count) {
    Renaming rotation;
    for (std::size_t i = 0; i < count; ++i)
      put_in_place_of(start, group[i], group[(i + 1) % count], rotation);
    print_.rename(&rotation);
    const StateHash hash = start.hash(print_);
    print_.rename(nullptr);
    return hash;
  };
  // No rotation, with the same objects named.
  Renaming same;
  for (const GroupMember& member : group) put_in_place_of(start, member, member, same);
  print_.rename(&same);
  const StateHash plain = start.hash(print_);
  return hash_rotated(2) == plain && hash_rotated(group.size()) == plain;
}

StateHash SymmetricHasher::signature(const Execution& state, const GroupMember& member) {
  print_.clear();
  for (const ThreadId thread : member.threads) {
    state.describe(thread, state.state(thread), print_);
    state.machine().cpu(thread).describe(print_);
  }
  for (const NodeId node : member.nodes) print_.add(state.device().is_dead(node));
  const HostMemory& memory = state.machine().memory();
  for (const BufferId buffer : member.buffers) memory.bytes(memory.whole(buffer).pages).describe(print_);
  for (const QpId qp : member.qps) state.device().qps()[index_of(qp)].describe(print_);
  for (const CqId cq : member.cqs) state.device().cqs()[index_of(cq)].describe(print_);
  return print_.hash();
}

StateHash SymmetricHasher::hash(const Execution& state) {
  if (groups_.empty()) return state.hash(print_);
  print_.rename(&to_first_);
  for (const SymmetricGroup& group : groups_) {
    order_.clear();
    for (const GroupMember& member : group) order_.emplace_back(signature(state, member).low, order_.size());
    std::ranges::sort(order_);
    for (std::size_t place = 0; place < group.size(); ++place)
      put_in_place_of(state, group[order_[place].second], group[place], sorted_);
  }
  print_.rename(&sorted_);
  const StateHash hash = state.hash(print_);
  print_.rename(nullptr);
  return hash;
}

}  // namespace verbcheck::model
