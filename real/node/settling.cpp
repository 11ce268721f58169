// Waiting for what is still in flight when the threads have ended. An unsignaled request never says that it
// is complete, and no completion says that a WRITE is visible. So each queue pair gets a last request, its
// tail: on RC a READ, which says both of all before it.
#include <fmt/core.h>

#include "real/node/node.hpp"

namespace verbcheck::real {
namespace {

// Where nothing can tell when requests have landed, they get this long, and 1 ms more for each 10 kB.
constexpr std::chrono::milliseconds least_grace{20};
constexpr Nanoseconds grace_for_a_byte{100};

// Real devices wait up to four times the timeout before each of their seven retries.
constexpr int timeouts_until_failure = 32;

const Posted* find_outstanding(const WorkQueue& queue, auto is_wanted) {
  const Posted* oldest = nullptr;
  for (const Posted& posted : queue.records()) {
    if (!posted.outstanding || posted.is_tail || !is_wanted(posted)) continue;
    if (oldest == nullptr || posted.number < oldest->number) oldest = &posted;
  }
  return oldest;
}

const Posted* oldest_outstanding(const WorkQueue& queue) {
  return find_outstanding(queue, [](const Posted&) { return true; });
}

// The request, if any, that the peer has no receive for and never will have.
const Posted* starved(const QueuePair& pair, const SideChannel& side) {
  if (pair.spec.rnr_retry != retry_for_ever) return nullptr;
  const std::optional<std::uint64_t> taken = side.taken_before_exhaustion(pair.peer.qp);
  if (!taken) return nullptr;
  return find_outstanding(pair.sends, [&](const Posted& posted) { return posted.receive_number > *taken; });
}

Nanoseconds grace_before(const Posted& last) {
  Nanoseconds grace = least_grace;
  for (const Posted& posted : last.queue->records()) {
    if (posted.outstanding && posted.number < last.number)
      grace += static_cast<double>(posted.size) * grace_for_a_byte;
  }
  return grace;
}

bool has_waited(QueuePair& pair, Nanoseconds grace) {
  if (!pair.ending.wait_until) pair.ending.wait_until = from_now(grace);
  return Clock::now() >= *pair.ending.wait_until;
}

}  // namespace

bool Node::settle(SideChannel& side, std::vector<Remark>& warnings) {
  patrol();
  bool settled = true;
  for (const auto& pair : qps_) {
    if (!pair || pair->state != QpState::ready) continue;
    if (pair->receive_queue().outstanding() == 0 && !std::exchange(pair->ending.told_exhaustion, true)) {
      side.announce(msg::Exhausted{pair->endpoint.qp, pair->receives_taken});
    }
    if (!pair->ending.settled) pair->ending.settled = settle(*pair, side, warnings);
    settled = settled && pair->ending.settled;
  }
  return settled;
}

bool Node::settle(QueuePair& pair, SideChannel& side, std::vector<Remark>& warnings) {
  if (pair.sends.posts() == 0) return true;
  const bool reliable = pair.spec.service == Service::rc;
  const bool unheard = reliable && !is_heard(pair);
  const Posted* oldest = oldest_outstanding(pair.sends);
  if (unheard && oldest == nullptr) return true;

  // On EFA every request has a completion, and none says anything of those before it.
  const bool is_efa = nic_of(pair).port().efa.has_value();
  if (!pair.ending.has_tail && !is_efa) post_tail(pair);
  if (pair.sends.outstanding() == 0) return (reliable && !is_efa) || has_waited(pair, least_grace);
  if (!reliable) return false;

  if (unheard) {
    // It has landed or will fail, and the tail's failure shows which, unless the device retries for ever.
    if (pair.spec.retry_count != retry_for_ever) return false;
    if (!has_waited(pair, timeouts_until_failure * pair.spec.ack_timeout)) return false;
    warnings.push_back({oldest->site, "its peer is gone, and the device has not said whether it arrived"});
    return true;
  }
  const Posted* waiting = starved(pair, side);
  if (waiting == nullptr || !has_waited(pair, grace_before(*waiting))) return false;
  warnings.push_back(
      {waiting->site, fmt::format("the {} still waits for a receive when every thread has ended",
                                  name_of(waiting->opcode))});
  return true;
}

bool Node::is_heard(const QueuePair& pair) const {
  const msg::Endpoint* peer = directory_.endpoint(pair.peer.qp);
  return peer != nullptr && peer->ready && peer->number == pair.peer.number &&
         peer->peer_number == pair.endpoint.number;
}

void Node::post_tail(QueuePair& pair) {
  const Domain& domain = nic_of(pair).domain(pair.spec.protection_domain);
  ibv_sge word{domain.scratch.address(), word_size, domain.scratch_region->lkey};
  Posted& tail = pair.sends.blank_draft();
  tail.is_tail = true;
  ibv_send_wr work{.wr_id = wr_id_of(tail), .sg_list = &word, .send_flags = IBV_SEND_SIGNALED};
  if (pair.spec.service == Service::ud) {
    work.opcode = IBV_WR_SEND;
    address_datagram(pair, nullptr, work);
  } else {
    const bool reads = pair.spec.service == Service::rc && pair.peer.incoming_reads > 0;
    work.opcode = reads ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
    work.num_sge = reads ? 1 : 0;
    // It must not be the one READ too many for the peer.
    if (reads && pair.spec.max_reads > pair.peer.incoming_reads) work.send_flags |= IBV_SEND_FENCE;
    work.wr.rdma = {pair.peer.scratch_address, pair.peer.scratch_key};
  }
  ibv_send_wr* refused = nullptr;
  const int error = ibv_post_send(pair.handle.get(), &work, &refused);
  pair.ending.has_tail = error == 0;
  pair.ending.has_tail ? pair.sends.commit(tail) : pair.sends.discard(tail);
  // A full queue has room again later.
  if (error != ENOMEM) require(error, "post a request to wait for the others");
}

std::vector<Remark> Node::in_flight() const {
  std::vector<Remark> remarks;
  for (const auto& pair : qps_) {
    if (!pair || pair->state != QpState::ready || pair->ending.settled) continue;
    if (const Posted* oldest = oldest_outstanding(pair->sends)) {
      remarks.push_back({oldest->site, fmt::format("the {} on {} is still in flight", name_of(oldest->opcode),
                                                   name_of_qp(*pair))});
    }
  }
  return remarks;
}

}  // namespace verbcheck::real
