#include "model/fabric/nics.hpp"

#include <fmt/core.h>

namespace verbcheck::model::fabric {

Nics::Nics(World& world, NicOptions options)
    : world_(world),
      options_(std::move(options)),
      engines_(world),
      disorder_(world.chooser),
      fault_pace_(world.chooser, ChoiceKind::link_down, options_.faults.chances) {}

void Nics::created(QpId qp, std::uint64_t name) {
  pairs_.resize(world_.device().qps().size());
  pair_of(qp).first_request = {name, queue_of(qp).requests.next_number()};
  pair_of(qp).down_until = 0;
}

std::uint64_t Nics::posted(QpId qp) {
  if (index_of(qp) >= pairs_.size()) pairs_.resize(world_.device().qps().size());
  Pair& pair = pair_of(qp);
  const QueuePair& queue = queue_of(qp);
  if (pair.in_flight == 0) pair.occupied_since = world_.now();
  while (pair.flights.next_number() < queue.requests.next_number()) {
    const Ticket ticket{qp, pair.flights.next_number()};
    pair.flights.push_back() = {.posted = world_.now()};
    ++pair.in_flight;
    ++pair.window.requests;
    mark(ticket, RequestPhase::posted);
  }
  pair.window.most_in_flight = std::max(pair.window.most_in_flight, pair.in_flight);
  world_.mark_queue(QueueKind::send, index_of(qp), queue.slots_used, queue.spec.send_depth);
  return pair.flights.next_number();
}

// A single request comes with its doorbell. Those of a chain are fetched.
void Nics::ring_doorbell(QpId qp, std::uint64_t end, bool chained) {
  const Costs& costs = world_.costs;
  const double arrival = world_.now() + world_.jittered(costs.doorbell_latency);
  Pair& pair = pair_of(qp);
  for (; pair.announced < end; ++pair.announced) {
    const Ticket ticket{qp, pair.announced};
    const Request* request = pending(ticket, Stage::deliver);
    if (request != nullptr) prepare(ticket, *request, arrival);
    if (chained) flight_of(ticket).ready += costs.dma_read;
  }
  if (!pair.requests.busy) send_next(qp);
}

void Nics::posted_receive(QpId qp) {
  const QueuePair& queue = queue_of(qp);
  if (queue.state == QpState::error) recover_soon(qp);
  if (queue.peer && index_of(*queue.peer) < pairs_.size()) wake_refused(*queue.peer);
}

void Nics::posted_receive(SrqId srq) {
  auto waiters = srq_waiters_.extract(srq);
  if (waiters.empty()) return;
  for (const QpId qp : waiters.mapped()) {
    pair_of(qp).waits_for_srq = false;
    wake_refused(qp);
  }
}

std::vector<Window> Nics::windows() const {
  std::vector<Window> windows;
  for (std::size_t i = 0; i < std::min(pairs_.size(), world_.layout.qps.size()); ++i) {
    if (pairs_[i].window.requests == 0) continue;
    windows.push_back(pairs_[i].window);
    windows.back().qp = id_at<QpId>(i);
  }
  return windows;
}

void Nics::on_alarm(const Alarm& alarm) {
  const Ticket ticket{id_at<QpId>(alarm.owner), alarm.item};
  const auto step = static_cast<Step>(alarm.step);
  --alarms_;
  switch (step) {
    case Step::fetch: return fetch(ticket);
    case Step::deliver: return deliver(ticket);
    case Step::place: return place(ticket);
    case Step::notify: return notify(ticket);
    case Step::sample: return sample(ticket);
    case Step::atomic: return execute_atomic(ticket);
    case Step::result: return store_result(ticket);
    case Step::complete: return complete(step, ticket) ? end_flight(ticket) : void();
    case Step::complete_early: return static_cast<void>(complete(step, ticket));
    case Step::atomic_store: return close_atomic(ticket);
    case Step::place_again: return place_again(ticket);
    case Step::sent:
      if (world_.is_large()) prefetch_around(ticket);
      fetch(ticket);
      [[fallthrough]];
    case Step::send_next: pair_of(ticket.qp).requests.busy = false; return send_next(ticket.qp);
    case Step::answered: sample(ticket); [[fallthrough]];
    case Step::answer_next: pair_of(ticket.qp).answers.busy = false; return answer_next(ticket.qp);
    case Step::recover: return recover(ticket.qp);
    case Step::reach_gpu: return reach_gpu(alarm.item);
    case Step::port_up: return bring_up(id_at<NodeId>(alarm.owner), static_cast<std::uint32_t>(alarm.item));
  }
}

void Nics::prefetch_around(Ticket ticket) {
  const QueuePair& queue = queue_of(ticket.qp);
  prefetch(queue);
  prefetch(pair_of(ticket.qp));
  prefetch(queue.requests[ticket.number]);
  prefetch(queue.requests[ticket.number + 1]);
  prefetch(flight_of({ticket.qp, ticket.number + 1}));
  prefetch(world_.device().cqs()[index_of(queue.spec.send_cq)]);
  if (queue.peer) prefetch(queue_of(*queue.peer));
  prefetch(*flight_of(ticket).route);
}

[[gnu::noinline]] void Nics::add_mark(Timeline& timeline, Ticket ticket, RequestPhase phase) const {
  RequestMark& entry = timeline.marks.emplace_back(RequestMark{
      ticket.qp, ticket.number, phase, Nanoseconds{world_.now()}, world_.host_of(queue_of(ticket.qp).node)});
  if (const Request* request = world_.device().find(ticket.qp, ticket.number)) {
    entry.opcode = request->work.opcode;
    entry.size = request->size;
    entry.site = request->site;
  }
}

// A request's placement can outlast its completion.
void Nics::drop_old_flights(QpId qp) {
  Ring<Flight>& flights = pair_of(qp).flights;
  const std::uint64_t oldest = queue_of(qp).requests.first_number();
  while (flights.first_number() < oldest && flights.front().over) flights.pop_front();
}

RequestName Nics::request_name(Ticket ticket) {
  const RequestName first = pair_of(ticket.qp).first_request.value_or(RequestName{index_of(ticket.qp), 0});
  return {first.queue, ticket.number - first.number};
}

// The request must still be in the device.
std::string Nics::describe(Ticket ticket) {
  const Request& request = queue_of(ticket.qp).requests[ticket.number];
  std::string opcode(name_of(request.work.opcode));
  std::ranges::transform(opcode, opcode.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return fmt::format("{} #{} ({} bytes) of queue pair {}", opcode, request_name(ticket).number + 1,
                     request.size, world_.qp_name(ticket.qp));
}

CauseSite Nics::post_of(Ticket ticket, std::string role) const {
  const QueuePair& queue = queue_of(ticket.qp);
  return {std::move(role), queue.node, queue.requests[ticket.number].site};
}

}  // namespace verbcheck::model::fabric
