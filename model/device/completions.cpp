// Completion entries, from their making to the slots that polling them frees, and the events that they raise.
#include <fmt/core.h>

#include "model/device/device.hpp"
#include "transport/support.hpp"

namespace verbcheck::model {
namespace {

bool is_refusal_by_responder(Status status) {
  return status == Status::rem_inv_req_err || status == Status::rem_access_err ||
         status == Status::rem_op_err || status == Status::rnr_retry_exc_err;
}

template <class List>
auto take_first(List& list) -> std::optional<std::decay_t<decltype(list.front())>> {
  if (list.empty()) return std::nullopt;
  const auto first = list.front();
  list.erase(0);
  return first;
}

}  // namespace

// The entry is made in its slot, since copying one that has just been written stalls the CPU.
template <class Make>
void Device::add_entry(CqId id, bool solicited, Site site, Make make) {
  CompletionQueue& queue = cqs_[index_of(id)];
  if (queue.entries.size() >= queue.depth) {
    throw Violation(ViolationKind::cq_overrun,
                    fmt::format("a completion is added to a CQ that is full, with {} of {} entries unpolled",
                                queue.entries.size(), queue.depth),
                    site);
  }
  CqEntry& entry = *new (&queue.entries.push_back()) CqEntry(make());
  if (traits_->habits.frees_slots_unpolled) {
    free_slots(entry);
    entry.slots = 0;
  }

  const bool is_urgent = solicited || entry.completion.status != Status::success;
  if (queue.arming == Arming::any || (queue.arming == Arming::solicited && is_urgent)) {
    queue.arming = Arming::none;
    cqs_[index_of(queue.channel)].events.push_back(id);
  }
}

void Device::free_slots(const CqEntry& entry) {
  QueuePair& pair = qps_[index_of(entry.completion.qp)];
  if (!entry.completion.is_receive) {
    pair.slots_used -= entry.slots;
  } else {
    (entry.srq ? srqs_[index_of(*entry.srq)].receives : pair.receives).slots_used -= entry.slots;
  }
}

[[gnu::flatten]] void Device::complete(const Handle& at) {
  Request& request = at.request;
  const SendRequest& work = request.work;
  if (request.has_failed() || work.flags.has(SendFlag::signaled)) {
    add_entry(at.pair.spec.send_cq, false, request.site, [&] {
      return CqEntry{send_completion(at.id, request), 1 + at.pair.slots_unreported};
    });
    at.pair.slots_unreported = 0;
  } else if (traits_->habits.frees_slots_unpolled) {
    --at.pair.slots_used;
  } else if (request.rules.has(Rule::requester_order)) {
    ++at.pair.slots_unreported;
  }
  request.rules.add(Rule::write_once);
  request.repeatable.clear();
  finish(at, {Stage::complete, Stage::failure});

  // An SRD queue pair also outlives a peer that does not answer, since it has other peers.
  const Habits& habits = traits_->habits;
  const bool fails_alone =
      habits.survives_remote_errors && (is_refusal_by_responder(request.status) ||
                                        (at.pair.is_connectionless() && request.status == habits.no_answer));
  if (!request.has_failed() || request.status == Status::wr_flush_err || fails_alone) return;
  for (Request& other : at.pair.requests) {
    if (other.has_failed()) other.status = Status::wr_flush_err;
  }
  enter_error(at.id);
}

void Device::notify(const Handle& at) {
  Request& request = at.request;
  QueuePair& responder = qps_[index_of(request.responder)];
  add_entry(responder.spec.recv_cq, request.work.flags.has(SendFlag::solicited), request.receive_site, [&] {
    return CqEntry{receive_completion(at.id, request, responder.spec.service), 1, responder.spec.srq,
                   request.deferred};
  });
  --responder.receives_in_use;
  responder.receive_at_risk.reset();
  request.repeatable.clear();
  finish(at, {Stage::notify});
}

void Device::flush_receive(QpId id) {
  QueuePair& pair = qps_[index_of(id)];
  if (pair.owes_last_wqe_event) {
    pair.owes_last_wqe_event = false;
    raise(pair.node, AsyncEventKind::last_wqe_reached, index_of(id));
    return;
  }
  const Receive& receive = pair.receives.oldest();
  const Completion completion{
      .id = receive.work.id, .qp = id, .status = Status::wr_flush_err, .is_receive = true};
  add_entry(pair.spec.recv_cq, false, receive.site, [&] { return CqEntry{completion, 1}; });
  pair.receives.take_oldest();
}

std::optional<Completion> Device::poll(CqId id, Memory& memory) {
  const Ring<CqEntry>& entries = cq(id).entries;
  if (entries.empty()) return std::nullopt;
  const Completion completion = entries.front().completion;
  pop_entry(id, memory);
  return completion;
}

[[gnu::flatten]] void Device::pop_entry(CqId id, Memory& memory) {
  Ring<CqEntry>& entries = cqs_[index_of(id)].entries;
  const CqEntry& entry = entries.front();
  entries.pop_front();
  free_slots(entry);
  if (entry.deferred.count != 0) end_deferred(entry.completion.qp, entry.deferred, &memory);
}

void Device::arm(CqId id, bool solicited_only) {
  refuse_if(refusal(op::Arm{id, solicited_only}, *traits_));
  Arming& arming = cq_to_change(id).arming;
  arming = std::max(arming, solicited_only ? Arming::solicited : Arming::any);
}

// mlx5 raises no second event for a CQ until the first has been taken.
bool Device::repeats_event(const Event& merging) const {
  if (merging.owner >= cqs_.size() || merging.item >= cqs_[merging.owner].events.size()) return false;
  const CqId* const oldest = cqs_[merging.owner].events.begin();
  return std::count(oldest, oldest + merging.item, oldest[merging.item]) != 0;
}

std::optional<CqId> Device::take_cq_event(CqId id) {
  return take_first(cqs_[index_of(cq(id).channel)].events);
}

std::optional<AsyncEvent> Device::take_async_event(NodeId node) {
  return take_first(node_to_change(node).async_events);
}

}  // namespace verbcheck::model
