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

const Route& Nics::route_of(QpId qp, const Request& request) {
  const QueuePair& queue = queue_of(qp);
  const SendRequest& work = request.work;
  const bool is_answer = !is_message(work.opcode);
  const Route*& last = pair_of(qp).last_routes[is_answer ? 1 : 0];

  Endpoint from{world_.host_of(queue.node), queue.spec.nic};
  if (work.local.empty() || work.is_inline()) {
    from.memory.index = world_.wiring.socket_of_nic(from.node, from.nic);
  } else {
    from.memory = world_.memory_of(work.local.front().at.buffer);
  }
  Endpoint to = responder_endpoint(request, from, last);
  if (is_answer) std::swap(from, to);
  if (last == nullptr || last->from != from || last->to != to)
    last = &world_.wiring.route(from, to, std::min(qp, request.responder));
  return *last;
}

[[gnu::flatten]] void Nics::prepare(RequestRef ref, const Request& request, double arrival) {
  const Costs& costs = world_.costs;
  const SendRequest& work = request.work;
  Flight& flight = flight_of(ref);
  const Route& route = route_of(ref.qp, request);
  flight.route = &route;
  flight.lookups = lookup_time(request);
  if (work.flags.has(SendFlag::last_line_last)) flight.lookups += costs.ordered_pause;
  if (request.pending.has(Stage::fetch))
    flight.fetching = world_.jittered(costs.dma_read) + 2 * route.source_latency;
  if (world_.has_cold_buffers()) {
    for (const Segment& segment : work.local) flight.fetching += world_.cold_miss_time(segment.at.buffer);
  }

  const std::size_t extra_entries = work.local.empty() || work.is_inline() ? 0 : work.local.size() - 1;
  const double engine_work = costs.nic_request + costs.nic_gather * static_cast<double>(extra_entries);
  const std::size_t port = is_message(work.opcode) ? route.from_port : route.to_port;
  flight.ready = engines_.hold(Engine::send, port, ref.qp, arrival, engine_work) + flight.fetching;
}

// The two ends look their pages up side by side.
double Nics::lookup_time(const Request& request) const {
  if (world_.costs.page_lookup == 0 || request.size == 0) return 0;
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

bool Nics::is_ready(Lane& lane, Step step, RequestRef ref) {
  const double time = std::max(flight_of(ref).ready, lane.free_at);
  if (time <= world_.now()) return true;
  lane.busy = true;
  at(time, step, ref);
  return false;
}

// Behind a fence, or beyond the limit on READs, the whole lane waits.
bool Nics::is_gated(RequestRef ref, const Request& request) {
  QpTiming& pair = pair_of(ref.qp);
  if (request.pending.has(Stage::fence)) return true;
  if (is_message(request.work.opcode) || is_local(request.work.opcode)) return false;
  const QueuePair& queue = queue_of(ref.qp);
  auto limit = static_cast<double>(world_.device().read_limit(queue));
  if (queue.spec.max_reads == 0 && world_.costs.outstanding_reads > 0) {
    limit = std::min(limit, world_.costs.outstanding_reads);
  }
  if (pair.reads < limit) return false;
  pair.window.read_limit = pair.reads;
  return true;
}

void Nics::send_next(QpId qp) {
  QpTiming& pair = pair_of(qp);
  Lane& lane = pair.requests;
  for (; !lane.busy && pair.next_to_send < pair.announced; ++pair.next_to_send) {
    const RequestRef ref{qp, pair.next_to_send};
    const Request* request = pending(ref, Stage::deliver);
    if (request == nullptr) {
      lane.gated = false;
      after(world_.costs.dma_write, Step::complete, ref);
      continue;
    }
    Flight& flight = flight_of(ref);
    const bool was_gated = std::exchange(lane.gated, is_gated(ref, *request));
    if (lane.gated) return;
    if (was_gated) flight.ready = std::max(flight.ready, world_.now() + flight.fetching);
    if (!is_ready(lane, Step::send_next, ref)) return;

    mark(ref, RequestPhase::sending);
    if (is_message(request->work.opcode)) {
      transmit(lane, Step::sent, ref, request->size, world_.costs.message_gap,
               pair.announced - pair.next_to_send - 1);
    } else if (is_local(request->work.opcode)) {
      after(0, Step::deliver, ref);
    } else {
      flight.holds_read = true;
      ++pair.reads;
      const double queueing = world_.wiring.queue_delay(flight.route->return_queues);
      after(flight.route->wire_latency + queueing, Step::deliver, ref);
    }
  }
}

void Nics::answer_next(QpId qp) {
  QpTiming& pair = pair_of(qp);
  while (!pair.answers.busy && !pair.unanswered.empty()) {
    const RequestRef ref{qp, pair.unanswered.front()};
    const Request* request = pending(ref, Stage::complete);
    if (request != nullptr && !is_ready(pair.answers, Step::answer_next, ref)) return;
    pair.unanswered.pop_front();
    const ByteCount size = request != nullptr && !request->has_failed() ? request->size : 0;
    transmit(pair.answers, Step::answered, ref, size, world_.costs.message_gap + world_.costs.read_gap,
             pair.unanswered.size());
  }
}

// The pause counts from when the message would have left at full speed. One that was slowed down by other
// queue pairs has had its pause already.
void Nics::transmit(Lane& lane, Step done, RequestRef ref, ByteCount size, double gap,
                    std::uint64_t following) {
  Flight& flight = flight_of(ref);
  if (flight.route->alternative != nullptr) flight.route = &world_.wiring.least_loaded(*flight.route);
  Flows& flows = world_.wiring.flows();
  const double bytes = world_.wiring.wire_bytes(size);
  const double sending_time = bytes * flight.route->time_per_byte;
  pair_of(ref.qp).window.sending_time += sending_time;
  if (const double pause = gap + flight.lookups; pause > 0) {
    const double pace = sending_time + pause;
    lane.free_at = world_.now() + pace;
    std::optional<ResourceId>& resource = pair_of(ref.qp).pacing;
    if (!resource)
      resource = world_.busy_times.add_resource(Limiter::queue_pair,
                                                "NIC's pace for queue pair " + world_.qp_name(ref.qp));
    world_.busy_times.charge(*resource, pace);
  }
  lane.busy = true;
  // Waiting in the lane and sharing a link are how flows queue, so that time counts against a switch's queue.
  const double queueing = world_.wiring.queue_delay(flight.route->queues);
  flight.queued_until = queueing > 0 ? flight.ready + sending_time + queueing : 0;
  flows.start(flight.route->path, bytes, alarm_for(done, ref), bytes * static_cast<double>(following));
}

// From when the last byte has left until the other NIC has it.
double Nics::travel_time(const Flight& flight, ByteCount size) const {
  const double last_packet = std::min(static_cast<double>(size), world_.costs.mtu);
  const double queueing = std::max(0.0, flight.queued_until - world_.now());
  return queueing + flight.route->wire_latency + last_packet * flight.route->buffering + flight.lookups;
}

}  // namespace verbcheck::model::fabric
