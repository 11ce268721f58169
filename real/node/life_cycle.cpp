// Creating, resetting and destroying queues.
#include <fmt/core.h>

#include <algorithm>

#include "real/device/qp_states.hpp"
#include "real/node/node.hpp"
#include "real/unsupported.hpp"
#include "transport/support.hpp"

namespace verbcheck::real {
namespace {

// These errors mean that the device finds fault with what was asked, not that the machine lacks something.
[[noreturn]] void fail_to_create(const std::string& what, const Nic& nic, int error, Site site) {
  if (error != EINVAL && error != EOPNOTSUPP) fail_to("create " + what, error);
  throw Unsupported(site,
                    fmt::format("{} refuses to create {}: {}", nic.port().device, what, error_text(error)));
}

std::uint32_t first_nic_using(const Layout& layout, SrqId srq) {
  for (const SetupStep& step : layout.setup) {
    const auto* create = std::get_if<op::CreateQp>(&step.operation);
    if (create != nullptr && create->spec.srq == srq) return create->spec.nic;
  }
  return 0;
}

}  // namespace

void Node::create_cq(CqId id, const CqSpec& spec, Site site) {
  refuse_if(refusal(spec, profile_));
  require_valid(!cqs_.at(index_of(id)), "the CQ exists already");
  auto queue = std::make_unique<CompletionQueue>(CompletionQueue{.id = id, .depth = spec.depth});
  queue->channel = spec.channel_of ? cq(*spec.channel_of).channel : std::make_shared<Channel>();
  for (std::size_t i = 0; i < nics_.size(); ++i) {
    const Nic& nic = nics_[i];
    if (!spec.channel_of) {
      queue->channel->parts.emplace_back(
          made(ibv_create_comp_channel(nic.context()), "create a completion channel"));
      make_nonblocking(queue->channel->parts.back()->fd);
    }
    // Each queue pair of the node may add one entry, for the backend's own last request.
    const std::uint32_t depth =
        std::max(spec.depth, std::min(spec.depth + qp_count_, nic.traits().limits.max_cq_depth));
    ibv_cq* part =
        ibv_create_cq(nic.context(), static_cast<int>(depth), queue.get(), queue->channel->parts[i].get(), 0);
    // An older EFA has no completion events, and so takes no channel. Only `arm` needs one.
    if (part == nullptr && errno == EOPNOTSUPP)
      part = ibv_create_cq(nic.context(), static_cast<int>(depth), queue.get(), nullptr, 0);
    if (const int error = errno; part == nullptr) {
      fail_to_create(fmt::format("a CQ of depth {}", spec.depth), nic, error, site);
    }
    queue->parts.emplace_back(part);
  }
  cqs_[index_of(id)] = std::move(queue);
}

void Node::destroy_cq(CqId id) {
  CompletionQueue& queue = cq(id);
  for (const auto& pair : qps_) {
    require_valid(
        !pair || pair->state == QpState::absent || (pair->spec.send_cq != id && pair->spec.recv_cq != id),
        "a queue pair still uses the CQ");
  }
  for (Completion unread; poll(id, unread);) {
  }
  std::erase(queue.channel->events, id);
  cqs_[index_of(queue.id)].reset();
}

void Node::create_srq(SrqId id, const SrqSpec& spec, Site site) {
  refuse_if(refusal(spec, profile_));
  require_valid(!srqs_.at(index_of(id)), "the shared receive queue exists already");
  auto queue = std::make_unique<SharedQueue>();
  queue->id = id;
  queue->spec = spec;
  queue->nic = std::min<std::uint32_t>(first_nic_using(layout_, id), nics_.size() - 1);
  queue->receives.reset(spec.depth);
  Nic& nic = nics_[queue->nic];
  const std::uint32_t gather = std::min({layout_.most_gather_entries, profile_.limits.max_gather,
                                         static_cast<std::uint32_t>(nic.port().abilities.max_srq_sge)});
  ibv_srq_init_attr wish{.srq_context = queue.get(),
                         .attr = {.max_wr = std::max(spec.depth, 1U), .max_sge = gather}};
  queue->handle.reset(ibv_create_srq(nic.domain(spec.protection_domain).pd.get(), &wish));
  if (const int error = errno; !queue->handle) {
    fail_to_create(fmt::format("a shared receive queue of depth {}", spec.depth), nic, error, site);
  }
  srqs_[index_of(id)] = std::move(queue);
}

void Node::create_qp(QpId id, const QpSpec& spec, Site site) {
  if (const auto reason = refusal(spec, profile_)) throw Violation(ViolationKind::invalid_request, *reason);
  require_valid(spec.nic < nics_.size(), "this node has no such NIC");
  std::unique_ptr<QueuePair>& kept = qps_.at(index_of(id));
  if (!kept) kept = std::make_unique<QueuePair>();
  QueuePair& pair = *kept;
  require_valid(pair.state == QpState::absent, "the queue pair exists already");
  pair.spec = spec;
  pair.shared = spec.srq ? &srq(*spec.srq) : nullptr;
  if (pair.shared != nullptr && pair.shared->nic != spec.nic) {
    throw Unsupported(site,
                      "on real devices, a shared receive queue serves the queue pairs of one NIC alone");
  }

  Nic& nic = nic_of(pair);
  pair.handle = create_queue_pair(nic, spec, profile_.limits, layout_.most_gather_entries,
                                  {.qp_context = &pair,
                                   .send_cq = cq(spec.send_cq).parts[spec.nic].get(),
                                   .recv_cq = cq(spec.recv_cq).parts[spec.nic].get(),
                                   .srq = pair.shared != nullptr ? pair.shared->handle.get() : nullptr});
  if (const int error = errno; !pair.handle) {
    fail_to_create(fmt::format("a queue pair with service {}, send_depth {}, recv_depth {} and max_inline {}",
                               name_of(spec.service), spec.send_depth, spec.recv_depth, spec.max_inline),
                   nic, error, site);
  }
  make_created(pair.handle.get(), nic);
  qps_by_number_[spec.nic][pair.handle->qp_num] = &pair;
  pair.endpoint = describe(*pair.handle, nic, spec, profile_.limits);
  pair.endpoint.qp = id;
  start_anew(pair);
  enter(pair, QpState::created);
}

void Node::start_anew(QueuePair& pair) {
  pair.sends.reset(pair.spec.send_depth);
  pair.receives.reset(pair.spec.recv_depth);
  pair.receives_needed = pair.receives_taken = 0;
  pair.ending = {};
}

void Node::require_reusable(const QueuePair& pair, Site site) const {
  if (!pair.is_spent) return;
  require_valid(profile_.habits.reuses_queue_pairs,
                "this device cannot use a queue pair again after a reset");
  if (nic_of(pair).port().protocol == Protocol::iwarp)
    throw Unsupported(site,
                      "iWARP cannot use a queue pair again after a reset; destroy it and create it again");
}

void Node::change_qp(QpId id, op::QpChange change) {
  QueuePair& pair = qp(id);
  const bool is_iwarp = nic_of(pair).port().protocol == Protocol::iwarp;
  const auto announce = [&](QpState state) {
    end_handshake(pair);
    ++pair.endpoint.changes;
    enter(pair, state);
    // The peer's queue pair is about to be flushed, and its rank must know that the program wanted it.
    if (is_iwarp) directory_.flush();
    pair.connection.reset();
  };
  if (change == op::QpChange::drain) {
    announce(QpState::drained);
    move_to(pair.handle.get(), IBV_QPS_ERR);
    return;
  }
  // Some devices remove the queue pair's entries from its CQs, and EFA can no longer read them. That would
  // hide a failure.
  for (const CqId queue : {pair.spec.send_cq, pair.spec.recv_cq}) fetch_all(cq(queue));
  fetch_async_events();
  const bool resets = change == op::QpChange::reset;
  announce(resets ? QpState::created : QpState::absent);
  pair.is_spent = resets;
  if (resets && is_iwarp) {
    move_to(pair.handle.get(), IBV_QPS_ERR);
  } else if (resets) {
    move_to(pair.handle.get(), IBV_QPS_RESET);
    make_created(pair.handle.get(), nic_of(pair));
  } else {
    pair.handle.reset();
    pair.destinations.clear();
    pair.srd_peer = {};
  }
  forget_entries(pair);
  start_anew(pair);
  throw_finding();
}

// The queue pair's queues start empty again, so polling an entry that stays must free no slot.
void Node::forget_entries(QueuePair& pair) {
  for (const CqId id : {pair.spec.send_cq, pair.spec.recv_cq}) {
    CompletionQueue& queue = cq(id);
    fetch_all(queue);
    const auto is_dropped = [&](const CompletionQueue::Entry& entry) {
      return entry.completion.qp == pair.endpoint.qp && !profile_.habits.keeps_entries_of_dead_qps;
    };
    for (CompletionQueue::Entry& entry : queue.entries) {
      if (is_dropped(entry) || entry.queue == &pair.sends || entry.queue == &pair.receives) {
        entry.queue->free_slots(std::exchange(entry.slots, 0));
      }
    }
    std::erase_if(queue.entries, is_dropped);
  }
}

void Node::enter(QueuePair& pair, QpState state) {
  as_set_up_ = false;
  pair.state = state;
  pair.endpoint.exists = state != QpState::absent;
  pair.endpoint.ready = state == QpState::ready;
  directory_.publish(pair.endpoint);
}

}  // namespace verbcheck::real
