// From a payload's last byte to the completion. A stage that covers many lines happens when its last one
// would. A request that fails on the way goes through its remaining steps without effect, up to its
// completion.
#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {
namespace {

// After a split, one stretch is left.
Event event_for(Stage stage, QpId qp, std::uint64_t number, const Request& request) {
  Event event{event_of(stage), static_cast<std::uint32_t>(qp), number};
  if (stage == Stage::fetch || stage == Stage::sample) event.bytes = *request.unread.begin();
  if (stage == Stage::place || stage == Stage::result) event.bytes = *request.unstored.begin();
  return event;
}

}  // namespace

// A spinning thread runs only later, so it can be told before the stores are made.
[[gnu::always_inline]] inline void Nics::wake_readers(Stage stage, const Request& request) {
  if (stage == Stage::place || stage == Stage::atomic_store) {
    for (const Target& target : request.targets) world_.wake(target.extent);
  } else if (stage == Stage::result) {
    for (const Segment& sink : request.work.local) world_.watches.wake(topic(sink.at.buffer));
  }
}

void Nics::perform_now(const Event& event, const Request& request) {
  const Stage stage = stage_of(event.kind);
  if (is_stage(event.kind)) wake_readers(stage, request);
  perform(event, request.responder);
  if (event.kind == EventKind::notify) added_entry(queue_of(request.responder).spec.recv_cq);
  if (event.kind == EventKind::complete) added_entry(queue_of(id_at<QpId>(event.owner)).spec.send_cq);
}

// Inlined, so that each stage is left with only its own work.
[[gnu::always_inline]] inline bool Nics::pass(Stage stage, Step step, RequestRef ref) {
  const Request* request = pending(ref, stage);
  if (request == nullptr) return true;
  if (reordering_.is_on() && is_late(stage, step, ref)) return false;
  const Device& device = world_.device();
  const Event event = event_for(stage, ref.qp, ref.number, *request);
  if (!device.allows_stage(queue_of(ref.qp), *request, event) && !push_through(event, *request)) {
    stall(step, ref);
    return false;
  }
  wake_readers(stage, *request);
  if (reordering_.is_on() && is_split(event, step)) return false;
  perform(event, request->responder);
  return true;
}

void Nics::fetch(RequestRef ref) {
  if (!pass(Stage::fetch, Step::fetch, ref)) return;
  mark(ref, RequestPhase::sent);
  const Costs& costs = world_.costs;
  const Request* request = pending(ref, Stage::deliver);
  if (request == nullptr) return after(costs.dma_write, Step::complete, ref);
  if (!request->rules.has(Rule::acknowledged)) {
    after(costs.dma_write + costs.completion_write, Step::complete_early, ref);
  }
  after(travel_time(flight_of(ref), request->size), Step::deliver, ref);
}

void Nics::deliver(RequestRef ref) {
  const Device& device = world_.device();
  const Request* request = pending(ref, Stage::deliver);
  if (request == nullptr) return after(world_.costs.dma_write, Step::complete, ref);
  if (reordering_.is_on() && is_late(Stage::deliver, Step::deliver, ref)) return;
  if (is_local(request->work.opcode)) return change_window(ref, *request);
  if (!options_.faults.kinds.empty() && meets_fault(Stage::deliver, Step::deliver, ref)) return;
  const Event delivery{EventKind::deliver, static_cast<std::uint32_t>(ref.qp), ref.number};
  if (device.allows_stage(queue_of(ref.qp), *request, delivery)) {
    perform(delivery, request->responder);
  } else if (request->is_due(Stage::deliver) &&
             (is_message(request->work.opcode) || !device.reaches_responder(*request, ref.qp))) {
    return retry(ref, *request);
  } else if (!pass(Stage::deliver, Step::deliver, ref)) {
    return;
  }
  mark(ref, RequestPhase::delivered);
  request = device.find(ref.qp, ref.number);
  if (request == nullptr) return end_flight(ref);
  if (is_message(request->work.opcode)) return receive_message(ref, *request);
  receive_read(ref, *request);
}

// A change waits for the requests that the old key has admitted. They are finished now, or a stream of them
// could delay it for ever.
void Nics::change_window(RequestRef ref, const Request& request) {
  const Event change{EventKind::deliver, static_cast<std::uint32_t>(ref.qp), ref.number};
  if (request.is_due(Stage::deliver) && !world_.device().allows(change)) {
    for (const QpId qp : occupied()) hasten(qp, Haste::delivered);
  }
  if (pass(Stage::deliver, Step::deliver, ref))
    after(world_.costs.dma_write + world_.costs.completion_write, Step::complete, ref);
}

[[gnu::flatten]] void Nics::receive_message(RequestRef ref, const Request& request) {
  const Costs& costs = world_.costs;
  const Route& route = *flight_of(ref).route;
  double taken =
      engines_.hold(Engine::receive, route.to_port, request.responder, world_.now(), costs.nic_receive);
  if (request.work.takes_receive()) taken += costs.receive_match;
  double placed = taken + world_.jittered(costs.dma_write) + route.target_latency;
  if (world_.has_cold_buffers()) {
    for (const Target& target : request.targets)
      placed += world_.cold_miss_time(world_.buffer_of(target.extent.pages));
  }
  if (request.pending.meets({Stage::place, Stage::notify})) at(placed, Step::place, ref);

  const double answered = request.rules.has(Rule::completion_visibility) ? placed : taken;
  const double way_back = costs.acknowledge + route.wire_latency + costs.dma_write + costs.completion_write;
  if (!request.rules.has(Rule::acknowledged)) return at(taken, Step::complete, ref);
  if (request.has_failed() && request.status == world_.device().traits().habits.no_answer) {
    const Retries retries = world_.device().retries(queue_of(ref.qp), request, false);
    if (!retries.waits) return;
    return at(taken + *retries.waits * retry_period(ref, request, retries.timer), Step::complete, ref);
  }
  const double queueing = world_.wiring.queue_delay(route.return_queues);
  at(answered + world_.jittered(way_back) + queueing, Step::complete, ref);
}

void Nics::receive_read(RequestRef ref, const Request& request) {
  const Costs& costs = world_.costs;
  Flight& flight = flight_of(ref);
  const Route& route = *flight.route;
  if (request.has_failed()) return after(route.wire_latency + costs.dma_write, Step::complete, ref);
  const bool is_read = request.work.opcode == Opcode::read;
  const double work = is_read ? costs.nic_read : costs.nic_atomic;
  flight.ready = engines_.hold(Engine::receive, route.from_port, request.responder, world_.now(), work) +
                 world_.jittered(costs.read_latency + costs.dma_read) + 2 * route.source_latency +
                 (request.size != 0 ? world_.cold_miss_time(request.work.remote.buffer) : 0);
  if (!is_read) return at(flight.ready, Step::atomic, ref);
  pair_of(ref.qp).unanswered.push_back() = ref.number;
  answer_next(ref.qp);
}

void Nics::place(RequestRef ref) {
  if (reordering_.is_on()) defer_store(ref);
  if (!pass(Stage::place, Step::place, ref)) return;
  mark(ref, RequestPhase::stored);
  if (reordering_.is_on() && stores_again(ref)) return;
  if (pending(ref, Stage::notify) != nullptr) after(world_.costs.completion_write, Step::notify, ref);
}

void Nics::place_again(RequestRef ref) {
  const Request* request = world_.device().find(ref.qp, ref.number);
  if (request != nullptr && !request->repeatable.empty()) {
    wake_readers(Stage::place, *request);
    const auto owner = static_cast<std::uint32_t>(ref.qp);
    perform({EventKind::place_again, owner, ref.number, *request->repeatable.begin()}, request->responder);
  }
  if (pending(ref, Stage::notify) != nullptr) after(world_.costs.completion_write, Step::notify, ref);
}

void Nics::notify(RequestRef ref) {
  const Request* request = pending(ref, Stage::notify);
  if (request == nullptr) return;
  const CqId cq = queue_of(request->responder).spec.recv_cq;
  if (pass(Stage::notify, Step::notify, ref)) added_entry(cq);
}

void Nics::sample(RequestRef ref) {
  if (!pass(Stage::sample, Step::sample, ref)) return;
  mark(ref, RequestPhase::sent);
  const Flight& flight = flight_of(ref);
  const Request* request = pending(ref, Stage::result);
  const double travel = travel_time(flight, request != nullptr ? request->size : 0);
  after(travel + world_.costs.dma_write + flight.route->target_latency, Step::result, ref);
}

void Nics::execute_atomic(RequestRef ref) {
  const std::size_t port = flight_of(ref).route->from_port;
  if (const auto open = std::ranges::find(open_atomics_, port, &OpenAtomic::port);
      open != open_atomics_.end())
    return open->waiting.push_back(ref);
  if (!pass(Stage::atomic_read, Step::atomic, ref)) return;
  if (pending(ref, Stage::deliver) != nullptr) return stall(Step::atomic, ref);
  if (!pass(Stage::atomic_store, Step::atomic_store, ref)) open_atomics_.push_back({port, ref});
  pair_of(ref.qp).unanswered.push_back() = ref.number;
  answer_next(ref.qp);
}

void Nics::close_atomic(RequestRef ref) {
  pass(Stage::atomic_store, Step::atomic_store, ref);
  const auto open = std::ranges::find_if(open_atomics_, [&](const OpenAtomic& any) {
    return any.holder.qp == ref.qp && any.holder.number == ref.number;
  });
  for (const RequestRef next : open->waiting) at(world_.now(), Step::atomic, next);
  open_atomics_.erase(open);
}

void Nics::store_result(RequestRef ref) {
  if (!pass(Stage::result, Step::result, ref)) return;
  mark(ref, RequestPhase::stored);
  after(world_.costs.completion_write, Step::complete, ref);
  release_read(ref);
}

bool Nics::complete(Step step, RequestRef ref) {
  if (pending(ref, Stage::complete) == nullptr) return true;
  if (!options_.faults.kinds.empty() && meets_fault(Stage::complete, step, ref)) return false;
  if (!pass(Stage::complete, step, ref)) return false;
  added_entry(queue_of(ref.qp).spec.send_cq);
  return true;
}

void Nics::release_read(RequestRef ref) {
  if (!std::exchange(flight_of(ref).holds_read, false)) return;
  --pair_of(ref.qp).reads;
  send_next(ref.qp);
}

void Nics::end_flight(RequestRef ref) {
  mark(ref, RequestPhase::completed);
  release_read(ref);
  QpTiming& pair = pair_of(ref.qp);
  flight_of(ref).over = true;
  pair.window.request_time += world_.now() - flight_of(ref).posted;
  if (--pair.in_flight == 0) pair.window.occupied += world_.now() - pair.occupied_since;
  drop_old_flights(ref.qp);
}

void Nics::added_entry(CqId cq) {
  const CompletionQueue& queue = world_.device().cqs()[index_of(cq)];
  world_.mark_queue(QueueKind::completion, index_of(cq), queue.entries.size(), queue.depth);
  world_.watches.wake(topic(cq));
  if (queue.channel != cq) world_.watches.wake(topic(queue.channel));
}

}  // namespace verbcheck::model::fabric
