#include "harness/interpreter/survey.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace verbcheck::harness {
namespace {

using Ranges = std::vector<MayAccess::Range>;

template <class Id>
void keep_each_once(std::vector<Id>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

void append(Ranges& to, const Ranges& more) { to.insert(to.end(), more.begin(), more.end()); }

// Joins the ranges that overlap.
void tidy(Ranges& ranges) {
  std::ranges::sort(ranges, {}, [](const MayAccess::Range& r) { return std::tuple(r.buffer, r.begin); });
  Ranges joined;
  for (const MayAccess::Range& range : ranges) {
    if (!joined.empty() && joined.back().buffer == range.buffer && range.begin <= joined.back().end) {
      joined.back().end = std::max(joined.back().end, range.end);
    } else {
      joined.push_back(range);
    }
  }
  ranges = std::move(joined);
}

class Surveyor {
 public:
  Surveyor(const Directory& directory, const Role& role, NodeId node)
      : directory_(directory), routine_(*role.routine), member_(role.member), node_(node) {}

  MayAccess from(std::uint32_t start) {
    std::vector<std::uint8_t> seen(routine_.code.size());
    std::vector<std::uint32_t> pending{start};
    while (!pending.empty()) {
      const std::uint32_t position = pending.back();
      pending.pop_back();
      if (std::exchange(seen[position], 1) != 0) continue;
      visit(position);
      for (const std::uint32_t next : routine_.successors(position, member_)) pending.push_back(next);
    }
    tidy(may_access_.loads);
    tidy(may_access_.stores);
    for (MayAccess::Post& post : may_access_.posts) {
      tidy(post.local);
      tidy(post.remote);
    }
    for (MayAccess::Receive& receive : may_access_.receives) tidy(receive.local);
    for (auto* cqs : {&may_access_.awaited_cqs, &may_access_.probed_cqs}) keep_each_once(*cqs);
    for (auto* signals : {&may_access_.signals_given, &may_access_.signals_taken}) keep_each_once(*signals);
    keep_each_once(may_access_.barriers);
    for (auto* buffers : {&may_access_.registered, &may_access_.deregistered}) keep_each_once(*buffers);
    keep_each_once(may_access_.armed_srqs);
    return std::move(may_access_);
  }

 private:
  std::optional<std::int64_t> known(const Instruction& instruction, std::size_t input) const {
    return routine_.constant(routine_.inputs(instruction)[input], member_);
  }

  // The address is the input `first` with the one after it. If it is not known, it may be in any buffer that
  // is `eligible`.
  template <class Filter>
  Ranges ranges(const Instruction& instruction, std::size_t first, std::optional<std::int64_t> size,
                Filter eligible) const {
    if (size == 0) return {};
    const auto address = known(instruction, first);
    const auto base = known(instruction, first + 1);
    const auto anchor = base == 0 ? address : base;
    Ranges all;
    if (!anchor) {
      for (std::size_t i = 0; i < directory_.buffers.size(); ++i) {
        if (eligible(id_at<BufferId>(i))) all.push_back({id_at<BufferId>(i)});
      }
    } else if (const auto buffer = nearest_buffer(*anchor, directory_.buffers.size())) {
      const ByteCount begin = address_in(*buffer, address.value_or(0)).offset;
      const bool is_exact =
          address && size && fits(begin, *size, directory_.buffers[index_of(*buffer)].region.size);
      all.push_back(is_exact ? MayAccess::Range{*buffer, begin, begin + *size} : MayAccess::Range{*buffer});
    }
    return all;
  }

  Ranges own_ranges(const Instruction& instruction, std::size_t first,
                    std::optional<std::int64_t> size) const {
    return ranges(instruction, first, size,
                  [&](BufferId buffer) { return directory_.buffers[index_of(buffer)].is_mapped_on(node_); });
  }

  bool belongs(FamilyId family, NodeId node, std::size_t id) const {
    if (family == FamilyId::none) return true;
    const auto& on_node = directory_.family(family).on_node;
    const auto found = on_node.find(node);
    return found != on_node.end() &&
           std::ranges::count(found->second.ids, static_cast<std::int32_t>(id)) != 0;
  }

  void add_own_buffers(const Instruction& instruction, std::vector<BufferId>& buffers) const {
    for (const MayAccess::Range& range : own_ranges(instruction, 0, std::nullopt))
      buffers.push_back(range.buffer);
  }

  // The queues of this node that the first input can be.
  template <class Id>
  std::vector<Id> queues(const Instruction& instruction, const std::vector<ObjectInfo>& all) const {
    std::vector<Id> candidates;
    const auto consider = [&](std::size_t index) {
      if (index < all.size() && all[index].node == node_) candidates.push_back(id_at<Id>(index));
    };
    if (const auto handle = known(instruction, 0)) {
      consider(static_cast<std::size_t>(*handle) - 1);
    } else if (instruction.queues == FamilyId::none) {
      for (std::size_t index = 0; index < all.size(); ++index) consider(index);
    } else if (const auto& on_node = directory_.family(instruction.queues).on_node; on_node.contains(node_)) {
      for (const std::int32_t id : on_node.at(node_).ids) consider(id);
    }
    return candidates;
  }

  // A post's own segment, and those pushed for it.
  Ranges local_ranges(std::uint32_t position) {
    Ranges all;
    for (std::uint32_t at = routine_.code[position].extra; at <= position; ++at) {
      const Instruction& part = routine_.code[at];
      if (!part.given.has(Given::local)) continue;
      if (part.given.has(Given::local_key)) may_access_.uses_keys = true;
      append(all, own_ranges(part, post::local, known(part, post::size)));
    }
    return all;
  }

  Ranges remote_ranges(std::uint32_t position, QpId qp) const {
    const Instruction& request = routine_.code[position];
    const std::optional<QpId>& peer = directory_.qps[index_of(qp)].peer;
    const auto size = request.given.has(Given::gather) ? std::nullopt : known(request, post::size);
    return ranges(request, post::remote, size, [&](BufferId buffer) {
      const NodeId owner = directory_.buffers[index_of(buffer)].node;
      const bool is_reached = directory_.rewired || (peer && directory_.qps[index_of(*peer)].node == owner);
      return is_reached && belongs(request.targets, owner, index_of(buffer));
    });
  }

  void visit_request(std::uint32_t position) {
    const Instruction& request = routine_.code[position];
    if (request.given.has(Given::remote_key)) may_access_.uses_keys = true;
    const auto opcode = static_cast<Opcode>(request.mode);
    const auto flags = EnumSet<SendFlag>::from_bits(known(request, post::flags).value_or(0));
    may_access_.anything |= is_local(opcode) || flags.has(SendFlag::invalidate) ||
                            (opcode == Opcode::send && request.given.has(Given::remote_key));
    const bool takes_receive = opcode == Opcode::send || request.given.has(Given::immediate);
    const Ranges local = local_ranges(position);
    const bool is_fetched = is_message(opcode) && !local.empty() && !flags.has(SendFlag::inline_data);
    for (const QpId qp : queues<QpId>(request, directory_.layout.qps)) {
      const auto [entry, is_new] =
          post_index_.try_emplace({qp, opcode, takes_receive, is_fetched}, may_access_.posts.size());
      if (is_new) may_access_.posts.push_back({qp, opcode, takes_receive, is_fetched});
      MayAccess::Post& post = may_access_.posts[entry->second];
      append(post.local, local);
      if (opcode != Opcode::send) append(post.remote, remote_ranges(position, qp));
    }
  }

  void add_receive(const MayAccess::Receive& queue, const Ranges& local) {
    const auto [entry, is_new] =
        receive_index_.try_emplace({queue.qp, queue.shared, queue.srq}, may_access_.receives.size());
    if (is_new) may_access_.receives.push_back(queue);
    append(may_access_.receives[entry->second].local, local);
  }

  void visit_receive(std::uint32_t position) {
    const Instruction& receive = routine_.code[position];
    const Ranges local = local_ranges(position);
    if (receive.mode == 0) {
      for (const QpId qp : queues<QpId>(receive, directory_.layout.qps)) add_receive({.qp = qp}, local);
      return;
    }
    for (const SrqId srq : queues<SrqId>(receive, directory_.layout.srqs)) {
      add_receive({.shared = true, .srq = srq}, local);
    }
  }

  void visit_access(const Instruction& instruction) {
    const Op op = instruction.op;
    may_access_.swaps_words |=
        op == Op::cpu_atomic && id_at<op::CpuAtomicKind>(instruction.extra) != op::CpuAtomicKind::fetch_add;
    const auto size = op == Op::cpu_atomic ? word_size : known(instruction, access::size);
    const Ranges first = own_ranges(instruction, access::address, size);
    if (op == Op::copy) append(may_access_.loads, own_ranges(instruction, access::datum, size));
    if (op != Op::store && op != Op::copy) append(may_access_.loads, first);
    if (op == Op::load || op == Op::compare) return;
    append(may_access_.stores, first);
    for (const MayAccess::Range& range : first) {
      if (directory_.buffers[index_of(range.buffer)].combines_stores_of(node_))
        may_access_.combines_stores = true;
    }
  }

  void visit_signal(const Instruction& instruction, std::vector<SignalId>& signals) const {
    if (const auto signal = known(instruction, 0)) return signals.push_back(id_at<SignalId>(*signal));
    for (const std::int32_t id : directory_.family(instruction.queues).members.ids) {
      if (id != Members::left_out) signals.push_back(id_at<SignalId>(id));
    }
  }

  void visit_cq(const Instruction& instruction) {
    const bool is_awaited = instruction.op == Op::poll && instruction.mode != 0;
    for (const CqId cq : queues<CqId>(instruction, directory_.layout.cqs)) {
      (is_awaited ? may_access_.awaited_cqs : may_access_.probed_cqs).push_back(cq);
    }
  }

  void visit_registration(const Instruction& instruction) {
    constexpr std::size_t relaxed_input = 4;
    const std::span<const Operand> outputs = routine_.outputs(instruction);
    may_access_.uses_keys |= !outputs.empty() && outputs.front().is_register();
    const std::size_t known_before = may_access_.registered.size();
    add_own_buffers(instruction, may_access_.registered);
    const std::int64_t relaxed = known(instruction, relaxed_input).value_or(1);
    for (const BufferId buffer : std::span(may_access_.registered).subspan(known_before)) {
      may_access_.registers_relaxed |=
          relaxed == not_given ? directory_.buffers[index_of(buffer)].region.relaxed : relaxed != 0;
    }
  }

  void visit_deregistration_by_key() {
    may_access_.uses_keys = true;
    for (std::size_t i = 0; i < directory_.buffers.size(); ++i) {
      if (directory_.buffers[i].is_mapped_on(node_)) may_access_.deregistered.push_back(id_at<BufferId>(i));
    }
  }

  void visit_connect(const Instruction& instruction) {
    const auto given = from_handle<QpId>(known(instruction, 1).value_or(0), directory_.qps.size());
    may_access_.anything |= !given && directory_.rewired;
    for (const QpId qp : queues<QpId>(instruction, directory_.layout.qps)) {
      const MayAccess::Connection connection{qp,
                                             given.value_or(directory_.qps[index_of(qp)].peer.value_or(qp))};
      if (std::ranges::count(may_access_.connections, connection) == 0)
        may_access_.connections.push_back(connection);
    }
  }

  void visit_change(const Instruction& instruction) {
    const auto change = static_cast<op::QpChange>(instruction.mode);
    may_access_.resets_qps |= change == op::QpChange::reset;
    for (const QpId qp : queues<QpId>(instruction, directory_.layout.qps))
      may_access_.changes.push_back({qp, change});
  }

  // An operation that is not listed may access anything. That is always sound, but the search reduces less.
  void visit(std::uint32_t position) {
    const Instruction& instruction = routine_.code[position];
    switch (instruction.op) {
      case Op::send: return visit_request(position);
      case Op::receive: return visit_receive(position);
      case Op::chain:
        // Requests that were pushed before the thread's position are still to be posted.
        for (std::uint32_t at = instruction.extra; at < position; ++at) {
          if (routine_.code[at].op == Op::push_request) visit_request(at);
        }
        return;
      case Op::poll:
      case Op::arm:
      case Op::take_event: return visit_cq(instruction);
      case Op::load:
      case Op::compare:
      case Op::store:
      case Op::copy:
      case Op::cpu_atomic: return visit_access(instruction);
      case Op::signal: return visit_signal(instruction, may_access_.signals_given);
      case Op::wait_signal: return visit_signal(instruction, may_access_.signals_taken);
      case Op::enter_barrier:
      case Op::leave_barrier: return may_access_.barriers.push_back(id_at<BarrierId>(instruction.extra));
      case Op::read_clock: may_access_.reads_clock = true; return;
      case Op::take_async: may_access_.takes_async_events = true; return;
      case Op::flush_gpu: may_access_.flushes_gpu = true; return;
      case Op::arm_srq:
        std::ranges::copy(queues<SrqId>(instruction, directory_.layout.srqs),
                          std::back_inserter(may_access_.armed_srqs));
        return;
      case Op::register_range: return visit_registration(instruction);
      case Op::deregister_buffer: return add_own_buffers(instruction, may_access_.deregistered);
      case Op::deregister_key: return visit_deregistration_by_key();
      case Op::connect: return visit_connect(instruction);
      case Op::change_qp: return visit_change(instruction);
      case Op::fence:
      case Op::choose:
      case Op::compute:
      case Op::begin_measure:
      case Op::end_measure: return;
      default: may_access_.anything |= class_of(instruction.op) != OpClass::local;
    }
  }

  const Directory& directory_;
  const Routine& routine_;
  std::size_t member_;
  NodeId node_;
  MayAccess may_access_;
  std::map<std::tuple<QpId, Opcode, bool, bool>, std::size_t> post_index_;
  std::map<std::tuple<QpId, bool, SrqId>, std::size_t> receive_index_;
};

}  // namespace

MayAccess survey(const Directory& directory, const Role& role, NodeId node, std::uint32_t position) {
  return Surveyor(directory, role, node).from(position);
}

}  // namespace verbcheck::harness
