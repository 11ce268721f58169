#include "harness/interpreter/symmetry.hpp"

#include <functional>
#include <set>
#include <utility>

#include "harness/interpreter/arithmetic.hpp"
#include "harness/interpreter/survey.hpp"

namespace verbcheck::harness {
namespace {

// What a value is: the same for all members, an offset from an own constant, which has that index, or
// sometimes one and sometimes the other.
using Base = std::int32_t;
using Bases = std::vector<Base>;
constexpr Base common = -1;
constexpr Base mixed = -2;

// The table of bases grows with the code times its variables.
constexpr std::size_t most_bases = 10'000'000;

// The members of one group, as far as they are known, and the objects that must belong to none.
class Ownership {
 public:
  Ownership(const Directory& directory, std::size_t count) : directory_(&directory), members_(count) {}

  const SymmetricGroup& members() const { return members_; }

  // `id_of(member)` is used by each member in the same way. False if that contradicts what is known.
  template <class Id, class IdOf>
  bool add(std::vector<Id> GroupMember::*list, IdOf id_of) {
    std::vector<Id> ids;
    for (std::size_t member = 0; member < members_.size(); ++member) ids.push_back(id_of(member));
    if (std::ranges::count(ids, ids.front()) == std::ssize(ids)) return share(ids.front());
    const std::vector<Id>& first = members_.front().*list;
    const auto place = static_cast<std::size_t>(std::ranges::find(first, ids.front()) - first.begin());
    const bool is_known = place < first.size();
    for (std::size_t member = 0; member < members_.size(); ++member) {
      std::vector<Id>& own = members_[member].*list;
      if (is_known ? own[place] != ids[member]
                   : shared_.contains(key(ids[member])) || !owned_.insert(key(ids[member])).second)
        return false;
      if (!is_known) own.push_back(ids[member]);
    }
    return is_known || add_parts(ids);
  }

  template <class Id>
  bool share(Id id) {
    shared_.insert(key(id));
    return !is_owned(id);
  }

  template <class Id>
  bool is_owned(Id id) const {
    return owned_.contains(key(id));
  }

 private:
  template <class Id>
  static std::pair<int, std::size_t> key(Id id) {
    return {std::is_same_v<Id, ThreadId> + 2 * std::is_same_v<Id, NodeId> + 3 * std::is_same_v<Id, BufferId> +
                4 * std::is_same_v<Id, QpId>,
            index_of(id)};
  }

  template <class Id, class Info>
  bool add_nodes(const std::vector<Id>& ids, const std::vector<Info>& infos) {
    return add(&GroupMember::nodes, [&](std::size_t member) { return infos[index_of(ids[member])].node; });
  }

  bool add_parts(const std::vector<NodeId>&) { return true; }
  bool add_parts(const std::vector<ThreadId>& ids) { return add_nodes(ids, directory_->layout.threads); }
  bool add_parts(const std::vector<CqId>& ids) { return add_nodes(ids, directory_->layout.cqs); }

  bool add_parts(const std::vector<BufferId>& ids) {
    const BufferFacts& first = directory_->buffers[index_of(ids.front())];
    const auto is_alike = [&](BufferId id) {
      const BufferFacts& facts = directory_->buffers[index_of(id)];
      return facts.write_combining == first.write_combining && facts.window == first.window;
    };
    return std::ranges::all_of(ids, is_alike) && add_nodes(ids, directory_->buffers);
  }

  bool add_parts(const std::vector<QpId>& ids) {
    const auto facts = [&](std::size_t member) -> const QpFacts& {
      return directory_->qps[index_of(ids[member])];
    };
    for (std::size_t member = 0; member < ids.size(); ++member) {
      if (!facts(member).peer || facts(member).spec.service == Service::ud) return false;
    }
    return add_nodes(ids, directory_->qps) &&
           add(&GroupMember::qps, [&](std::size_t member) { return *facts(member).peer; }) &&
           add(&GroupMember::cqs, [&](std::size_t member) { return facts(member).spec.send_cq; }) &&
           add(&GroupMember::cqs, [&](std::size_t member) { return facts(member).spec.recv_cq; });
  }

  const Directory* directory_;
  SymmetricGroup members_;
  std::set<std::pair<int, std::size_t>> owned_;
  std::set<std::pair<int, std::size_t>> shared_;
};

// Follows the members' own constants through a routine. They may only name objects, and be added to.
class OwnValues {
 public:
  // Unless `is_of_group`, the routine's members have nothing to do with the group's.
  OwnValues(const Directory& directory, const Routine& routine, bool is_of_group, Ownership& ownership)
      : directory_(directory), routine_(routine), is_of_group_(is_of_group), ownership_(ownership) {}

  // Returns the bases before each instruction, if the routine treats all members alike.
  std::optional<std::vector<Bases>> run() {
    if (routine_.code.size() * routine_.register_count > most_bases) return std::nullopt;
    std::vector<Bases> before(routine_.code.size());
    std::vector<bool> is_reached(routine_.code.size());
    before[0].assign(routine_.register_count, common);
    is_reached[0] = true;
    for (std::vector<std::uint32_t> open{0}; !open.empty();) {
      const std::uint32_t position = open.back();
      open.pop_back();
      bases_ = before[position];
      if (!pass(routine_.code[position])) return std::nullopt;
      for (const std::uint32_t next : routine_.successors(position, std::nullopt)) {
        const Bases joined = join(is_reached[next] ? before[next] : bases_, next);
        if (is_reached[next] && joined == before[next]) continue;
        is_reached[next] = true;
        before[next] = joined;
        open.push_back(next);
      }
    }
    return before;
  }

 private:
  Bases join(Bases known, std::uint32_t position) const {
    for (std::size_t i = 0; i < known.size(); ++i) {
      const bool is_dead = (routine_.dead[position * routine_.mask_words() + i / 64] >> (i % 64) & 1) != 0;
      known[i] = is_dead ? common : known[i] == bases_[i] ? known[i] : mixed;
    }
    return known;
  }

  std::int64_t constant(Operand operand, std::size_t member) const {
    return routine_.constant(operand, member).value_or(0);
  }

  Base base_of(Operand operand) const {
    if (operand.is_register()) return bases_[operand.index()];
    if (!is_of_group_) return common;
    for (std::size_t member = 1; member < routine_.member_count; ++member) {
      if (constant(operand, member) != constant(operand, 0)) return static_cast<Base>(operand.index());
    }
    return common;
  }

  bool pass(const Instruction& instruction) {
    inputs_ = routine_.inputs(instruction);
    named_.assign(inputs_.size(), false);
    Base result = common;
    if (!name_objects(instruction, result)) return false;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!named_[i] && base_of(inputs_[i]) != common) return false;
    }
    // A try that finds nothing leaves its other outputs as they were.
    const bool may_keep = instruction.op == Op::poll || instruction.op == Op::take_async;
    for (const Operand output : routine_.outputs(instruction)) {
      if (!output.is_register()) continue;
      Base& base = bases_[output.index()];
      base = may_keep && instruction.mode == 0 && base != common ? mixed : result;
    }
    return true;
  }

  // An instruction that is not listed may use nothing of a member's own.
  bool name_objects(const Instruction& instruction, Base& result) {
    switch (instruction.op) {
      case Op::move: return offset_from(0, result);
      case Op::binary: {
        const auto op = static_cast<Operator>(instruction.mode);
        if (op != Operator::add && op != Operator::subtract) return true;
        return offset_from(op == Operator::add && base_of(inputs_[0]) == common ? 1 : 0, result);
      }
      case Op::check: std::fill(named_.begin() + 1, named_.end(), true); return true;  // For its message.
      case Op::end:
        return std::ranges::all_of(routine_.exports, [&](std::uint32_t i) { return bases_[i] == common; });
      case Op::peek: return name(0, &GroupMember::threads, 0, directory_.layout.threads.size());
      case Op::push_segment:
      case Op::push_request:
        return is_common_address(post::local) &&
               (instruction.op == Op::push_segment || is_common_address(post::remote));
      case Op::send: return name_qp(post::queue) && name_address(post::local) && name_address(post::remote);
      case Op::receive: return (instruction.mode != 0 || name_qp(post::queue)) && name_address(post::local);
      case Op::connect: return name_qp(0) && name_qp(1);
      case Op::chain:
      case Op::change_qp: return name_qp(0);
      case Op::poll:
      case Op::arm:
      case Op::take_event: return name(0, &GroupMember::cqs, 1, directory_.cqs.size());
      case Op::copy: return name_address(access::address) && name_address(access::datum);
      case Op::load:
      case Op::compare:
      case Op::store:
      case Op::cpu_atomic: return name_address(access::address);
      default: return true;
    }
  }

  bool offset_from(std::size_t input, Base& result) {
    named_[input] = true;
    result = base_of(inputs_[input]);
    return result != mixed;
  }

  bool name_qp(std::size_t input) { return name(input, &GroupMember::qps, 1, directory_.qps.size()); }

  // The input must be a constant, which is `first` for the object 0.
  template <class Id>
  bool name(std::size_t input, std::vector<Id> GroupMember::*list, std::int64_t first, std::size_t count) {
    named_[input] = true;
    return add(inputs_[input], list, [&](std::int64_t value) {
      return value >= first && static_cast<std::size_t>(value - first) < count
                 ? std::optional{id_at<Id>(value - first)}
                 : std::nullopt;
    });
  }

  template <class Id, class Decode>
  bool add(Operand operand, std::vector<Id> GroupMember::*list, Decode decode) {
    if (operand.is_register()) return false;
    const auto id_of = [&](std::size_t member) { return decode(constant(operand, member)); };
    for (std::size_t member = 0; member < routine_.member_count; ++member) {
      const std::optional<Id> id = id_of(member);
      if (!id || (!is_of_group_ && !ownership_.share(*id))) return false;
    }
    return !is_of_group_ ||
           ownership_.add(list, [&](std::size_t member) { return id_of(member).value_or(Id{}); });
  }

  bool is_common_address(std::size_t first) {
    return base_of(inputs_[first]) == common && base_of(inputs_[first + 1]) == common && name_address(first);
  }

  // The buffer must be known beforehand, and the offset in it be worked out alike by all members.
  bool name_address(std::size_t first) {
    const Operand address = inputs_[first];
    const Operand base = inputs_[first + 1];
    named_[first] = named_[first + 1] = true;
    if (routine_.constant(address, std::nullopt) == 0) return true;
    const Operand anchor = routine_.constant(base, std::nullopt) == 0 ? address : base;
    const auto buffer_at = [&](std::int64_t value) {
      return nearest_buffer(value, directory_.buffers.size());
    };
    if (!add(anchor, &GroupMember::buffers, buffer_at) || base_of(address) == mixed) return false;

    const auto offset_at = [&](std::size_t member) {
      const Base own = base_of(address);
      const std::int64_t start = own == common ? 0 : constant(Operand(Bank::own_constants, own), member);
      return address_in(buffer_at(constant(anchor, member)).value_or(BufferId{}), start).offset;
    };
    for (std::size_t member = 1; is_of_group_ && member < routine_.member_count; ++member) {
      if (offset_at(member) != offset_at(0)) return false;
    }
    return true;
  }

  const Directory& directory_;
  const Routine& routine_;
  bool is_of_group_;
  Ownership& ownership_;
  Bases bases_;
  std::span<const Operand> inputs_;
  std::vector<bool> named_;  // By input: it has been dealt with.
};

// Completions and events name queues, which may be a member's.
bool learns_queues(const Routine& routine) {
  return std::ranges::any_of(routine.code, [&](const Instruction& instruction) {
    const std::span<const Operand> outputs = routine.outputs(instruction);
    const auto keeps = [&](auto field) {
      return index_of(field) < outputs.size() && outputs[index_of(field)].is_register();
    };
    return (instruction.op == Op::poll && (keeps(CompletionField::qp) || keeps(CompletionField::source))) ||
           (instruction.op == Op::take_event && keeps(0)) ||
           (instruction.op == Op::take_async && keeps(AsyncField::qp));
  });
}

bool leaves_alone(const MayAccess& access, const Ownership& ownership) {
  const auto are_shared = [&](const auto& list, auto id_of) {
    return std::ranges::none_of(
        list, [&](const auto& item) { return ownership.is_owned(std::invoke(id_of, item)); });
  };
  const auto are_shared_bytes = [&](const std::vector<MayAccess::Range>& ranges) {
    return are_shared(ranges, &MayAccess::Range::buffer);
  };
  const auto is_shared_post = [&](const MayAccess::Post& post) {
    return !ownership.is_owned(post.qp) && are_shared_bytes(post.local) && are_shared_bytes(post.remote);
  };
  const auto is_shared_receive = [&](const MayAccess::Receive& receive) {
    return (receive.shared || !ownership.is_owned(receive.qp)) && are_shared_bytes(receive.local);
  };
  return are_shared_bytes(access.loads) && are_shared_bytes(access.stores) &&
         std::ranges::all_of(access.posts, is_shared_post) &&
         std::ranges::all_of(access.receives, is_shared_receive) &&
         are_shared(access.awaited_cqs, std::identity()) && are_shared(access.probed_cqs, std::identity()) &&
         are_shared(access.changes, &MayAccess::QpChange::qp) &&
         are_shared(access.connections, &MayAccess::Connection::qp);
}

// A group of final conditions keeps the symmetry if it has one condition for each member.
bool ends_alike(const Image& image, Ownership& ownership) {
  for (const auto* routines : {&image.finals, &image.observations}) {
    for (const Routine& routine : *routines) {
      Ownership extended = ownership;
      const bool is_for_each = routine.member_count == ownership.members().size() &&
                               OwnValues(image.directory, routine, true, extended).run();
      if (is_for_each) ownership = std::move(extended);
      if (!is_for_each && !OwnValues(image.directory, routine, false, ownership).run()) return false;
    }
  }
  return true;
}

}  // namespace

GroupSymmetries::GroupSymmetries(const Image& image, std::span<const Role> roles)
    : roles_(roles), first_routine_(image.thread_groups.data()), bases_(image.thread_groups.size()) {
  const Directory& directory = image.directory;
  if (directory.rewired || std::ranges::any_of(image.thread_groups, learns_queues)) return;
  std::size_t first = 0;
  for (std::size_t index = 0; index < image.thread_groups.size(); ++index) {
    const Routine& routine = image.thread_groups[index];
    const std::size_t start = std::exchange(first, first + routine.member_count);
    if (routine.member_count < 2) continue;
    Ownership ownership(directory, routine.member_count);
    if (!ownership.add(&GroupMember::threads,
                       [&](std::size_t member) { return id_at<ThreadId>(start + member); }))
      continue;
    std::optional<std::vector<Bases>> bases = OwnValues(directory, routine, true, ownership).run();
    const auto is_apart = [&](const Role& role) {
      const NodeId node = role.node.value_or(NodeId{});
      return role.routine == &routine ||
             (!ownership.is_owned(node) && leaves_alone(survey(directory, role, node, 0), ownership));
    };
    if (!bases || !ends_alike(image, ownership) || !std::ranges::all_of(roles, is_apart)) continue;
    groups_.push_back(ownership.members());
    bases_[index] = std::move(*bases);
  }
}

void GroupSymmetries::make_relative(ThreadId thread, ThreadState& state) const {
  const Role& role = roles_[index_of(thread)];
  const std::vector<Bases>& bases = bases_[static_cast<std::size_t>(role.routine - first_routine_)];
  if (bases.empty() || state.ended()) return;
  const Bases& own = bases[state.position];
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] >= 0) state.values[i] = apply(Operator::subtract, state.values[i], role.own_constants[own[i]]);
  }
}

}  // namespace verbcheck::harness
