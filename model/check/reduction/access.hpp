// The dependence relation. Each enabled move lists the uses of resources with which it does not commute (its
// conflicts). The future of the other moves lists the uses that they may make (its accesses). Two moves are
// dependent if a conflict of one matches an access of the other.
#pragma once

#include <array>
#include <bit>
#include <utility>

#include "model/host/execution.hpp"

namespace verbcheck::model {

// A use is safe to report only if the handler of every move that races with it lists it as a conflict. For
// example, a poll that finds an entry does not conflict with `probe`. Check step_conflicts.cpp and
// event_conflicts.cpp before you give a use to a new operation.
enum class Use : std::uint8_t {
  // Of bytes of a buffer.
  read,
  write,
  issue,       // A thread queues a store: buffer-in-use, if a request has the bytes as its source.
  claim,       // The bytes become the source of a request.
  load_stale,  // A thread on Arm loads them, and so may miss a store that has been made.
  use_key,     // A post looks their key up, or the NIC checks it.
  add_key,
  remove_key,
  // Of a completion channel, which stands for its CQs.
  add_entry,
  take_entry,
  probe,  // Finds a CQ empty, arms it, or takes an event.
  overrun,
  // Of a queue pair.
  post_send,
  start_read,  // Takes one of a limited number of places for READs and atomics.
  respond,     // What happens depends on its state, because it is the other end.
  change_qp,   // Its state changes, or its port's.
  reset_qp,    // It changes in a way that a post can tell: it is connected, reset or destroyed.
  // Of the requests of a queue pair. The span holds their numbers.
  advance,  // A stage that would not come after a failure.
  cancel,   // They fail, are flushed or go back a stage.
  lose,     // An unreliable message is lost.
  place_again,
  // Of a receive queue.
  post_receive,
  take_receive,
  miss_receive,
  arm_srq,
  // Of a NIC: the resource is the node, and the span holds the NIC's number.
  lock_atomics,
  gpu_queue,  // Adds to the stores on their way to a GPU, or waits for them.
  // Of a node.
  async_event,  // Raises one, or looks for one.
  pin,          // Registers or deregisters.
  kill,
  order_point,  // What a thread on Arm can acquire: a store, a completion entry, or its own full fence.
  // Of a signal.
  take_signal,
};
using Uses = EnumSet<Use>;
inline constexpr std::size_t use_count = index_of(Use::take_signal) + 1;
static_assert(use_count <= 32, "an EnumSet holds no more");

inline constexpr Span everywhere{0, ~ByteCount{0}};
inline constexpr std::uint32_t any_resource = 0xffffffff;
inline constexpr auto no_thread = static_cast<ThreadId>(0xffffffff);

struct Access {
  Use use{};
  std::uint32_t resource = 0;
  Span span = everywhere;
  ThreadId cpu = no_thread;  // A thread's loads commute with its own stores leaving its queue.
};

struct Conflict {
  Uses uses;
  std::uint32_t resource = 0;
  Span span = everywhere;
  ThreadId cpu = no_thread;
};

// The conflicts of some moves.
class Footprint {
 public:
  void clear() {
    for (std::uint32_t bits = uses_.bits(); bits != 0; bits &= bits - 1)
      by_use_[std::countr_zero(bits)].clear();
    uses_ = {};
    move_ = 0;
  }
  // Further conflicts are those of this move.
  void begin_move(std::uint32_t index) { move_ = index; }
  void add(const Conflict& conflict) {
    for (std::uint32_t bits = conflict.uses.bits(); bits != 0; bits &= bits - 1)
      by_use_[std::countr_zero(bits)].push_back({conflict.resource, conflict.span, conflict.cpu, move_});
    uses_ |= conflict.uses;
  }

  bool empty() const { return uses_.empty(); }
  bool has(Use use) const { return uses_.has(use); }
  // The index of a move that conflicts with the access.
  std::optional<std::uint32_t> find(const Access& access) const {
    for (const Entry& entry : by_use_[index_of(access.use)]) {
      if ((entry.resource == access.resource || entry.resource == any_resource ||
           access.resource == any_resource) &&
          entry.span.overlaps(access.span) && (entry.cpu == no_thread || entry.cpu != access.cpu))
        return entry.move;
    }
    return std::nullopt;
  }

 private:
  struct Entry {
    std::uint32_t resource;
    Span span;
    ThreadId cpu;
    std::uint32_t move;
  };

  std::array<std::vector<Entry>, use_count> by_use_;
  Uses uses_;
  std::uint32_t move_ = 0;
};

// ---- How objects are named as resources and spans

template <class Id>
constexpr std::uint32_t resource(Id id) {
  return static_cast<std::uint32_t>(id);
}

inline Span span_of(Address at, ByteCount size) { return {at.offset, at.offset + size}; }
inline Span span_of(const Segment& segment) { return span_of(segment.at, segment.size); }
inline Span span_of(const MayAccess::Range& range) { return {range.begin, range.end}; }
inline InlineList<MayAccess::Range, 2> ranges_of(const Segments& segments) {
  InlineList<MayAccess::Range, 2> ranges;
  for (const Segment& part : segments) ranges.push_back({part.at.buffer, part.at.offset, span_of(part).end});
  return ranges;
}
constexpr Span only(std::uint64_t number) { return {number, number + 1}; }
constexpr Span from(std::uint64_t number) { return {number, everywhere.end}; }

// A value for Access::cpu. It marks the deferred stores with which a poll of this CQ commutes.
constexpr ThreadId poller_of(CqId cq) { return id_at<ThreadId>(0x80000000 + index_of(cq)); }

// Receive queues are numbered by their queue pairs, and then by the shared ones.
inline std::uint32_t receive_queue(const Device& device, SrqId id) {
  return resource(device.qps().size() + index_of(id));
}
inline std::uint32_t receive_queue(const Device& device, QpId id) {
  const std::optional<SrqId> shared = device.qps()[index_of(id)].spec.srq;
  return shared ? receive_queue(device, *shared) : resource(id);
}
inline std::uint32_t channel(const Device& device, CqId id) {
  return resource(device.cqs()[index_of(id)].channel);
}

// The node whose threads can load the buffer, or `any_resource` for a window.
inline std::uint32_t viewers_of(const Machine& machine, BufferId buffer) {
  const std::vector<ObjectInfo>& buffers = machine.layout().buffers;
  if (index_of(buffer) >= buffers.size() || machine.memory().is_window(buffer)) return any_resource;
  return resource(buffers[index_of(buffer)].node);
}

constexpr bool is_link_fault(EventKind kind) {
  return kind == EventKind::lose_link || kind == EventKind::lose_ack || kind == EventKind::lose_datagram;
}

// A NIC's stores into the buffer wait in a queue.
inline bool is_behind_gpu_queue(const Machine& machine, BufferId buffer) {
  return index_of(buffer) < machine.layout().buffers.size() &&
         machine.memory().kind(buffer) == MemoryKind::gpu &&
         !machine.device().traits().guarantees.has(Guarantee::gpu_order);
}

}  // namespace verbcheck::model
