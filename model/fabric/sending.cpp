// From the doorbell until a payload's last byte has left.
#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {

// Which receive a SEND will take is not known yet, so it is timed as if it took the oldest.
Endpoint Nics::responder_endpoint(const Request& request, const Endpoint& own, const Route* last) const {
  const Device& device = world_.device();
  if (index_of(request.responder) >= device.qps().size()) return own;
  const QueuePair& responder = queue_of(request.responder);
  if (responder.state == QpState::absent) return own;

  Endpoint endpoint{world_.host_of(responder.node), responder.spec.nic};
  const ReceiveQueue& receives = device.receives_of(responder);
  if (request.work.opcode != Opcode::send && request.size != 0) {
    endpoint.memory = world_.memory_of(request.work.remote.buffer);
  } else if (!receives.empty() && !receives.oldest().work.local.empty()) {
    endpoint.memory = world_.memory_of(receives.oldest().work.local.front().at.buffer);
  } else if (last != nullptr && last->to.node == endpoint.node) {
    endpoint.memory = last->to.memory;
  } else {
    endpoint.memory.index = world_.wiring.socket_of_nic(endpoint.node, endpoint.nic);
  }
  return endpoint;
}

const Route& Nics::route_of(const Handle& of) {
  const Request& request = *of.request;
  const SendRequest& work = request.work;
  const bool is_answer = !is_message(work.opcode);
  const Route*& last = of.pair.last_routes[is_answer ? 1 : 0];

  Endpoint from{world_.host_of(of.queue.node), of.queue.spec.nic};
  if (work.local.empty() || work.is_inline()) {
    from.memory.index = world_.wiring.socket_of_nic(from.node, from.nic);
  } else {
    from.memory = world_.memory_of(work.local.front().at.buffer);
  }
  Endpoint to = responder_endpoint(request, from, last);
  if (is_answer) std::swap(from, to);
  if (last == nullptr || last->from != from || last->to != to)
    last = &world_.wiring.route(from, to, std::min(of.qp, request.responder));
  return *last;
}

[[gnu::flatten]] void Nics::prepare(const Handle& of, double arrival) {
  const Request& request = *of.request;
  const Costs& costs = world_.costs;
  const SendRequest& work = request.work;
  Flight& flight = of.flight;
  const Route& route = route_of(of);
  flight.route = &route;
  flight.lookups = costs.page_lookup != 0 && request.size != 0 ? lookup_time(request) : 0;
  if (work.flags.has(SendFlag::last_line_last)) flight.lookups += costs.ordered_pause;
  if (request.pending.has(Stage::fetch))
    flight.fetching = world_.jittered(costs.dma_read) + 2 * route.source_latency;
  if (world_.has_cold_buffers()) {
    for (const Segment& segment : work.local) flight.fetching += world_.cold_miss_time(segment.at.buffer);
  }

  const std::size_t extra_entries = work.local.empty() || work.is_inline() ? 0 : work.local.size() - 1;
  const double engine_work = costs.nic_request + costs.nic_gather * static_cast<double>(extra_entries);
  const std::size_t port = is_message(work.opcode) ? route.from_port : route.to_port;
  flight.ready = engines_.hold(Engine::send, port, of.qp, arrival, engine_work) + flight.fetching;
}

// The two ends look their pages up side by side.
[[gnu::noinline]] double Nics::lookup_time(const Request& request) const {
  const auto pages_of = [&](Address at, ByteCount size) {
    const ByteCount page = world_.page_of(at.buffer);
    return (at.offset % page + size + page - 1) / page;
  };
  const SendRequest& work = request.work;
  ByteCount local = 0;
  for (const Segment& segment : work.local)
    local += work.is_inline() ? 0 : pages_of(segment.at, segment.size);
  const ByteCount remote = work.opcode == Opcode::send ? 0 : pages_of(work.remote, request.size);
  return world_.costs.page_lookup * static_cast<double>(std::max(local, remote));
}

[[gnu::always_inline]] inline bool Nics::is_ready(Lane& lane, Step step, const Handle& of) {
  const double time = std::max(of.flight.ready, lane.free_at);
  if (time <= world_.now()) return true;
  lane.busy = true;
  at(time, step, of);
  return false;
}

// Behind a fence, or beyond the limit on READs, the whole lane waits.
[[gnu::always_inline]] inline bool Nics::is_gated(const Handle& of) {
  const Opcode opcode = of.request->work.opcode;
  if (of.is_pending(Stage::fence)) return true;
  if (is_message(opcode) || is_local(opcode)) return false;
  auto limit = static_cast<double>(world_.device().read_limit(of.queue));
  if (of.queue.spec.max_reads == 0 && world_.costs.outstanding_reads > 0) {
    limit = std::min(limit, world_.costs.outstanding_reads);
  }
  if (of.pair.reads < limit) return false;
  of.pair.window.read_limit = of.pair.reads;
  return true;
}

// The pause counts from when the message would have left at full speed. One that was slowed down by other
// queue pairs has had its pause already.
[[gnu::always_inline]] inline void Nics::transmit(Lane& lane, Step done, const Handle& of, ByteCount size,
                                                  double gap, std::uint64_t following) {
  Flight& flight = of.flight;
  if (flight.route->alternative != nullptr) flight.route = &world_.wiring.least_loaded(*flight.route);
  const Route& route = *flight.route;
  const double bytes = world_.wiring.wire_bytes(size);
  const double sending_time = bytes * route.time_per_byte;
  of.pair.window.sending_time += sending_time;
  if (const double pause = gap + flight.lookups; pause > 0) pace(lane, of.qp, sending_time + pause);
  lane.busy = true;
  // Waiting in the lane and sharing a link are how flows queue, so that time counts against a switch's queue.
  const double queueing = world_.wiring.queue_delay(route.queues);
  flight.queued_until = queueing > 0 ? flight.ready + sending_time + queueing : 0;
  world_.wiring.flows().start(route.path, bytes, alarm_for(done, of), bytes * static_cast<double>(following));
}

[[gnu::noinline]] void Nics::pace(Lane& lane, QpId qp, double time) {
  lane.free_at = world_.now() + time;
  std::optional<ResourceId>& resource = pair_of(qp).pacing;
  if (!resource) {
    resource = world_.busy_times.add_resource(Limiter::queue_pair,
                                              "NIC's pace for queue pair " + world_.qp_name(qp));
  }
  world_.busy_times.charge(*resource, time);
}

void Nics::send_next(QpId qp) {
  QpTiming& pair = pair_of(qp);
  Lane& lane = pair.requests;
  for (; !lane.busy && pair.next_to_send < pair.announced; ++pair.next_to_send) {
    const Handle of = handle({qp, pair.next_to_send});
    if (!of.is_pending(Stage::deliver)) {
      lane.gated = false;
      after(world_.costs.dma_write, Step::complete, of);
      continue;
    }
    Flight& flight = of.flight;
    const bool was_gated = std::exchange(lane.gated, is_gated(of));
    if (lane.gated) return;
    if (was_gated) flight.ready = std::max(flight.ready, world_.now() + flight.fetching);
    if (!is_ready(lane, Step::send_next, of)) return;

    mark(of, RequestPhase::sending);
    if (is_message(of.request->work.opcode)) {
      transmit(lane, Step::sent, of, of.request->size, world_.costs.message_gap,
               pair.announced - pair.next_to_send - 1);
    } else if (is_local(of.request->work.opcode)) {
      after(0, Step::deliver, of);
    } else {
      flight.holds_read = true;
      ++pair.reads;
      const double queueing = world_.wiring.queue_delay(flight.route->return_queues);
      after(flight.route->wire_latency + queueing, Step::deliver, of);
    }
  }
}

void Nics::answer_next(QpId qp) {
  QpTiming& pair = pair_of(qp);
  while (!pair.answers.busy && !pair.unanswered.empty()) {
    const Handle of = handle({qp, pair.unanswered.front()});
    const bool is_open = of.is_pending(Stage::complete);
    if (is_open && !is_ready(pair.answers, Step::answer_next, of)) return;
    pair.unanswered.pop_front();
    const ByteCount size = is_open && !of.request->has_failed() ? of.request->size : 0;
    transmit(pair.answers, Step::answered, of, size, world_.costs.message_gap + world_.costs.read_gap,
             pair.unanswered.size());
  }
}

// From when the last byte has left until the other NIC has it.
double Nics::travel_time(const Flight& flight, ByteCount size) const {
  const double last_packet = std::min(static_cast<double>(size), world_.costs.mtu);
  const double queueing = std::max(0.0, flight.queued_until - world_.now());
  return queueing + flight.route->wire_latency + last_packet * flight.route->buffering + flight.lookups;
}

}  // namespace verbcheck::model::fabric
