// Failed requests, the error state, loss and death. None of them undoes what the responder has accepted.
#include <fmt/core.h>

#include <cmath>

#include "model/device/device.hpp"

namespace verbcheck::model {

[[gnu::noinline]] void Device::object_to(const Request& request, Status status,
                                         const std::string& reason) const {
  if (allowed_.has(ViolationKind::completion_error)) return;
  throw Violation(
      ViolationKind::completion_error,
      fmt::format("the {} fails with {}: {}", name_of(request.work.opcode), name_of(status), reason),
      request.site);
}

// Ends the stages that the requester would still go through, but for `kept`.
void Device::cut_short(const Handle& at, Stages kept) {
  if (at.request.is_delivered()) kept |= responder_stages;
  at.request.rules.add(Rule::write_once);
  at.request.repeatable.clear();
  finish(at, at.request.pending - kept);
}

// The queue pair enters the error state when the request completes, so earlier requests still end as they
// would.
[[gnu::noinline]] void Device::fail(const Handle& at, Status status) {
  cut_short(at, {Stage::complete});
  if (at.request.pending.has(Stage::complete)) {
    at.request.status = status;
    hold_back(at, Stage::failure);
  } else if (at.pair.state == QpState::ready) {
    raise(at.pair.node, AsyncEventKind::qp_fatal, index_of(at.id));
    enter_error(at.id);
  }
}

void Device::lose(const Handle& at) {
  Request& request = at.request;
  if (request.is_delivered() && request.pending.has(Stage::notify)) {
    QueuePair& responder = qps_[index_of(request.responder)];
    if (responder.receive_at_risk)
      receives_to_change(responder).posted.push_front() = *responder.receive_at_risk;
    responder.receive_at_risk.reset();
    --responder.receives_in_use;
  }
  request.repeatable.clear();
  finish(at, {Stage::deliver, Stage::place, Stage::notify});
}

[[gnu::noinline]] void Device::enter_error(QpId id) {
  QueuePair& pair = qps_[index_of(id)];
  if (pair.state == QpState::error) return;
  pair.state = QpState::error;
  pair.owes_last_wqe_event = pair.spec.srq && traits_->habits.reports_last_wqe;
  for (std::uint64_t number = pair.requests.first_number(); number < pair.requests.next_number(); ++number) {
    const Handle at = handle(id, number);
    if (!at.request.pending.has(Stage::complete)) continue;
    cut_short(at, {Stage::complete, Stage::failure});
    if (!at.request.has_failed()) at.request.status = Status::wr_flush_err;
  }
}

void Device::abandon_requests(QpId id) {
  Ring<Request>& requests = qps_[index_of(id)].requests;
  for (std::uint64_t number = requests.first_number(); number < requests.next_number(); ++number) {
    cut_short(handle(id, number), {});
  }
  drop_finished_requests(qps_[index_of(id)]);
}

void Device::raise(NodeId node, AsyncEventKind kind, std::size_t subject) {
  node_to_change(node).async_events.push_back({kind, static_cast<std::uint32_t>(subject)});
}

// A refusal comes at once, but the last try without an answer must time out too.
Retries Device::retries(const QueuePair& sender, const Request& request, bool is_answered) const {
  const QpSpec& spec = sender.spec;
  if (spec.service != Service::rc) return {{}, 0};
  if (is_answered) {
    const Nanoseconds timer = qps_[index_of(request.responder)].spec.rnr_timer;
    if (waits_for_receives(sender)) return {timer};
    return {timer, traits_->habits.completes_unacknowledged ? 0 : spec.rnr_retry};
  }
  const bool never_ends = std::isinf(spec.ack_timeout.count()) ||
                          (traits_->habits.retries_for_ever && spec.retry_count == retry_for_ever);
  if (never_ends) return {spec.ack_timeout};
  return {spec.ack_timeout, spec.retry_count + 1};
}

// A message that it had acknowledged completes all the same. A READ or atomic that it had not answered is
// undelivered again, and so runs out of retries.
void Device::kill(NodeId node) {
  if (faults_left_ > 0) --faults_left_;
  for (const QpId requester : occupied_) {
    Ring<Request>& requests = qps_[index_of(requester)].requests;
    for (std::uint64_t number = requests.first_number(); number < requests.next_number(); ++number) {
      const Handle at = handle(requester, number);
      Request& request = at.request;
      if (!request.is_delivered() || request.pending.empty() || index_of(request.responder) >= qps_.size() ||
          qps_[index_of(request.responder)].node != node) {
        continue;
      }
      const bool is_unanswered = request.pending.meets({Stage::sample, Stage::atomic_read});
      request.repeatable.clear();
      if (is_unanswered && request.pending.has(Stage::result)) {
        --at.pair.reads_in_flight;
        hold_back(at, Stage::deliver);
      } else {
        finish(at, responder_stages);
      }
    }
  }
  std::erase_if(gpu_stores_, [node](const GpuStore& store) { return store.node == node; });
  NodeState& state = node_to_change(node);
  state.dead = has_dead_nodes_ = true;
  state.in_atomic = {};
  for (const QpId id : state.qps) {
    QueuePair& pair = qps_[index_of(id)];
    if (pair.node != node) continue;
    pair.deferred.clear();
    if (pair.state == QpState::absent) continue;
    pair.receives_in_use = 0;
    pair.receive_at_risk.reset();
    change_qp(id, op::QpChange::destroy);
  }
}

}  // namespace verbcheck::model
