// Faults of links and ports, and which requests they can touch.
#include "model/device/device.hpp"

namespace verbcheck::model {
namespace {

template <class Id>
bool is_covered(const std::vector<Id>& only, Id id) {
  return only.empty() || std::find(only.begin(), only.end(), id) != only.end();
}

}  // namespace

bool Device::share_a_nic(const QueuePair& a, const QueuePair& b) const {
  const auto host_of = [this](NodeId id) { return node(id).host.value_or(id); };
  return a.spec.nic == b.spec.nic && host_of(a.node) == host_of(b.node);
}

bool Device::is_exposed(QpId requester, const Request& request) const {
  if (is_local(request.work.opcode) || !is_covered(faults_->qps, requester)) return false;
  return has_first_release_rules_ || index_of(request.responder) >= qps_.size() ||
         !share_a_nic(qps_[index_of(requester)], qps_[index_of(request.responder)]);
}

bool Device::is_cut_off(QpId requester, const Request& request) const {
  const auto is_down = [&](QpId id) {
    return index_of(id) < qps_.size() &&
           node(qps_[index_of(id)].node).ports_down.has(qps_[index_of(id)].spec.nic);
  };
  return (is_down(requester) || is_down(request.responder)) && is_exposed(requester, request);
}

// What a port that is down does to a request is part of that fault, and takes no more of the budget.
bool Device::may_suffer(Fault fault, QpId requester, const Request& request) const {
  return (may_have(fault) && is_exposed(requester, request)) || is_cut_off(requester, request);
}

void Device::suffer(const Handle& at, EventKind fault) {
  Request& request = at.request;
  const Status status = traits_->habits.no_answer;
  if (fault == EventKind::lose_link)
    object_to(request, status, "the link stayed down until the retries ran out");
  if (!is_cut_off(at.id, request)) --faults_left_;
  if (fault == EventKind::lose_link) return fail(at, status);
  if (fault == EventKind::lose_datagram) return lose(at);
  if (request.work.opcode != Opcode::read) return hold_back(at, Stage::refetch);

  // The responder carries the READ out again for the lines that did not arrive, and checks its key again.
  --at.pair.reads_in_flight;
  request.unread = request.unstored;
  request.targets.clear();
  hold_back(at, Stage::deliver);
  hold_back(at, Stage::sample);
}

bool Device::may_flap(const Event& event) const {
  const auto id = id_at<NodeId>(event.owner);
  // A damaged trace must not make the device keep a vast number of nodes.
  return may_have(Fault::port_flap) && event.owner < nodes_.size() && event.item < unlimited &&
         is_covered(faults_->mortal, id) && !is_dead(id) && !node(id).ports_down.has(event.item);
}

// Only ports that a covered queue pair is on are listed to go down.
void Device::list_port_events(std::vector<Event>& events) const {
  for (std::uint32_t owner = 0; owner < nodes_.size(); ++owner) {
    for (const std::uint32_t nic : nodes_[owner].ports_down)
      events.push_back({EventKind::port_up, owner, nic});
    NicSet listed;
    for (const QpId id : nodes_[owner].qps) {
      const std::uint32_t nic = qps_[index_of(id)].spec.nic;
      const Event down{EventKind::port_down, owner, nic};
      if (listed.has(nic) || !is_covered(faults_->qps, id) || !may_flap(down)) continue;
      listed.add(nic);
      events.push_back(down);
    }
  }
}

void Device::change_port(const Event& event) {
  const auto id = id_at<NodeId>(event.owner);
  const auto nic = static_cast<std::uint32_t>(event.item);
  if (event.kind == EventKind::port_down) {
    --faults_left_;
    ++ports_down_;
    node_to_change(id).ports_down.add(nic);
    raise(id, AsyncEventKind::port_err, nic);
  } else {
    --ports_down_;
    node_to_change(id).ports_down.remove(nic);
    raise(id, AsyncEventKind::port_active, nic);
  }
}

}  // namespace verbcheck::model
