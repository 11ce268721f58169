// What the events of NICs and store queues conflict with. Each function returns false for "everything".
#include "model/check/reduction/footprint.hpp"

namespace verbcheck::model {
namespace {

class EventConflicts : ConflictCollector {
 public:
  EventConflicts(const Execution& state, const Held& held, const Event& event, Footprint& footprint)
      : ConflictCollector(state, held, footprint), event_(event) {}

  bool collect() {
    if (concerns_request(event_.kind)) {
      needs_alive(pair().node);
      if (has_responder()) needs_alive(responder().node);
    }
    switch (event_.kind) {
      case EventKind::fetch: return fetch();
      case EventKind::refetch: return cancellable() && reads_source();
      case EventKind::deliver: return cancellable() && deliver();
      case EventKind::give_up: return cancellable() && give_up();
      case EventKind::place: return may_be_lost() && stores_through(responder());
      case EventKind::defer: return may_be_lost();
      case EventKind::notify: return may_be_lost() && notify();
      case EventKind::sample: return cancellable() && reads_target();
      case EventKind::atomic_read:
        add({Use::lock_atomics}, resource(responder().node), only(responder().spec.nic));
        return reads_target();
      case EventKind::atomic_store: return stores_through(responder());
      case EventKind::result: return cancellable() && result();
      case EventKind::complete: return cancellable() && complete();
      case EventKind::lose_link: return is_fault() && fails();
      case EventKind::lose_ack: return is_fault() && lose_ack();
      case EventKind::lose_datagram:
        add({Use::respond}, resource(request().responder));
        return is_fault() && !request().is_delivered();
      case EventKind::flush_receive: return flush_receive();
      case EventKind::reach_gpu:
        needs_alive(id_at<NodeId>(event_.owner));
        return stores(machine_.touched_by(event_).extents.front());
      case EventKind::drain_store: return drain();
      // These are left to the future of other moves, and to states in which every move is made.
      case EventKind::place_again:
      case EventKind::place_deferred:
      case EventKind::merge_events:
      case EventKind::port_down:
      case EventKind::port_up:
      case EventKind::kill_node: return false;
    }
    return false;
  }

 private:
  const QueuePair& pair() const { return device_.qps()[event_.owner]; }
  const Request& request() const { return pair().requests[event_.item]; }
  bool has_responder() const { return index_of(request().responder) < device_.qps().size(); }
  const QueuePair& responder() const { return device_.qps()[index_of(request().responder)]; }
  bool frees_slots() const { return device_.traits().habits.frees_slots_unpolled; }
  bool errors_are_allowed() const { return device_.allowed().has(ViolationKind::completion_error); }

  // ---- Memory

  bool drain() {
    const auto thread = id_at<ThreadId>(event_.owner);
    needs_alive(machine_.node_of(thread));
    return !machine_.is_optional(event_) && !machine_.cpu(thread).has_promises() &&
           stores(machine_.touched_by(event_).extents.front(), thread, thread);
  }

  bool reads_target() {
    for (const Extent& extent : machine_.touched_by(event_).extents) add({Use::write}, extent);
    return true;
  }

  // The order in which stores join the queue to a GPU is the order in which they arrive.
  bool stores_through(const QueuePair& writer) {
    for (const Extent& extent : machine_.touched_by(event_).extents) {
      if (!stores(extent)) return false;
      if (held_.with_arrival || !is_behind_gpu_queue(machine_, machine_.memory().buffer_of(extent.pages)))
        continue;
      if (held_.as_one) return false;
      add({Use::gpu_queue}, resource(writer.node), only(writer.spec.nic));
    }
    return true;
  }

  // False if the event would fail, and the execution go on.
  bool uses_local_keys(Rights rights) {
    add({Use::remove_key}, request().work.local);
    const Claim claim{pair().node, pair().spec.protection_domain, rights};
    return std::ranges::all_of(request().work.local, [&](const Segment& segment) {
      return device_.regions().grant(segment, claim) != nullptr;
    });
  }

  // ---- The requester

  bool cancellable() {
    add({Use::cancel}, event_.owner, only(event_.item));
    return true;
  }

  bool reads_source() {
    if (guards_sources()) add({Use::issue}, request().work.local);
    return uses_local_keys({});
  }

  bool fetch() {
    if (harmless_fetch(device_, held_) == nullptr) cancellable();
    for (const Extent& extent : machine_.touched_by(event_).extents) add({Use::write}, extent);
    return reads_source();
  }

  // It gives back a place for READs, without which the responder would refuse the next.
  bool result() {
    if (responder().spec.max_incoming_reads != 0) add({Use::start_read}, event_.owner);
    return uses_local_keys(device_.rights_for_results()) && stores_through(pair());
  }

  bool complete() {
    if (request().has_failed() || request().work.flags.has(SendFlag::signaled))
      adds_entry(pair().spec.send_cq);
    if (frees_slots()) add({Use::post_send}, event_.owner);
    if (request().has_failed() && request().status != Status::wr_flush_err)
      add({Use::advance, Use::cancel, Use::place_again, Use::respond, Use::change_qp}, event_.owner);
    // Until it is delivered, there is no telling where it could be placed again.
    if (!request().rules.has(Rule::write_once) && !request().is_delivered()) return false;
    return ends_repeats();
  }

  // ---- The responder

  bool deliver() {
    const SendRequest& work = request().work;
    if (is_local(work.opcode) || work.flags.has(SendFlag::invalidate)) return false;
    add({Use::change_qp}, resource(request().responder));
    add({Use::lose}, event_.owner, only(event_.item));
    if (work.opcode == Opcode::send) {
      add({Use::remove_key}, device_.receives_of(responder()).oldest().work.local);
    } else {
      add({Use::remove_key}, resource(work.remote.buffer), span_of(work.remote, request().size));
    }
    if (work.takes_receive()) takes_receive();
    if (!is_message(work.opcode) && device_.counts_reads(pair(), responder()))
      add({Use::start_read}, event_.owner);
    const bool survives_refusal = errors_are_allowed() || pair().spec.service != Service::rc;
    return !(survives_refusal && device_.refusal_at_delivery(pair(), request()));
  }

  void takes_receive() {
    const std::uint32_t queue = receive_queue(device_, request().responder);
    add({Use::take_receive, Use::arm_srq}, queue);
    const std::optional<SrqId> shared = responder().spec.srq;
    if (!shared || device_.srq(*shared).limit == 0) return;
    add({Use::post_receive}, queue);
    add({Use::async_event}, resource(responder().node));
  }

  bool may_be_lost() {
    if (pair().spec.service == Service::uc) add({Use::lose}, event_.owner, only(event_.item));
    return true;
  }

  bool notify() {
    adds_entry(responder().spec.recv_cq);
    if (frees_slots()) add({Use::post_receive}, receive_queue(device_, request().responder));
    return ends_repeats();
  }

  bool flush_receive() {
    needs_alive(pair().node);
    add({Use::reset_qp}, event_.owner);
    if (pair().owes_last_wqe_event) add({Use::async_event}, resource(pair().node));
    if (frees_slots()) add({Use::post_receive}, event_.owner);
    adds_entry(pair().spec.recv_cq);
    return true;
  }

  void adds_entry(CqId cq) {
    add({Use::probe}, channel(device_, cq));
    if (held_.reordered_cq != cq) add({Use::add_entry}, channel(device_, cq));
  }

  // A second placement matters if the bytes have been overwritten, or yet will be.
  bool ends_repeats() {
    if (request().rules.has(Rule::write_once) || !is_message(request().work.opcode)) return true;
    if (request().rules.has(Rule::deferrable) && request().repeatable.empty()) return true;
    add({Use::place_again}, event_.owner, only(event_.item));
    for (const Target& target : request().targets) {
      add({Use::write}, target.extent);
      if (is_behind_gpu_queue(machine_, machine_.memory().buffer_of(target.extent.pages)))
        add({Use::gpu_queue}, resource(responder().node), only(responder().spec.nic));
    }
    return true;
  }

  // ---- Failures. An optional event in a set need not stay possible, so two faults do not conflict over the
  // budget. While a port can go down they may cost none, and the future reports that as a `cancel`.

  bool is_fault() {
    add({Use::cancel}, event_.owner, only(event_.item));
    return true;
  }

  // The request halts those behind it. One that is complete already would put its queue pair in error at
  // once.
  bool fails() {
    const bool is_ordered = request().rules.has(Rule::requester_order);
    add({Use::advance, Use::cancel, Use::place_again}, event_.owner,
        is_ordered ? from(event_.item) : everywhere);
    return request().pending.has(Stage::complete);
  }

  bool give_up() {
    if (!has_responder()) return false;
    add({Use::change_qp}, resource(request().responder));
    add({Use::post_receive}, receive_queue(device_, request().responder));
    add({Use::lose}, event_.owner, only(event_.item));
    if (pair().spec.service == Service::rc) return fails();
    // It was dropped for its own state, if that is what changes.
    add({Use::change_qp}, event_.owner);
    return true;
  }

  bool lose_ack() {
    add({Use::advance}, event_.owner, only(event_.item));
    if (guards_sources()) add({Use::issue}, request().work.local);
    return is_message(request().work.opcode);
  }

  const Event& event_;
};

}  // namespace

bool add_event_conflicts(const Execution& state, const Held& held, const Event& event, Footprint& footprint) {
  return EventConflicts(state, held, event, footprint).collect();
}

}  // namespace verbcheck::model
