#include "real/device/connection_manager.hpp"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <cstring>

#include "real/error_text.hpp"

namespace verbcheck::real {
namespace {

constexpr int resolve_timeout_ms = 5000;
constexpr int listen_backlog = 1024;

// Either family. The port is at the same place in both.
union IpAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

IpAddress ip_address(const void* bytes, std::size_t size) {
  IpAddress address{};
  std::memcpy(&address, bytes, std::min(size, sizeof address));
  return address;
}

IpAddress ip_address(const sockaddr& any) {
  return ip_address(&any, any.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
}

// On RoCE, a GID is an address of the port's interface.
bool is_gid_of(const IpAddress& address, const Port& port) {
  if (port.protocol != Protocol::roce) return false;
  if (address.any.sa_family == AF_INET6) return std::memcmp(&address.v6.sin6_addr, port.gid.raw, 16) == 0;
  return is_ipv4(port.gid) && std::memcmp(&address.v4.sin_addr, port.gid.raw + 12, 4) == 0;
}

// The address of the port's GID comes first, then IPv4 before IPv6. A link-local address is left out, since a
// peer cannot use it without naming an interface of its own.
std::vector<IpAddress> own_addresses(const Port& port) {
  ifaddrs* first = nullptr;
  require(getifaddrs(&first), "list this machine's IP addresses");
  const Handle<ifaddrs, freeifaddrs> list(first);
  std::vector<IpAddress> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* any = entry->ifa_addr;
    if (any == nullptr || (entry->ifa_flags & IFF_UP) == 0) continue;
    if (any->sa_family != AF_INET && any->sa_family != AF_INET6) continue;
    const IpAddress address = ip_address(*any);
    if (any->sa_family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&address.v6.sin6_addr))
      addresses.push_back(address);
  }
  std::ranges::stable_sort(addresses, {}, [&](const IpAddress& address) {
    return std::pair(!is_gid_of(address, port), address.any.sa_family != AF_INET);
  });
  return addresses;
}

// On InfiniBand each partition has an interface of its own.
bool is_bound_to(const rdma_cm_id& id, const Port& port) {
  if (id.verbs == nullptr || port.device != ibv_get_device_name(id.verbs->device) ||
      id.port_num != port.number) {
    return false;
  }
  return port.protocol != Protocol::infiniband ||
         partition_of(be16toh(id.route.addr.addr.ibaddr.pkey)) == partition_of(port.pkey);
}

// The ranks compare the port's GID, and the result records it. A bound id does not tell which version of RoCE
// the kernel will choose, so only the path can show that librdmacm uses the same GID.
void require_gid_of(const Port& port, ibv_context* context, std::uint8_t index) {
  if (index == port.gid_index) return;
  ibv_gid_entry used{};
  require(ibv_query_gid_ex(context, port.number, index, &used, 0), "query a GID of " + port.device);
  if (std::ranges::equal(used.gid.raw, port.gid.raw) && roce_version(used) == port.gid_type) return;
  throw EnvironmentError(fmt::format(
      "librdmacm uses GID index {0} of {1} ({2}, {3}), not {4} ({5}, {6}). Give --gid-index {0}, or use "
      "--connect direct",
      index, port.device, roce_version(used), gid_text(used.gid.raw), port.gid_index, port.gid_type,
      gid_text(port.gid.raw)));
}

}  // namespace

ConnectionManager::ConnectionManager(Port port)
    : port_(std::move(port)),
      channel_(made(rdma_create_event_channel(), "open librdmacm (it needs the kernel module rdma_ucm)")) {
  make_nonblocking(channel_->fd);
  for (IpAddress address : own_addresses(port_)) {
    CmIdHandle id = create_id(nullptr);
    if (rdma_bind_addr(id.get(), &address.any) != 0 || !is_bound_to(*id, port_)) continue;
    set_traffic_class(id.get());
    require(rdma_listen(id.get(), listen_backlog), "listen through librdmacm on " + port_.device);
    listener_ = std::move(id);
    return;
  }
  throw EnvironmentError(
      fmt::format("librdmacm finds no IP address on port {} of {}. Give its {}interface one, or choose "
                  "another --device{}",
                  port_.number, port_.device, port_.protocol == Protocol::infiniband ? "IPoIB " : "network ",
                  port_.protocol == Protocol::iwarp ? "" : ", or use --connect direct"));
}

CmIdHandle ConnectionManager::create_id(void* context) const {
  rdma_cm_id* id = nullptr;
  require(rdma_create_id(channel_.get(), &id, context, RDMA_PS_TCP), "create an id of librdmacm");
  return CmIdHandle(id);
}

void ConnectionManager::set_traffic_class(rdma_cm_id* id) const {
  if (std::optional<std::uint8_t> tos = port_.traffic_class)
    require(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &*tos, 1), "set the traffic class");
}

std::vector<std::uint8_t> ConnectionManager::listener() const {
  const IpAddress address = ip_address(*rdma_get_local_addr(listener_.get()));
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(&address);
  return {bytes, bytes + sizeof address};
}

void ConnectionManager::poll() {
  for (rdma_cm_event* taken = nullptr; rdma_get_cm_event(channel_.get(), &taken) == 0;) {
    const rdma_cm_event event = *taken;
    const bool is_call = event.event == RDMA_CM_EVENT_CONNECT_REQUEST;
    std::uint64_t ticket = 0;
    if (is_call && event.param.conn.private_data_len >= sizeof ticket)
      std::memcpy(&ticket, event.param.conn.private_data, sizeof ticket);
    // An id cannot be destroyed while it has an event that is not acknowledged.
    rdma_ack_cm_event(taken);
    if (!is_call) {
      if (auto* connection = static_cast<CmConnection*>(event.id->context))
        connection->handle(event.event, event.status);
      continue;
    }
    CmIdHandle id(event.id);
    const auto called = by_ticket_.find(be64toh(ticket));
    if (called != by_ticket_.end() && called->second->state() == CmConnection::State::idle) {
      called->second->accept(std::move(id));
    } else {
      rdma_reject(id.get(), nullptr, 0);
    }
  }
}

CmConnection::CmConnection(ConnectionManager& manager, ibv_qp* qp, const ibv_qp_attr& wanted)
    : manager_(manager), qp_(qp), wanted_(wanted), ticket_(manager.tickets_() | 1) {
  manager_.by_ticket_[ticket_] = this;
}

CmConnection::~CmConnection() { manager_.by_ticket_.erase(ticket_); }

void CmConnection::call(const msg::Endpoint& peer) {
  called_ticket_ = peer.cm_ticket;
  id_ = manager_.create_id(this);
  manager_.set_traffic_class(id_.get());
  IpAddress from = ip_address(*rdma_get_local_addr(manager_.listener_.get()));
  from.v6.sin6_port = 0;
  IpAddress to = ip_address(peer.cm_listener.data(), peer.cm_listener.size());
  enter(State::calling);
  if (rdma_resolve_addr(id_.get(), &from.any, &to.any, resolve_timeout_ms) != 0)
    handle(RDMA_CM_EVENT_ADDR_ERROR, -errno);
}

void CmConnection::accept(CmIdHandle id) {
  id_ = std::move(id);
  id_->context = this;
  make_ready();
  rdma_conn_param reply = parameters();
  enter(State::accepted);
  if (rdma_accept(id_.get(), &reply) != 0) handle(RDMA_CM_EVENT_CONNECT_ERROR, -errno);
}

void CmConnection::handle(rdma_cm_event_type event, int status) {
  // Once it stands, the queue pair's completions tell of its end.
  if (state_ == State::established || state_ == State::failed) return;
  int result = 0;
  if (event == RDMA_CM_EVENT_ADDR_RESOLVED) {
    result = rdma_resolve_route(id_.get(), resolve_timeout_ms);
  } else if (event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
    const std::uint64_t ticket = htobe64(called_ticket_);
    rdma_conn_param request = parameters();
    request.private_data = &ticket;
    request.private_data_len = sizeof ticket;
    result = rdma_connect(id_.get(), &request);
  } else if (event == RDMA_CM_EVENT_CONNECT_RESPONSE) {
    // iWARP has no such event: its driver makes the caller's queue pair ready.
    make_ready();
    rdma_establish(id_.get());  // It fails only if the peer has hung up since.
    enter(State::established);
  } else if (event == RDMA_CM_EVENT_ESTABLISHED ||
             (event == RDMA_CM_EVENT_DISCONNECTED && state_ == State::accepted)) {
    enter(State::established);
  } else {
    failure_ = fmt::format("{} ({})", rdma_event_str(event),
                           status < 0 ? error_text(-status) : "status " + std::to_string(status));
    enter(State::failed);
  }
  if (result == 0) return;
  failure_ = fmt::format("{}, after {}", error_text(errno), rdma_event_str(event));
  enter(State::failed);
}

rdma_conn_param CmConnection::parameters() const {
  return {.responder_resources = wanted_.max_dest_rd_atomic,
          .initiator_depth = wanted_.max_rd_atomic,
          .retry_count = wanted_.retry_cnt,
          .rnr_retry_count = wanted_.rnr_retry,
          .srq = qp_->srq != nullptr,
          .qp_num = qp_->qp_num};
}

// librdmacm would give both ends the caller's retry count, and each end the other's RNR retry count. A
// scenario sets them for each end.
void CmConnection::make_ready() {
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    ibv_qp_attr attributes{.qp_state = state};
    int mask = 0;
    require(rdma_init_qp_attr(id_.get(), &attributes, &mask), "get the path from librdmacm");
    if (state == IBV_QPS_RTR && manager_.port_.protocol == Protocol::roce)
      require_gid_of(manager_.port_, qp_->context, attributes.ah_attr.grh.sgid_index);
    attributes.path_mtu = std::min(attributes.path_mtu, wanted_.path_mtu);
    attributes.ah_attr.sl = manager_.port_.service_level.value_or(attributes.ah_attr.sl);
    attributes.max_rd_atomic = wanted_.max_rd_atomic;
    attributes.max_dest_rd_atomic = wanted_.max_dest_rd_atomic;
    attributes.min_rnr_timer = wanted_.min_rnr_timer;
    attributes.timeout = wanted_.timeout;
    attributes.retry_cnt = wanted_.retry_cnt;
    attributes.rnr_retry = wanted_.rnr_retry;
    require(ibv_modify_qp(qp_, &attributes, mask), "connect a queue pair of " + manager_.port_.device);
  }
}

void CmConnection::enter(State state) {
  state_ = state;
  last_change_ = Clock::now();
}

}  // namespace verbcheck::real
