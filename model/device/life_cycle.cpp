// Creating, connecting and taking down regions and queues.
#include "model/device/device.hpp"
#include "transport/support.hpp"

namespace verbcheck::model {
namespace {

void require(bool condition, const char* otherwise) {
  if (!condition) throw Violation(ViolationKind::invalid_request, otherwise);
}

template <class T, class Id>
T& slot_for(std::vector<T>& items, Id id) {
  if (items.size() <= index_of(id)) items.resize(index_of(id) + 1);
  return items[index_of(id)];
}

bool is_at_responder(const Request& request) {
  return request.is_delivered() && request.pending.meets(responder_stages | Stages{Stage::sample});
}

bool targets(const Request& request, Key key) {
  return std::any_of(request.targets.begin(), request.targets.end(),
                     [key](const Target& target) { return target.key == key; });
}

}  // namespace

Key Device::register_region(NodeId node, const RegionSpec& spec, bool make_current, const Memory& memory) {
  refuse_if(refusal(spec));
  const Extent extent = memory.locate(spec.at, spec.size);
  return regions_.add({spec, node, extent.pages, memory.kind(spec.at.buffer)}, make_current);
}

bool Device::is_in_use(Key key) const {
  for (const QpId id : occupied_) {
    for (const Request& request : qps_[index_of(id)].requests) {
      if (is_at_responder(request) && targets(request, key)) return true;
    }
  }
  return std::any_of(gpu_stores_.begin(), gpu_stores_.end(),
                     [key](const GpuStore& store) { return store.key == key; });
}

bool Device::deregister(NodeId node, Key key) {
  const Region* region = regions_.find(key);
  require(region != nullptr && region->live && !region->window && region->node == node,
          "no region of this node has that key");
  require(!regions_.has_window_on(key), "a memory window is still bound to the region");
  if (is_in_use(key)) return false;
  regions_.remove(key);
  forbid_repeats(key);
  return true;
}

// Nothing is placed a second time through a key that has gone.
void Device::forbid_repeats(Key key) {
  for (const QpId id : occupied_) {
    for (Request& request : qps_[index_of(id)].requests) {
      if (targets(request, key)) request.repeatable.clear();
    }
  }
}

void Device::vacate(const QueuePair& pair) {
  const QpId last = occupied_[occupied_.size() - 1];
  occupied_[pair.occupied_index] = last;
  qps_[index_of(last)].occupied_index = pair.occupied_index;
  occupied_.resize(occupied_.size() - 1);
}

void Device::create_cq(NodeId node, CqId id, const CqSpec& spec) {
  refuse_if(refusal(spec, *traits_));
  const CqId channel = spec.channel_of ? cq(*spec.channel_of).channel : id;
  CompletionQueue& queue = slot_for(cqs_, id);
  require(!queue.exists, "the CQ exists already");
  queue = {.exists = true, .node = node, .depth = spec.depth, .channel = channel};
}

void Device::resize_cq(CqId id, std::uint32_t depth) {
  CompletionQueue& queue = cq_to_change(id);
  require(queue.entries.size() <= depth && depth <= traits_->limits.max_cq_depth,
          "the CQ cannot have that depth");
  queue.depth = depth;
}

void Device::destroy_cq(CqId id) {
  CompletionQueue& queue = cq_to_change(id);
  require(queue.users == 0, "a queue pair still uses the CQ");
  InlineList<CqId, 2>& events = cqs_[index_of(queue.channel)].events;
  events.resize(static_cast<std::size_t>(std::remove(events.begin(), events.end(), id) - events.begin()));
  for (const CqEntry& entry : queue.entries) {
    free_slots(entry);
    end_deferred(entry.completion.qp, entry.deferred, nullptr);
  }
  queue.entries.clear();
  queue.exists = false;
}

void Device::create_srq(NodeId node, SrqId id, const SrqSpec& spec) {
  refuse_if(refusal(spec, *traits_));
  SharedReceiveQueue& shared = slot_for(srqs_, id);
  require(!shared.exists, "the shared receive queue exists already");
  shared = {.exists = true, .spec = spec, .node = node, .receives = {.depth = spec.depth}};
}

void Device::destroy_srq(SrqId id) {
  const NodeId owner = srq(id).node;
  for (const QpId user : node(owner).qps) {
    const QueuePair& pair = qps_[index_of(user)];
    require(pair.state == QpState::absent || pair.spec.srq != id,
            "a queue pair still uses the shared receive queue");
  }
  for (CompletionQueue& queue : cqs_) {
    for (CqEntry& entry : queue.entries) entry.slots = entry.srq == id ? 0 : entry.slots;
  }
  srqs_[index_of(id)] = {};
}

void Device::arm_srq(SrqId id, std::uint32_t limit) {
  const_cast<SharedReceiveQueue&>(srq(id)).limit = limit;
}

void Device::create_qp(NodeId node, QpId id, const QpSpec& spec) {
  refuse_if(refusal(spec, *traits_));
  require(cq(spec.send_cq).node == node && cq(spec.recv_cq).node == node &&
              (!spec.srq || srq(*spec.srq).node == node),
          "the queue pair's queues belong to another node");
  QueuePair& pair = slot_for(qps_, id);
  require(pair.state == QpState::absent, "the queue pair exists already");
  pair.state = QpState::created;
  pair.spec = spec;
  if (traits_->habits.ignores_rnr_retry) pair.spec.rnr_retry = 0;
  pair.is_spent = false;
  pair.message_rules = rules_for(Opcode::write, spec, *traits_);
  pair.read_rules = rules_for(Opcode::read, spec, *traits_);
  pair.terms = {};
  pair.receives.depth = spec.recv_depth;
  for (const CqId cq_id : {spec.send_cq, spec.recv_cq}) ++cqs_[index_of(cq_id)].users;
  InlineList<QpId, 4>& known = node_to_change(node).qps;
  const bool is_known =
      pair.has_existed && (pair.node == node || std::find(known.begin(), known.end(), id) != known.end());
  if (!is_known) known.push_back(id);
  pair.node = node;
  pair.has_existed = true;
}

void Device::retune(QpId id, const QpSpec& spec) {
  QpSpec& own = qp_to_change(id).spec;
  own.rnr_retry = traits_->habits.ignores_rnr_retry ? 0 : spec.rnr_retry;
  own.retry_count = spec.retry_count;
  own.ack_timeout = spec.ack_timeout;
  own.rnr_timer = spec.rnr_timer;
  own.max_reads = spec.max_reads;
  own.max_incoming_reads = spec.max_incoming_reads;
}

void Device::move_qp(QpId id, QpState next) {
  QueuePair& pair = qp_to_change(id);
  const bool is_unused =
      pair.state == QpState::reset || (pair.state == QpState::created && pair.receives.empty());
  require(next == QpState::ready     ? pair.is_connected()
          : next == QpState::created ? pair.state <= QpState::created
                                     : next == QpState::reset && is_unused,
          "the queue pair cannot go to that state");
  pair.state = next;
}

void Device::connect(QpId id, QpId peer, QpState next) {
  QueuePair& pair = qp_to_change(id);
  require(pair.state == QpState::created, "the queue pair must be reset before it is connected again");
  require(!pair.is_spent,
          "this device cannot use a queue pair again after a reset; destroy it and create another");
  pair.state = next;
  const bool peer_exists = index_of(peer) < qps_.size() && qps_[index_of(peer)].state != QpState::absent;
  if (!peer_exists || pair.is_connectionless()) return;
  pair.peer = peer;
  InlineList<QpId, 1>& known = qps_[index_of(peer)].connected_from;
  if (std::find(known.begin(), known.end(), id) == known.end()) known.push_back(id);
}

bool Device::is_responding(QpId id) const {
  if (index_of(id) >= qps_.size()) return false;
  for (const QpId requester : occupied_) {
    const QueuePair& pair = qps_[index_of(requester)];
    for (const Request& request : pair.requests) {
      if (request.responder == id && is_at_responder(request)) return true;
      const bool is_on_the_wire = !request.is_delivered() && !request.pending.has(Stage::complete);
      if (is_on_the_wire && requester == id && !node(pair.node).dead) return true;
    }
  }
  return false;
}

bool Device::change_qp(QpId id, op::QpChange change) {
  QueuePair& pair = qp_to_change(id);
  if (change == op::QpChange::drain) {
    enter_error(id);
    return true;
  }
  if (is_responding(id)) return false;

  abandon_requests(id);
  forget_entries(id);
  pair.receives = {.depth = pair.spec.recv_depth};
  pair.peer.reset();
  pair.owes_last_wqe_event = false;
  pair.is_spent = change == op::QpChange::reset && !traits_->habits.reuses_queue_pairs;
  if (change == op::QpChange::destroy) regions_.orphan_windows(id);
  pair.state = change == op::QpChange::reset ? QpState::created : QpState::absent;
  for (const QpId requester : occupied_) {
    for (Request& request : qps_[index_of(requester)].requests) {
      if (request.responder == id) request.repeatable.clear();
    }
  }
  if (change == op::QpChange::reset) return true;

  for (const CqId cq_id : {pair.spec.send_cq, pair.spec.recv_cq}) --cqs_[index_of(cq_id)].users;
  for (const QpId other : pair.connected_from) {
    if (qps_[index_of(other)].peer == id) qps_[index_of(other)].peer.reset();
  }
  pair.connected_from.clear();
  return true;
}

// Entries that stay no longer free slots of the queue pair, whose queues start anew.
void Device::forget_entries(QpId id) {
  QueuePair& pair = qps_[index_of(id)];
  for (const CqId cq_id : {pair.spec.send_cq, pair.spec.recv_cq}) {
    Ring<CqEntry>& entries = cqs_[index_of(cq_id)].entries;
    for (std::size_t left = entries.size(); left > 0; --left) {
      CqEntry entry = entries.front();
      entries.pop_front();
      const bool is_own = entry.completion.qp == id;
      if (is_own && !traits_->habits.keeps_entries_of_dead_qps) {
        free_slots(entry);
        end_deferred(id, entry.deferred, nullptr);
        continue;
      }
      if (is_own && !entry.srq) entry.slots = 0;
      entries.push_back() = entry;
    }
  }
  pair.slots_used = 0;
  pair.slots_unreported = 0;
}

}  // namespace verbcheck::model
