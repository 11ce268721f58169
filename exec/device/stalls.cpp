// Queues and requests that get nowhere.
#include <fmt/core.h>

#include "exec/device/transitions.hpp"
#include "exec/device/verbs_device.hpp"

namespace verbcheck::exec {
namespace {

// Another thread may be about to poll, so a program gets this long to do it.
constexpr std::chrono::seconds time_to_poll{5};
// A post that is refused again and again takes this share of its wait so far, so that a long wait takes few.
constexpr double backoff_share = 1.0 / 64;
constexpr std::size_t most_of_a_kind = 4;

std::string receives_text(std::size_t count) {
  return count == 1 ? "a receive waits" : fmt::format("{} receives wait", count);
}

}  // namespace

// A post has found the send queue full.
void VerbsDevice::check_drains(Caller caller, Qp& qp) {
  const model::QueuePair& pair = device_.qp(id_of<QpId>(qp.handle));
  const Cq& cq = *cqs_.in_slot(pair.spec.send_cq);
  const bool awaits_poll = !pair.all_pending().has(model::Stage::complete) && cq.added > cq.polled;
  const Stall stall{world_.now(), cq.polled, qp.sends, awaits_poll};
  if (!qp.full || !qp.full->is_like(stall)) qp.full = stall;
  const Nanoseconds waited{world_.now() - qp.full->since};
  turn_time_ += backoff_share * waited.count();
  if (allowed_.has(ViolationKind::send_queue_full)) return;

  const auto caught = [&](std::string_view cause) {
    return Caught{ViolationKind::send_queue_full,
                  fmt::format("the send queue of depth {} is full, and {}", pair.spec.send_depth, cause),
                  {{"posted", caller}}};
  };
  // Unsignaled requests that are still on their way count once they are through.
  std::uint32_t unsignaled = pair.slots_unreported;
  for (const model::Request& request : pair.requests) {
    const bool is_silent = !request.work.flags.has(SendFlag::signaled) && !request.has_failed();
    if (request.pending.has(model::Stage::complete) && is_silent) ++unsignaled;
  }
  const bool may_be_covered = unsignaled < pair.slots_used || traits_.habits.frees_slots_unpolled;
  if (pair.slots_used > 0 && !may_be_covered)
    throw caught("can never drain: none of its requests is signaled");
  if (awaits_poll && waited > time_to_poll) {
    throw caught(
        fmt::format("posts have been retried for {} s without a poll of its CQ", time_to_poll.count()));
  }
}

std::vector<VerbsDevice::Waiting> VerbsDevice::what_waits() const {
  std::vector<Waiting> forsaken;
  std::vector<Waiting> stuck;
  std::vector<Waiting> unpolled;
  std::vector<Waiting> receives;
  for (const Cq* cq : cqs_.select([](const Cq& any) { return any.added > any.polled; })) {
    const bool is_armed = device_.cq(id_of<CqId>(cq->handle)).arming != model::Arming::none;
    unpolled.push_back({fmt::format("a CQ holds entries that were not polled: {}{}", cq->added - cq->polled,
                                    is_armed ? "; it is armed, but only a later entry raises an event" : ""),
                        {{"created", {cq->context, cq->created_at}}}});
  }
  for (const Qp* qp : qps_.select([](const Qp&) { return true; })) {
    if (std::optional<Waiting> request = stuck_request(id_of<QpId>(qp->handle)))
      stuck.push_back(std::move(*request));
    const model::ReceiveQueue& queue = device_.receives_of(device_.qp(id_of<QpId>(qp->handle)));
    if (queue.empty()) continue;
    Waiting waiting{fmt::format("{} on queue pair {:#x}", receives_text(queue.posted.size()),
                                number_of(qp->handle, link_)),
                    {{"posted", {qp->context, queue.oldest().site}}}};
    const std::optional<Peer>& peer = send_queues_[slot_of(qp->handle)].peer;
    const std::string fate = peer ? what_became_of(*peer) : "";
    if (!fate.empty()) {
      waiting.message += ", whose peer is gone: " + fate;
      waiting.clues.push_back({"the peer's queue pair was created", {peer->context, peer->created_at}});
    } else if (state_of(*qp) == IBV_QPS_INIT) {
      waiting.message += ", which is still in state INIT";
    }
    (fate.empty() ? receives : forsaken).push_back(std::move(waiting));
  }

  std::vector<Waiting> all;
  for (std::vector<Waiting>* kind : {&forsaken, &stuck, &unpolled, &receives}) {
    if (kind->size() > most_of_a_kind) {
      (*kind)[most_of_a_kind - 1].message +=
          fmt::format(" (and {} more like it)", kind->size() - most_of_a_kind);
      kind->resize(most_of_a_kind);
    }
    all.insert(all.end(), kind->begin(), kind->end());
  }
  return all;
}

std::optional<VerbsDevice::Waiting> VerbsDevice::stuck_request(QpId id) const {
  const model::QueuePair& pair = device_.qp(id);
  for (std::uint64_t number = pair.requests.first_number(); number < pair.requests.next_number(); ++number) {
    const model::Request& request = pair.requests[number];
    const model::Event delivery{model::EventKind::deliver, static_cast<std::uint32_t>(id), number};
    if (!request.is_due(model::Stage::deliver) || device_.allows(delivery)) continue;
    const bool has_peer = device_.reaches_responder(request, id);
    if (has_peer && !request.work.takes_receive()) continue;
    const Post& post = send_queues_[index_of(id)].posts[number];
    return Waiting{
        fmt::format(
            "a {} waits for {}", name_of(request.work.opcode),
            has_peer ? "a receive" : "a peer that does not answer: " + why_undeliverable(id, post, request)),
        {{"posted", {pair.node, request.site}}}};
  }
  return std::nullopt;
}

}  // namespace verbcheck::exec
