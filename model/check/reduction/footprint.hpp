// What each move conflicts with. A new operation or event does not compile until it says so here.
#pragma once

#include "model/check/enabled_moves.hpp"
#include "model/check/reduction/access.hpp"
#include "model/check/reduction/held.hpp"

namespace verbcheck::model {

// Adds the conflicts of the held moves. False if one conflicts with everything, and so can be in no reduced
// set.
bool add_conflicts(const Execution& state, const EnabledMoves& enabled, const Held& held,
                   Footprint& footprint);

// Whether the thread's step commutes with every other move, except the death of its node.
bool is_private(const Execution& state, ThreadId thread, const Operation& operation);

// The only held move, if it is a fetch that leaves no trace once its request is flushed. It then conflicts
// with no failure of its queue pair, nor with anything that comes after the flush.
const Event* harmless_fetch(const Device& device, const Held& held);

// The queue pair through whose NIC the event stores into GPU memory, if it does so in one piece.
const QueuePair* gpu_writer(const Execution& state, const Event& event);

// The threads on Arm, other than `writer`, that may yet load some of these bytes.
InlineList<ThreadId, 2> weak_readers(const Execution& state, const Extent& extent,
                                     ThreadId writer = no_thread);

Access access_of(const Execution& state, QpId responder, const DeferredStore& store);

// The part that the conflicts of operations and of events have in common.
class ConflictCollector {
 public:
  ConflictCollector(const Execution& state, const Held& held, Footprint& footprint)
      : state_(state),
        machine_(state.machine()),
        device_(state.device()),
        held_(held),
        footprint_(footprint) {}

 protected:
  void add(Uses uses, std::uint32_t what, Span span = everywhere, ThreadId cpu = no_thread) {
    footprint_.add({uses, what, span, cpu});
  }
  void add(Uses uses, const Extent& extent, ThreadId cpu = no_thread) {
    add(uses, resource(machine_.memory().buffer_of(extent.pages)), extent.span, cpu);
  }
  void add(Uses uses, const Segments& segments) {
    for (const Segment& segment : segments) add(uses, resource(segment.at.buffer), span_of(segment));
  }
  void needs_alive(NodeId node) {
    if (device_.may_have(Fault::dead_peer)) add({Use::kill}, resource(node));
  }
  // Adds the conflicts of a move that makes a store visible, for the thread `writer` if there is one. False
  // if the move then conflicts with everything.
  bool stores(const Extent& extent, ThreadId cpu = no_thread, ThreadId writer = no_thread);
  bool guards_sources() const { return !device_.allowed().has(ViolationKind::buffer_in_use); }

  const Execution& state_;
  const Machine& machine_;
  const Device& device_;
  const Held& held_;

 private:
  Footprint& footprint_;
};

bool add_step_conflicts(const Execution& state, const Held& held, const ThreadStep& step,
                        const Poised& poised, Footprint& footprint);
bool add_event_conflicts(const Execution& state, const Held& held, const Event& event, Footprint& footprint);

}  // namespace verbcheck::model
