// From a payload's last byte to the completion. A stage that covers many lines happens when its last one
// would. A request that fails on the way goes through its remaining steps without effect, up to its
// completion.
#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {

// A spinning thread runs only later, so it can be told before the stores are made.
[[gnu::always_inline]] inline void Nics::wake_readers(Stage stage, const Request& request) {
  if (stage == Stage::place || stage == Stage::atomic_store) {
    for (const Target& target : request.targets) world_.wake(target.extent);
  } else if (stage == Stage::result) {
    for (const Segment& sink : request.work.local) world_.watches.wake(topic(sink.at.buffer));
  }
}

[[gnu::noinline]] void Nics::perform(const Event& event) {
  perform(event, handle({id_at<QpId>(event.owner), event.item}));
}

void Nics::perform_now(const Event& event, const Request& request) {
  const Stage stage = stage_of(event.kind);
  if (is_stage(event.kind)) wake_readers(stage, request);
  perform(event);
  if (event.kind == EventKind::notify) added_entry(queue_of(request.responder).spec.recv_cq);
  if (event.kind == EventKind::complete) added_entry(queue_of(id_at<QpId>(event.owner)).spec.send_cq);
}

// Inlined, so that each stage is left with only its own work.
[[gnu::always_inline]] inline bool Nics::pass(Stage stage, Step step, const Handle& of) {
  if (!of.is_pending(stage)) return true;
  if (reordering_.is_on() && is_late(stage, step, of)) return false;
  const Request& request = *of.request;
  const Event event = event_for(stage, of, request);
  if (!world_.device().allows_stage(of.queue, request, event) && !push_through(stage, of)) {
    stall(step, of);
    return false;
  }
  wake_readers(stage, request);
  if (reordering_.is_on() && is_split(stage, step, of)) return false;
  perform(event, of);
  return true;
}

[[gnu::always_inline]] inline void Nics::end_flight(const Handle& of) {
  mark(of, RequestPhase::completed);
  if (of.flight.holds_read) release_read(of);
  QpTiming& pair = of.pair;
  of.flight.over = true;
  pair.window.request_time += world_.now() - of.flight.posted;
  if (--pair.in_flight == 0) pair.window.occupied += world_.now() - pair.occupied_since;
  // A request's placement can outlast its completion.
  const std::uint64_t oldest = of.queue.requests.first_number();
  while (pair.flights.first_number() < oldest && pair.flights.front().over) pair.flights.pop_front();
}

void Nics::fetch(RequestRef ref) {
  const Handle of = handle(ref);
  if (!pass(Stage::fetch, Step::fetch, of)) return;
  mark(ref, RequestPhase::sent);
  const Costs& costs = world_.costs;
  if (!of.is_pending(Stage::deliver)) return after(costs.dma_write, Step::complete, ref);
  if (!of.request->rules.has(Rule::acknowledged)) {
    after(costs.dma_write + costs.completion_write, Step::complete_early, ref);
  }
  after(travel_time(of.flight, of.request->size), Step::deliver, ref);
}

[[gnu::always_inline]] inline void Nics::receive_message(const Handle& of) {
  const Costs& costs = world_.costs;
  const Request& request = *of.request;
  const Route& route = *of.flight.route;
  double taken =
      engines_.hold(Engine::receive, route.to_port, request.responder, world_.now(), costs.nic_receive);
  if (request.work.takes_receive()) taken += costs.receive_match;
  double placed = taken + world_.jittered(costs.dma_write) + route.target_latency;
  if (world_.has_cold_buffers()) {
    for (const Target& target : request.targets)
      placed += world_.cold_miss_time(world_.buffer_of(target.extent.pages));
  }
  if (request.pending.meets({Stage::place, Stage::notify})) at(placed, Step::place, of);

  if (!request.rules.has(Rule::acknowledged)) return at(taken, Step::complete, of);
  if (request.has_failed() && request.status == world_.device().traits().habits.no_answer)
    return await_no_answer(of, taken);
  const double answered = request.rules.has(Rule::completion_visibility) ? placed : taken;
  const double way_back = costs.acknowledge + route.wire_latency + costs.dma_write + costs.completion_write;
  const double queueing = world_.wiring.queue_delay(route.return_queues);
  at(answered + world_.jittered(way_back) + queueing, Step::complete, of);
}

void Nics::deliver(RequestRef ref) {
  const Handle of = handle(ref);
  if (!of.is_pending(Stage::deliver)) return after(world_.costs.dma_write, Step::complete, ref);
  if (reordering_.is_on() && is_late(Stage::deliver, Step::deliver, ref)) return;
  const Request& request = *of.request;
  if (is_local(request.work.opcode)) return change_window(ref);
  if (!options_.faults.kinds.empty() && meets_fault(Stage::deliver, Step::deliver, ref)) return;
  const Event delivery{EventKind::deliver, static_cast<std::uint32_t>(ref.qp), ref.number};
  if (world_.device().allows_stage(of.queue, request, delivery)) {
    perform(delivery, of);
  } else if (!deliver_or_wait(ref)) {
    return;
  }
  mark(ref, RequestPhase::delivered);
  if (!of.queue.requests.holds(ref.number)) return end_flight(of);
  is_message(request.work.opcode) ? receive_message(of) : receive_read(ref);
}

// The device does not allow the delivery as things stand. Returns whether it has happened all the same.
[[gnu::noinline]] bool Nics::deliver_or_wait(RequestRef ref) {
  const Handle of = handle(ref);
  const Request& request = *of.request;
  const bool is_refused =
      request.is_due(Stage::deliver) &&
      (is_message(request.work.opcode) || !world_.device().reaches_responder(request, ref.qp));
  if (!is_refused) return pass(Stage::deliver, Step::deliver, of);
  retry(ref, request);
  return false;
}

// A change waits for the requests that the old key has admitted. They are finished now, or a stream of them
// could delay it for ever.
void Nics::change_window(RequestRef ref) {
  const Handle of = handle(ref);
  const Event change{EventKind::deliver, static_cast<std::uint32_t>(ref.qp), ref.number};
  if (of.request->is_due(Stage::deliver) && !world_.device().allows(change)) {
    for (const QpId qp : occupied()) hasten(qp, Haste::delivered);
  }
  if (pass(Stage::deliver, Step::deliver, of))
    after(world_.costs.dma_write + world_.costs.completion_write, Step::complete, ref);
}

// The responder has refused the message without a NAK, so it fails when its retries have run out.
[[gnu::noinline]] void Nics::await_no_answer(RequestRef ref, double taken) {
  const Handle of = handle(ref);
  const Retries retries = world_.device().retries(of.queue, *of.request, false);
  if (retries.waits)
    at(taken + *retries.waits * retry_period(ref, *of.request, retries.timer), Step::complete, ref);
}

[[gnu::noinline]] void Nics::receive_read(RequestRef ref) {
  const Costs& costs = world_.costs;
  const Request& request = queue_of(ref.qp).requests[ref.number];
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
  const Handle of = handle(ref);
  if (!pass(Stage::place, Step::place, of)) return;
  mark(ref, RequestPhase::stored);
  if (reordering_.is_on() && stores_again(ref)) return;
  if (of.is_pending(Stage::notify)) after(world_.costs.completion_write, Step::notify, ref);
}

void Nics::place_again(RequestRef ref) {
  const Request* request = world_.device().find(ref.qp, ref.number);
  if (request != nullptr && !request->repeatable.empty()) {
    wake_readers(Stage::place, *request);
    const auto owner = static_cast<std::uint32_t>(ref.qp);
    perform({EventKind::place_again, owner, ref.number, *request->repeatable.begin()});
  }
  if (pending(ref, Stage::notify) != nullptr) after(world_.costs.completion_write, Step::notify, ref);
}

void Nics::notify(RequestRef ref) {
  const Handle of = handle(ref);
  if (!of.is_pending(Stage::notify)) return;
  const CqId cq = queue_of(of.request->responder).spec.recv_cq;
  if (pass(Stage::notify, Step::notify, of)) added_entry(cq);
}

void Nics::sample(RequestRef ref) {
  const Handle of = handle(ref);
  if (!pass(Stage::sample, Step::sample, of)) return;
  mark(ref, RequestPhase::sent);
  const double travel = travel_time(of.flight, of.is_pending(Stage::result) ? of.request->size : 0);
  after(travel + world_.costs.dma_write + of.flight.route->target_latency, Step::result, ref);
}

void Nics::execute_atomic(RequestRef ref) {
  const Handle of = handle(ref);
  const std::size_t port = of.flight.route->from_port;
  if (const auto open = std::ranges::find(open_atomics_, port, &OpenAtomic::port);
      open != open_atomics_.end())
    return open->waiting.push_back(ref);
  if (!pass(Stage::atomic_read, Step::atomic, of)) return;
  if (of.is_pending(Stage::deliver)) return stall(Step::atomic, ref);
  if (!pass(Stage::atomic_store, Step::atomic_store, of)) open_atomics_.push_back({port, ref});
  pair_of(ref.qp).unanswered.push_back() = ref.number;
  answer_next(ref.qp);
}

void Nics::close_atomic(RequestRef ref) {
  pass(Stage::atomic_store, Step::atomic_store, handle(ref));
  const auto open = std::ranges::find_if(open_atomics_, [&](const OpenAtomic& any) {
    return any.holder.qp == ref.qp && any.holder.number == ref.number;
  });
  for (const RequestRef next : open->waiting) at(world_.now(), Step::atomic, next);
  open_atomics_.erase(open);
}

void Nics::store_result(RequestRef ref) {
  if (!pass(Stage::result, Step::result, handle(ref))) return;
  mark(ref, RequestPhase::stored);
  after(world_.costs.completion_write, Step::complete, ref);
  release_read(ref);
}

// Returns false if the request must wait.
[[gnu::always_inline]] inline bool Nics::make_entry(Step step, const Handle& of) {
  if (!of.is_pending(Stage::complete)) return true;
  if (!options_.faults.kinds.empty() && meets_fault(Stage::complete, step, of)) return false;
  if (!pass(Stage::complete, step, of)) return false;
  added_entry(of.queue.spec.send_cq);
  return true;
}

void Nics::complete(RequestRef ref) {
  const Handle of = handle(ref);
  if (make_entry(Step::complete, of)) end_flight(of);
}

void Nics::complete_early(RequestRef ref) { make_entry(Step::complete_early, handle(ref)); }

void Nics::release_read(RequestRef ref) {
  if (!std::exchange(flight_of(ref).holds_read, false)) return;
  --pair_of(ref.qp).reads;
  send_next(ref.qp);
}

void Nics::added_entry(CqId cq) {
  const CompletionQueue& queue = world_.device().cqs()[index_of(cq)];
  world_.mark_queue(QueueKind::completion, index_of(cq), queue.entries.size(), queue.depth);
  world_.watches.wake(topic(cq));
  if (queue.channel != cq) world_.watches.wake(topic(queue.channel));
}

}  // namespace verbcheck::model::fabric
