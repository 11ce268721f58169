// From a payload's last byte to the completion. A stage that covers many lines happens when its last one
// would. A request that fails on the way passes its remaining steps idly, up to its completion.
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
[[gnu::always_inline]] inline bool Nics::pass(Stage stage, Step step, Ticket ticket) {
  const Request* request = pending(ticket, stage);
  if (request == nullptr) return true;
  if (disorder_.is_on() && is_late(stage, step, ticket)) return false;
  const Device& device = world_.device();
  const Event event = event_for(stage, ticket.qp, ticket.number, *request);
  if (!device.allows_stage(queue_of(ticket.qp), *request, event) && !push_through(event, *request)) {
    stall(step, ticket);
    return false;
  }
  wake_readers(stage, *request);
  if (disorder_.is_on() && is_split(event, step)) return false;
  perform(event, request->responder);
  return true;
}

void Nics::fetch(Ticket ticket) {
  if (!pass(Stage::fetch, Step::fetch, ticket)) return;
  mark(ticket, RequestPhase::sent);
  const Costs& costs = world_.costs;
  const Request* request = pending(ticket, Stage::deliver);
  if (request == nullptr) return after(costs.dma_write, Step::complete, ticket);
  if (!request->rules.has(Rule::acknowledged)) {
    after(costs.dma_write + costs.completion_write, Step::complete_early, ticket);
  }
  after(travel_time(flight_of(ticket), request->size), Step::deliver, ticket);
}

void Nics::deliver(Ticket ticket) {
  const Device& device = world_.device();
  const Request* request = pending(ticket, Stage::deliver);
  if (request == nullptr) return after(world_.costs.dma_write, Step::complete, ticket);
  if (disorder_.is_on() && is_late(Stage::deliver, Step::deliver, ticket)) return;
  if (is_local(request->work.opcode)) return change_window(ticket, *request);
  if (!options_.faults.kinds.empty() && meets_fault(Stage::deliver, Step::deliver, ticket)) return;
  const Event delivery{EventKind::deliver, static_cast<std::uint32_t>(ticket.qp), ticket.number};
  if (device.allows_stage(queue_of(ticket.qp), *request, delivery)) {
    perform(delivery, request->responder);
  } else if (request->is_due(Stage::deliver) &&
             (is_message(request->work.opcode) || !device.reaches_responder(*request, ticket.qp))) {
    return retry(ticket, *request);
  } else if (!pass(Stage::deliver, Step::deliver, ticket)) {
    return;
  }
  mark(ticket, RequestPhase::delivered);
  request = device.find(ticket.qp, ticket.number);
  if (request == nullptr) return end_flight(ticket);
  if (is_message(request->work.opcode)) return receive_message(ticket, *request);
  receive_read(ticket, *request);
}

// It waits for the requests that the old key has let in, and a stream of those must not keep it out for ever.
void Nics::change_window(Ticket ticket, const Request& request) {
  const Event change{EventKind::deliver, static_cast<std::uint32_t>(ticket.qp), ticket.number};
  if (request.is_due(Stage::deliver) && !world_.device().allows(change)) {
    for (const QpId qp : occupied()) hasten(qp, Haste::delivered);
  }
  if (pass(Stage::deliver, Step::deliver, ticket))
    after(world_.costs.dma_write + world_.costs.completion_write, Step::complete, ticket);
}

[[gnu::flatten]] void Nics::receive_message(Ticket ticket, const Request& request) {
  const Costs& costs = world_.costs;
  const Route& route = *flight_of(ticket).route;
  double taken = engines_.hold(Engine::receive, route.to_port, request.responder, world_.now(), costs.nic_receive);
  if (request.work.takes_receive()) taken += costs.receive_match;
  double placed = taken + world_.jittered(costs.dma_write) + route.target_latency;
  if (world_.has_cold_buffers()) {
    for (const Target& target : request.targets) placed += world_.warm(world_.buffer_of(target.extent.pages));
  }
  if (request.pending.meets({Stage::place, Stage::notify})) at(placed, Step::place, ticket);

  const double answered = request.rules.has(Rule::completion_visibility) ? placed : taken;
  const double way_back = costs.acknowledge + route.wire_latency + costs.dma_write + costs.completion_write;
  if (!request.rules.has(Rule::acknowledged)) return at(taken, Step::complete, ticket);
  const double queueing = world_.wiring.queue_delay(route.return_queues);
  at(answered + world_.jittered(way_back) + queueing, Step::complete, ticket);
}

void Nics::receive_read(Ticket ticket, const Request& request) {
  const Costs& costs = world_.costs;
  Flight& flight = flight_of(ticket);
  const Route& route = *flight.route;
  if (request.has_failed()) return after(route.wire_latency + costs.dma_write, Step::complete, ticket);
  const bool is_read = request.work.opcode == Opcode::read;
  const double work = is_read ? costs.nic_read : costs.nic_atomic;
  flight.ready = engines_.hold(Engine::receive, route.from_port, request.responder, world_.now(), work) +
                 world_.jittered(costs.read_latency + costs.dma_read) + 2 * route.source_latency +
                 (request.size != 0 ? world_.warm(request.work.remote.buffer) : 0);
  if (!is_read) return at(flight.ready, Step::atomic, ticket);
  pair_of(ticket.qp).unanswered.push_back() = ticket.number;
  answer_next(ticket.qp);
}

void Nics::place(Ticket ticket) {
  if (disorder_.is_on()) defer_store(ticket);
  if (!pass(Stage::place, Step::place, ticket)) return;
  mark(ticket, RequestPhase::stored);
  if (disorder_.is_on() && stores_again(ticket)) return;
  if (pending(ticket, Stage::notify) != nullptr) after(world_.costs.completion_write, Step::notify, ticket);
}

void Nics::place_again(Ticket ticket) {
  const Request* request = world_.device().find(ticket.qp, ticket.number);
  if (request != nullptr && !request->repeatable.empty()) {
    wake_readers(Stage::place, *request);
    const auto owner = static_cast<std::uint32_t>(ticket.qp);
    perform({EventKind::place_again, owner, ticket.number, *request->repeatable.begin()}, request->responder);
  }
  if (pending(ticket, Stage::notify) != nullptr) after(world_.costs.completion_write, Step::notify, ticket);
}

void Nics::notify(Ticket ticket) {
  const Request* request = pending(ticket, Stage::notify);
  if (request == nullptr) return;
  const CqId cq = queue_of(request->responder).spec.recv_cq;
  if (pass(Stage::notify, Step::notify, ticket)) added_entry(cq);
}

void Nics::sample(Ticket ticket) {
  if (!pass(Stage::sample, Step::sample, ticket)) return;
  mark(ticket, RequestPhase::sent);
  const Flight& flight = flight_of(ticket);
  const Request* request = pending(ticket, Stage::result);
  const double travel = travel_time(flight, request != nullptr ? request->size : 0);
  after(travel + world_.costs.dma_write + flight.route->target_latency, Step::result, ticket);
}

void Nics::execute_atomic(Ticket ticket) {
  const std::size_t port = flight_of(ticket).route->from_port;
  if (const auto open = std::ranges::find(open_atomics_, port, &OpenAtomic::port);
      open != open_atomics_.end())
    return open->waiting.push_back(ticket);
  if (!pass(Stage::atomic_read, Step::atomic, ticket)) return;
  if (pending(ticket, Stage::deliver) != nullptr) return stall(Step::atomic, ticket);
  if (!pass(Stage::atomic_store, Step::atomic_store, ticket)) open_atomics_.push_back({port, ticket});
  pair_of(ticket.qp).unanswered.push_back() = ticket.number;
  answer_next(ticket.qp);
}

void Nics::close_atomic(Ticket ticket) {
  pass(Stage::atomic_store, Step::atomic_store, ticket);
  const auto open = std::ranges::find_if(open_atomics_, [&](const OpenAtomic& any) {
    return any.holder.qp == ticket.qp && any.holder.number == ticket.number;
  });
  for (const Ticket next : open->waiting) at(world_.now(), Step::atomic, next);
  open_atomics_.erase(open);
}

void Nics::store_result(Ticket ticket) {
  if (!pass(Stage::result, Step::result, ticket)) return;
  mark(ticket, RequestPhase::stored);
  after(world_.costs.completion_write, Step::complete, ticket);
  release_read(ticket);
}

bool Nics::complete(Step step, Ticket ticket) {
  if (pending(ticket, Stage::complete) == nullptr) return true;
  if (!options_.faults.kinds.empty() && meets_fault(Stage::complete, step, ticket)) return false;
  if (!pass(Stage::complete, step, ticket)) return false;
  added_entry(queue_of(ticket.qp).spec.send_cq);
  return true;
}

void Nics::release_read(Ticket ticket) {
  if (!std::exchange(flight_of(ticket).holds_read, false)) return;
  --pair_of(ticket.qp).reads;
  send_next(ticket.qp);
}

void Nics::end_flight(Ticket ticket) {
  mark(ticket, RequestPhase::completed);
  release_read(ticket);
  Pair& pair = pair_of(ticket.qp);
  flight_of(ticket).over = true;
  pair.window.request_time += world_.now() - flight_of(ticket).posted;
  if (--pair.in_flight == 0) pair.window.occupied += world_.now() - pair.occupied_since;
  drop_old_flights(ticket.qp);
}

void Nics::added_entry(CqId cq) {
  const CompletionQueue& queue = world_.device().cqs()[index_of(cq)];
  world_.mark_queue(QueueKind::completion, index_of(cq), queue.entries.size(), queue.depth);
  world_.watches.wake(topic(cq));
  if (queue.channel != cq) world_.watches.wake(topic(queue.channel));
}

}  // namespace verbcheck::model::fabric
