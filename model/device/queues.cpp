#include "model/device/queues.hpp"

namespace verbcheck::model {
namespace {

void describe_receive(const Receive& receive, Fingerprint& print) {
  print.add(receive.work.id, receive.work.local.size());
  for (const Segment& part : receive.work.local)
    print.add(part.at.buffer, part.at.offset, part.size, part.key);
}

template <class Id>
std::uint64_t word_of(const std::optional<Id>& id, const Fingerprint& print) {
  return id ? print.name(*id) + 1 : 0;
}

std::uint64_t paired(std::uint64_t low, std::uint64_t high) { return low | high << 32; }

}  // namespace

void NicSet::add(std::uint32_t nic) {
  nics_.push_back(nic);
  std::sort(nics_.begin(), nics_.end());
}

void NicSet::remove(std::uint32_t nic) {
  nics_.resize(static_cast<std::size_t>(std::remove(nics_.begin(), nics_.end(), nic) - nics_.begin()));
}

void ReceiveQueue::describe(Fingerprint& print) const {
  print.add(paired(depth, slots_used), posted.size());
  for (const Receive& receive : posted) describe_receive(receive, print);
}

void QueuePair::describe(Fingerprint& print) const {
  print.add(index_of(state) | index_of(spec.service) << 8 | index_of(spec.rnr_retry) << 16 |
                index_of(spec.retry_count) << 24 | index_of(spec.out_of_order) << 32 |
                index_of(owes_last_wqe_event) << 33 | index_of(receive_at_risk.has_value()) << 34 |
                index_of(is_spent) << 35,
            paired(print.name(spec.send_cq), print.name(spec.recv_cq)),
            paired(word_of(spec.srq, print), word_of(peer, print)), paired(spec.send_depth, spec.max_inline),
            paired(spec.max_reads, spec.max_incoming_reads), paired(spec.max_gather, spec.nic),
            paired(spec.protection_domain, print.name(node)), paired(slots_used, slots_unreported));
  receives.describe(print);
  if (receive_at_risk) describe_receive(*receive_at_risk, print);
  for (const Request& request : requests) {
    if (!request.pending.empty()) request.describe(print);
  }
  print.add(0);  // No request begins with this word.
}

void CompletionQueue::describe(Fingerprint& print) const {
  print.add(paired(depth, print.name(channel)), paired(entries.size(), events.size()),
            index_of(arming) << 1 | index_of(exists));
  for (const auto& [entry, slots, srq, deferred] : entries) {
    print.add(entry.id, entry.size, entry.invalidated, paired(print.name(entry.qp), index_of(entry.source)),
              paired(entry.immediate, slots),
              paired(index_of(entry.status) | index_of(entry.opcode) << 8 | index_of(entry.is_receive) << 16 |
                         index_of(entry.has_immediate) << 17,
                     word_of(srq, print)));
  }
  for (const CqId cq : events) print.add(cq);
}

}  // namespace verbcheck::model
