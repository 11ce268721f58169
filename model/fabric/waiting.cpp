// Requests that the device does not let go on yet, and all that follows from an event.
#include <cmath>

#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {

// A read of GPU memory pushes the stores ahead of it, and need not wait for them.
[[gnu::noinline]] bool Nics::push_through(Stage stage, RequestRef ref) {
  const Request& request = queue_of(ref.qp).requests[ref.number];
  if (!request.is_due(stage) || world_.device().gpu_stores().empty()) return false;
  reach_gpu(gpu_stores_timed_);
  return world_.device().allows(event_for(stage, ref, request));
}

[[gnu::noinline]] void Nics::stall(Step step, RequestRef ref) {
  // The death of its responder has made a READ or an atomic undelivered again.
  const bool is_answering = step == Step::sample || step == Step::atomic || step == Step::result;
  if (is_answering && pending(ref, Stage::deliver) != nullptr) return at(world_.now(), Step::deliver, ref);
  pair_of(ref.qp).stalled += stalled_.emplace(ref.qp, step, ref.number).second ? 1 : 0;
}

[[gnu::noinline]] void Nics::follow_up(QpId requester, QpId responder) {
  if (may_have_errors_ || world_.watches.has_had_nodes()) tell_both_ends(requester, responder);
  if (!stalled_.empty() && pair_of(requester).stalled != 0) wake_stalled(requester);
  const std::vector<GpuStore>& gpu_stores = world_.device().gpu_stores();
  if (gpu_stores.empty() || gpu_stores_done_ + gpu_stores.size() == gpu_stores_timed_) return;
  gpu_stores_timed_ = gpu_stores_done_ + gpu_stores.size();
  at(world_.now() + world_.costs.gpu_flush, Step::reach_gpu, {requester, gpu_stores_timed_});
}

void Nics::tell_both_ends(QpId requester, QpId responder) {
  for (const QpId qp : {requester, responder}) {
    if (index_of(qp) >= world_.device().qps().size()) continue;
    if (queue_of(qp).state == QpState::error) recover_soon(qp);
    world_.watches.wake(topic(queue_of(qp).node));
  }
}

// The device makes a stage wait for the same of earlier requests, so each step stops at its first that must.
void Nics::wake_stalled(QpId qp) {
  static constexpr std::array stages{Stage::fetch,  Stage::deliver,  Stage::place,
                                     Stage::notify, Stage::sample,   Stage::atomic_read,
                                     Stage::result, Stage::complete, Stage::complete};
  auto entry = stalled_.lower_bound({qp, Step{}, 0});
  while (entry != stalled_.end() && std::get<QpId>(*entry) == qp) {
    const Step step = std::get<Step>(*entry);
    const RequestRef ref{qp, std::get<std::uint64_t>(*entry)};
    const Request* request = pending(ref, stages[index_of(step)]);
    const bool starts_over =
        step > Step::notify && step < Step::complete && pending(ref, Stage::deliver) != nullptr;
    if (request != nullptr && !starts_over && !request->is_due(stages[index_of(step)])) {
      entry = stalled_.lower_bound({qp, id_at<Step>(index_of(step) + 1), 0});
      continue;
    }
    at(world_.now(), step, ref);
    entry = stalled_.erase(entry);
    --pair_of(qp).stalled;
  }
}

bool Nics::release_stalled() {
  for (const auto& [qp, step, number] : stalled_) {
    at(world_.now(), step, {qp, number});
    --pair_of(qp).stalled;
  }
  return !std::exchange(stalled_, {}).empty();
}

// The responder has no receive, or does not answer.
void Nics::retry(RequestRef ref, const Request& request) {
  const Device& device = world_.device();
  const QpSpec& spec = queue_of(ref.qp).spec;
  Flight& flight = flight_of(ref);
  const bool has_peer = device.reaches_responder(request, ref.qp);
  if (spec.service != Service::rc && has_peer && waits_for_receive(ref)) return;
  const Retries retries = device.retries(queue_of(ref.qp), request, has_peer);
  const double period = retry_period(ref, request, retries.timer);

  const Event giving_up{EventKind::give_up, static_cast<std::uint32_t>(ref.qp), ref.number};
  if (!retries.waits) {
    pair_of(ref.qp).refused.push_back({ref.number, world_.now(), period == never ? 0 : period});
    await_responder(ref, request);
  } else if (std::uint8_t& waits = has_peer ? flight.refusals : flight.timeouts; waits < *retries.waits) {
    ++waits;
    charge_retry(ref.qp, period);
    at(world_.now() + period, Step::deliver, ref);
  } else {
    const double way_back = flight.route->wire_latency + world_.costs.dma_write;
    perform(giving_up);
    return after(way_back, Step::complete, ref);
  }
  mark(ref, RequestPhase::retried);
}

bool Nics::waits_for_receive(RequestRef ref) {
  constexpr double shortest_wait_ns = 1000;
  const double waited = world_.now() - flight_of(ref).posted;
  if (waited >= options_.datagram_patience) return false;
  at(world_.now() + std::max(shortest_wait_ns, waited / 2), Step::deliver, ref);
  return true;
}

double Nics::retry_period(RequestRef ref, const Request& request, Nanoseconds timer) {
  const Route& route = *flight_of(ref).route;
  return timer.count() + 2 * route.wire_latency +
         world_.wiring.wire_bytes(request.size) * route.time_per_byte;
}

void Nics::charge_retry(QpId qp, double time) {
  std::optional<ResourceId>& resource = pair_of(qp).retrying;
  if (!resource) {
    const char* title = faults_.empty() ? "receiver not ready for " : "retries after a fault on ";
    resource = world_.busy_times.add_resource(Limiter::receiver_not_ready, title + world_.qp_name(qp));
  }
  world_.busy_times.charge(*resource, time);
}

// Registers the request with the responder and its SRQ, so that a change there wakes it even if it is not
// their `peer`.
void Nics::await_responder(RequestRef ref, const Request& request) {
  if (!world_.device().reaches_responder(request, ref.qp)) return;
  pair_of(request.responder).refused_sender = ref.qp;
  const std::optional<SrqId> srq = queue_of(request.responder).spec.srq;
  if (srq && !std::exchange(pair_of(ref.qp).waits_for_srq, true)) srq_waiters_[*srq].push_back(ref.qp);
}

// Retries that would be refused are not simulated. The request arrives with the first retry that might
// succeed.
void Nics::wake_refused(QpId qp) {
  std::erase_if(pair_of(qp).refused, [&](const Refused& refused) {
    const RequestRef ref{qp, refused.number};
    double time = world_.now();
    if (const Request* request = pending(ref, Stage::deliver)) {
      const auto allows = [&](EventKind kind) {
        return world_.device().allows({kind, static_cast<std::uint32_t>(qp), ref.number});
      };
      if (!allows(EventKind::deliver) && !allows(EventKind::give_up)) {
        await_responder(ref, *request);
        return false;
      }
      if (refused.period > 0) {
        time = refused.since + refused.period * (std::floor((time - refused.since) / refused.period) + 1);
      }
    }
    charge_retry(qp, time - refused.since);
    at(time, Step::deliver, ref);
    return true;
  });
}

void Nics::recover_soon(QpId qp) {
  may_have_errors_ = true;
  if (!std::exchange(pair_of(qp).recovering, true)) at(world_.now(), Step::recover, {qp, 0});
}

void Nics::recover_soon(NodeId node) {
  for (const QpId qp : world_.device().node(node).qps) {
    recover_soon(qp);
    if (const std::optional<QpId> peer = queue_of(qp).peer) recover_soon(*peer);
  }
}

// The queue pair has changed its state, which can have ended any of its requests or let them through, and
// likewise those of its peer.
void Nics::recover(QpId qp) {
  pair_of(qp).recovering = false;
  const QueuePair& queue = queue_of(qp);
  const Event flush{EventKind::flush_receive, static_cast<std::uint32_t>(qp)};
  while (world_.device().allows(flush)) {
    world_.happen(flush);
    added_entry(queue.spec.recv_cq);
    world_.watches.wake(topic(queue.node));
  }
  flush_requests(qp);
  wake_stalled(qp);
  send_next(qp);
  for (const std::optional<QpId> sender :
       {std::optional{qp}, queue.peer, std::exchange(pair_of(qp).refused_sender, std::nullopt)}) {
    if (sender && index_of(*sender) < pairs_.size()) wake_refused(*sender);
  }
}

// Requests that have been ended do not wait for their retry timers.
void Nics::flush_requests(QpId qp) {
  QpTiming& pair = pair_of(qp);
  for (auto number = pair.flights.first_number(); pair.reads > 0 && number < pair.next_to_send; ++number) {
    if (pending({qp, number}, Stage::result) == nullptr) release_read({qp, number});
  }
  if (queue_of(qp).state != QpState::error) return;
  pair.next_to_flush = std::max(pair.next_to_flush, queue_of(qp).requests.first_number());
  for (; pair.next_to_flush < pair.next_to_send; ++pair.next_to_flush) {
    const RequestRef ref{qp, pair.next_to_flush};
    const Request* request = pending(ref, Stage::complete);
    if (request != nullptr && (request->status == Status::wr_flush_err ||
                               request->status == world_.device().traits().habits.no_answer))
      after(world_.costs.dma_write, Step::complete_early, ref);
  }
}

void Nics::reach_gpu(std::uint64_t count) {
  const std::vector<GpuStore>& stores = world_.device().gpu_stores();
  for (; gpu_stores_done_ < count && !stores.empty(); ++gpu_stores_done_) {
    const NodeId node = stores.front().node;
    world_.wake(stores.front().extent);
    world_.happen({EventKind::reach_gpu, static_cast<std::uint32_t>(node), 0});
    world_.watches.wake(topic(node));
  }
}

}  // namespace verbcheck::model::fabric
