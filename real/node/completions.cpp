// Entries are taken from the device in batches and kept here. The program polls them one at a time.
#include <arpa/inet.h>
#include <fmt/core.h>

#include <cstring>

#include "real/node/node.hpp"

namespace verbcheck::real {
namespace {

constexpr int batch_size = 16;

// The routing header is IPv6's, or on RoCEv2 over IPv4 ends with IPv4's.
bool names_sender(const std::byte* header, const Gid& gid) {
  constexpr std::size_t ipv6_source = 8;
  constexpr std::size_t ipv4_source = 32;
  constexpr std::size_t ipv4_size = 4;
  return std::memcmp(header + ipv6_source, gid.data(), gid.size()) == 0 ||
         std::memcmp(header + ipv4_source, gid.data() + gid.size() - ipv4_size, ipv4_size) == 0;
}

Status status_of(const ibv_wc& entry) {
  return entry.status <= IBV_WC_GENERAL_ERR ? static_cast<Status>(entry.status) : Status::general_err;
}

}  // namespace

bool Node::poll(CqId id, Completion& completion) {
  CompletionQueue& queue = cq(id);
  if (queue.size() == 0) {
    if (fetch(queue) == 0) return false;
    throw_finding();
    if (queue.size() == 0) return false;
  }
  CompletionQueue::Entry& entry = queue.entries[queue.polled++];
  entry.queue->free_slots(std::exchange(entry.slots, 0));
  completion = entry.completion;
  return true;
}

int Node::fetch(CompletionQueue& queue) {
  queue.entries.erase(queue.entries.begin(), queue.entries.begin() + std::exchange(queue.polled, 0));
  int total = 0;
  for (std::size_t nic = 0; nic < queue.parts.size(); ++nic) {
    ibv_wc batch[batch_size];
    const int count = ibv_poll_cq(queue.parts[nic].get(), batch_size, batch);
    if (count == -EINVAL && nics_[nic].port().efa) {
      ++total;  // It has dropped an entry of a destroyed queue pair, and more may follow.
      continue;
    }
    if (count < 0) {
      // An overrun breaks the CQ, and an event says so.
      fetch_async_events();
      if (!finding_) throw EnvironmentError(nics_[nic].port().device + " failed while a CQ was polled");
      return 0;
    }
    for (int i = 0; i < count; ++i) file(queue, batch[i], nic);
    total += count;
  }
  // The program has polled none of these, so they were all in the CQ at once.
  if (queue.size() > queue.depth) notice_overrun(queue);
  return total;
}

void Node::fetch_all(CompletionQueue& queue) {
  while (fetch(queue) > 0) {
  }
}

void Node::patrol() {
  for (const auto& queue : cqs_) {
    if (queue) fetch_all(*queue);
  }
  fetch_async_events();
  advance_handshakes();
}

void Node::file(CompletionQueue& queue, const ibv_wc& entry, std::size_t nic) {
  Posted& posted = posted_as(entry.wr_id);
  queue.may_have_fired |= !queue.wants_solicited || posted.is_receive || entry.status != IBV_WC_SUCCESS;
  const auto numbered = qps_by_number_[nic].find(entry.qp_num);
  if (!posted.outstanding || numbered == qps_by_number_[nic].end()) return;
  QueuePair& pair = *numbered->second;
  Completion completion{.id = posted.id, .qp = pair.endpoint.qp, .status = status_of(entry)};
  // The program must not see the backend's last request, or the flushes that its failure causes.
  // iWARP also flushes the receives of a queue pair whose peer has left. In the model they stay posted.
  const bool is_flushed = completion.status == Status::wr_flush_err;
  const bool is_iwarp = nics_[nic].port().protocol == Protocol::iwarp;
  const bool is_own = posted.is_tail || (is_flushed && pair.ending.has_tail && !is_iwarp) ||
                      (is_flushed && is_iwarp && posted.is_receive && peer_has_left(pair));

  if (completion.status != Status::success) {
    // On iWARP a message completes once it has left, so only the last READ can show that it was refused.
    const bool hides_failure = posted.is_tail && is_iwarp && !peer_has_left(pair);
    if (!is_own || hides_failure) notice_failure(pair, posted, completion.status);
    if (pair.state == QpState::ready && !profile_.habits.survives_remote_errors) enter(pair, QpState::failed);
    as_set_up_ = false;
  } else if (posted.is_receive) {
    ++pair.receives_taken;
    completion.is_receive = true;
    completion.size = entry.byte_len;
    completion.opcode = entry.opcode == IBV_WC_RECV_RDMA_WITH_IMM ? Opcode::write : Opcode::send;
    completion.has_immediate = (entry.wc_flags & IBV_WC_WITH_IMM) != 0;
    if (completion.has_immediate) completion.immediate = ntohl(entry.imm_data);
    if (pair.spec.service == Service::ud) completion.source = source_of(entry, posted, pair);
  } else {
    completion.opcode = posted.opcode;
    if (!is_message(posted.opcode)) completion.size = posted.size;
  }
  const std::uint32_t slots = posted.queue->retire(posted);
  if (!is_own) queue.entries.push_back({completion, posted.queue, slots, posted.site});
}

QpId Node::source_of(const ibv_wc& entry, const Posted& posted, const QueuePair& pair) const {
  const Port& port = nic_of(pair).port();
  const auto is_at = [&](const msg::Endpoint& sender) {
    if (port.efa) {
      const auto known = pair.destinations.find({sender.lid, sender.gid});
      return known != pair.destinations.end() && address_number(known->second.get()) == entry.slid;
    }
    if (!port.is_ethernet()) return sender.lid == entry.slid;
    return posted.header && names_sender(memory_.locate(*posted.header, datagram_header_size), sender.gid);
  };
  return directory_.datagram_source(entry.src_qp, std::cref(is_at));
}

void Node::notice_failure(QueuePair& pair, const Posted& posted, Status status) {
  const bool flushed = status == Status::wr_flush_err;
  if (layout_.allowed.has(ViolationKind::completion_error)) return;
  if (flushed && pair.state != QpState::ready && pair.state != QpState::failed) return;
  notice(
      {ViolationKind::completion_error,
       fmt::format("a {} on {} of {} failed with {}", posted.is_receive ? "receive" : name_of(posted.opcode),
                   name_of_qp(pair), layout_.nodes[index_of(id_)].name, name_of(status)),
       posted.site,
       flushed             ? Finding::flushed
       : posted.is_receive ? Finding::of_receive
                           : Finding::of_device});
}

// Whether the program has drained, reset or destroyed the other end, while this end was connected.
bool Node::peer_has_left(const QueuePair& pair) const {
  if (pair.state != QpState::ready && pair.state != QpState::failed) return false;
  const msg::Endpoint* peer = directory_.endpoint(pair.peer.qp);
  return peer == nullptr || peer->number != pair.peer.number || peer->changes != pair.peer.changes;
}

void Node::notice_overrun(const CompletionQueue& queue) {
  notice({ViolationKind::cq_overrun,
          fmt::format("{} of {} got more entries than its depth of {}", layout_.cqs[index_of(queue.id)].name,
                      layout_.nodes[index_of(id_)].name, queue.depth),
          queue.size() > queue.depth ? queue.entries[queue.polled + queue.depth].site : Site::none,
          Finding::of_thread});
}

void Node::notice(Finding finding) {
  if (!finding_ || finding.weight > finding_->weight) finding_ = std::move(finding);
}

void Node::throw_finding() const {
  if (finding_) throw Violation(finding_->kind, finding_->message, finding_->site);
}

}  // namespace verbcheck::real
