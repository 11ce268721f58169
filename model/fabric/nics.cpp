#include "model/fabric/nics.hpp"

#include <fmt/core.h>

#include "model/fabric/prefetch.hpp"

namespace verbcheck::model::fabric {

Nics::Nics(World& world, NicOptions options)
    : world_(world),
      options_(std::move(options)),
      engines_(world),
      reordering_(world.chooser),
      fault_pace_(world.chooser, ChoiceKind::link_down, options_.faults.chances) {
  add_queue_pairs();
}

void Nics::created(QpId qp, std::uint64_t name) {
  add_queue_pairs();
  pair_of(qp).first_request = {name, queue_of(qp).requests.next_number()};
  pair_of(qp).down_until = 0;
}

std::uint64_t Nics::posted(QpId qp) {
  QpTiming& pair = pair_of(qp);
  const QueuePair& queue = queue_of(qp);
  if (pair.in_flight == 0) pair.occupied_since = world_.now();
  while (pair.flights.next_number() < queue.requests.next_number()) {
    const RequestRef ref{qp, pair.flights.next_number()};
    new (&pair.flights.push_back()) Flight{.posted = world_.now()};  // A copy would stall the CPU.
    ++pair.in_flight;
    ++pair.window.requests;
    mark(ref, RequestPhase::posted);
  }
  pair.window.most_in_flight = std::max(pair.window.most_in_flight, pair.in_flight);
  world_.mark_queue(QueueKind::send, index_of(qp), queue.slots_used, queue.spec.send_depth);
  return pair.flights.next_number();
}

// A single request comes with its doorbell. Those of a chain are fetched.
void Nics::ring_doorbell(QpId qp, std::uint64_t end, bool chained) {
  const Costs& costs = world_.costs;
  const double arrival = world_.now() + world_.jittered(costs.doorbell_latency);
  QpTiming& pair = pair_of(qp);
  for (; pair.announced < end; ++pair.announced) {
    const Handle of = handle({qp, pair.announced});
    if (of.is_pending(Stage::deliver)) prepare(of, arrival);
    if (chained) of.flight.ready += costs.dma_read;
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

void Nics::on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) {
  const RequestRef ref{id_at<QpId>(owner), item};
  --alarms_;
  switch (static_cast<Step>(step)) {
    case Step::fetch: return fetch(ref);
    case Step::deliver: return deliver(ref);
    case Step::place: return place(ref);
    case Step::notify: return notify(ref);
    case Step::sample: return sample(ref);
    case Step::atomic: return execute_atomic(ref);
    case Step::result: return store_result(ref);
    case Step::complete: return complete(ref);
    case Step::complete_early: return complete_early(ref);
    case Step::atomic_store: return close_atomic(ref);
    case Step::place_again: return place_again(ref);
    case Step::sent: return sent(ref);
    case Step::send_next: pair_of(ref.qp).requests.busy = false; return send_next(ref.qp);
    case Step::answered: return answered(ref);
    case Step::answer_next: pair_of(ref.qp).answers.busy = false; return answer_next(ref.qp);
    case Step::recover: return recover(ref.qp);
    case Step::reach_gpu: return reach_gpu(item);
    case Step::port_up: return bring_up(id_at<NodeId>(owner), static_cast<std::uint32_t>(item));
  }
}

// Not inlined, so that the other steps need not save its registers.
[[gnu::noinline]] void Nics::sent(RequestRef ref) {
  QpTiming& pair = pair_of(ref.qp);
  if (pairs_.size() > fits_in_cache) {
    const QueuePair& queue = queue_of(ref.qp);
    prefetch(queue);
    prefetch(pair);
    for (const std::uint64_t number : {ref.number, ref.number + 1}) {
      prefetch(queue.requests[number]);
      prefetch(pair.flights[number]);
    }
    prefetch(world_.device().cqs()[index_of(queue.spec.send_cq)]);
    if (queue.peer && world_.device().qps().size() > index_of(*queue.peer)) prefetch(queue_of(*queue.peer));
    if (const Route* route = pair.last_routes[0]) prefetch(*route);
  }
  fetch(ref);
  pair_of(ref.qp).requests.busy = false;
  send_next(ref.qp);
}

[[gnu::noinline]] void Nics::answered(RequestRef ref) {
  sample(ref);
  pair_of(ref.qp).answers.busy = false;
  answer_next(ref.qp);
}

[[gnu::noinline]] void Nics::add_mark(Timeline& timeline, RequestRef ref, RequestPhase phase) const {
  RequestMark& entry = timeline.marks.emplace_back(RequestMark{
      ref.qp, ref.number, phase, Nanoseconds{world_.now()}, world_.host_of(queue_of(ref.qp).node)});
  if (const Request* request = world_.device().find(ref.qp, ref.number)) {
    entry.opcode = request->work.opcode;
    entry.size = request->size;
    entry.site = request->site;
  }
}

RequestName Nics::request_name(RequestRef ref) {
  const RequestName first = pair_of(ref.qp).first_request.value_or(RequestName{index_of(ref.qp), 0});
  return {first.queue, ref.number - first.number};
}

// The request must still be in the device.
std::string Nics::describe(RequestRef ref) {
  const Request& request = queue_of(ref.qp).requests[ref.number];
  std::string opcode(name_of(request.work.opcode));
  std::ranges::transform(opcode, opcode.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return fmt::format("{} #{} ({} bytes) of queue pair {}", opcode, request_name(ref).number + 1, request.size,
                     world_.qp_name(ref.qp));
}

CauseSite Nics::post_of(RequestRef ref, std::string role) const {
  const QueuePair& queue = queue_of(ref.qp);
  return {std::move(role), queue.node, queue.requests[ref.number].site};
}

}  // namespace verbcheck::model::fabric
