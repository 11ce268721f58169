// Connecting queue pairs. Directly, each end does so by itself. Through librdmacm it takes both ends, but the
// step `connect` does not wait for the other: two nodes may connect their queue pairs in different orders.
#include <fmt/core.h>

#include "real/device/qp_states.hpp"
#include "real/node/node.hpp"
#include "real/unsupported.hpp"

namespace verbcheck::real {
namespace {

using std::chrono::seconds;
using CmState = CmConnection::State;

// A listener's backlog is finite, and InfiniBand's subnet administrator drops queries in a flood.
constexpr std::size_t most_calls_at_once = 32;
constexpr seconds handshake_limit{20};
// A call also fails if the peer has just reset its queue pair. The directory says so within this time.
constexpr seconds time_for_directory{1};
// Longer than a device retries by default when its peer is not ready.
constexpr seconds wait_for_peers_connect{1};

}  // namespace

void Node::connect(QpId id, QpId peer, Site site) {
  QueuePair& pair = qp(id);
  require_valid(pair.state == QpState::created, "the queue pair must be reset before it is connected again");
  require_reusable(pair, site);
  // A peer that does not exist is like one that never answers.
  msg::Endpoint nobody = pair.endpoint;
  nobody.number = invalid_qp_number;
  const msg::Endpoint* known = pair.spec.service == Service::ud ? nullptr : directory_.endpoint(peer);
  pair.peer = known != nullptr ? *known : nobody;
  pair.endpoint.peer_number = pair.peer.number;
  Nic& nic = nic_of(pair);
  if (nic.port().uses_cm && pair.spec.service == Service::rc) {
    ConnectionManager& manager = nic.connection_manager();
    pair.connection = std::make_unique<CmConnection>(
        manager, pair.handle.get(), connection_attributes(nic, pair.spec, pair.endpoint, pair.peer));
    pair.endpoint.cm_listener = manager.listener();
    pair.endpoint.cm_ticket = pair.connection->ticket();
    handshakes_[id] = {};
    is_connecting_ = true;
  } else {
    if (nic.port().efa) introduce_peers(pair);
    make_ready(pair.handle.get(), nic, pair.spec, pair.endpoint, pair.peer);
  }
  enter(pair, QpState::ready);
}

// EFA serves READs and WRITEs only for senders that it has an address handle for, and names a datagram's
// sender by that handle.
void Node::introduce_peers(QueuePair& pair) {
  if (pair.spec.service == Service::rc) {
    pair.srd_peer = {address_handle(pair, pair.peer), pair.peer.number,
                     connection_qkey(pair.endpoint.qp, pair.peer.qp)};
    return;
  }
  for (std::size_t id = 0; id < layout_.qps.size(); ++id) {
    const msg::Endpoint* other = directory_.endpoint(id_at<QpId>(id));
    if (other != nullptr && other->service == Service::ud) address_handle(pair, *other);
  }
}

void Node::end_handshake(QueuePair& pair) {
  handshakes_.erase(pair.endpoint.qp);
  is_connecting_ = !handshakes_.empty();
  pair.endpoint.cm_ticket = 0;
  pair.endpoint.cm_listener.clear();
}

const msg::Endpoint* Node::connecting_peer(const QueuePair& pair) const {
  const msg::Endpoint* peer = directory_.endpoint(pair.peer.qp);
  const bool matches = peer != nullptr && peer->cm_ticket != 0 && peer->number == pair.peer.number &&
                       peer->peer_number == pair.endpoint.number;
  return matches ? peer : nullptr;
}

bool Node::advance_handshakes() {
  for (Nic& nic : nics_) nic.poll_connections();
  bool under_way = false;
  std::size_t calls = 0;
  for (auto next = handshakes_.begin(); next != handshakes_.end();) {
    QueuePair& pair = qp((next++)->first);
    const bool advances = advance_handshake(pair, calls < most_calls_at_once);
    under_way = under_way || advances;
    if (pair.connection->state() == CmState::calling) ++calls;
  }
  return under_way;
}

// Returns whether the handshake goes on without another step of either node. The end with the lower id calls.
bool Node::advance_handshake(QueuePair& pair, bool may_call) {
  CmConnection& connection = *pair.connection;
  const msg::Endpoint* peer = connecting_peer(pair);
  const bool is_caller = pair.endpoint.qp < pair.peer.qp;
  const bool has_failed = connection.state() == CmState::failed;
  if (connection.state() == CmState::established || (has_failed && !is_caller && peer == nullptr)) {
    end_handshake(pair);
    if (const msg::Endpoint* now = directory_.endpoint(pair.peer.qp); now != nullptr && now->ready)
      pair.peer.changes = now->changes;
    directory_.publish(pair.endpoint);
    return false;
  }
  if (connection.state() == CmState::idle || has_failed) {
    if (peer == nullptr) return false;
    if (is_caller && peer->cm_ticket != connection.called_ticket()) {
      if (may_call) connection.call(*peer);
      return true;
    }
    if (!has_failed) return true;
  }
  if (Clock::now() - connection.last_change() < (has_failed ? time_for_directory : handshake_limit))
    return true;
  throw EnvironmentError(fmt::format(
      "{} on {} cannot reach {} through librdmacm: {}. Check that `rping` works between their addresses, or "
      "choose another --device",
      layout_.nodes[index_of(id_)].name, nic_of(pair).port().device,
      layout_.nodes[index_of(layout_.qps[index_of(pair.peer.qp)].node)].name,
      has_failed ? connection.failure() : "there was no answer"));
}

[[gnu::noinline]] bool Node::awaits_handshake(QpId id, Site site) {
  advance_handshakes();
  const auto handshake = handshakes_.find(id);
  if (handshake == handshakes_.end()) return false;
  const QueuePair& pair = qp(id);
  std::optional<Instant>& give_up = handshake->second;
  const CmState state = pair.connection->state();
  if (!give_up || state == CmState::calling || state == CmState::accepted || connecting_peer(pair) != nullptr)
    give_up = from_now(wait_for_peers_connect);
  if (Clock::now() < *give_up) return true;
  throw Unsupported(site, fmt::format("through librdmacm, nothing can be posted on {} until its other end "
                                      "connects too",
                                      name_of_qp(pair)));
}

}  // namespace verbcheck::real
