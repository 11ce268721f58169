// Binding and resolving. Every IP address of this machine belongs to one port of every node.
#include <sys/socket.h>

#include "exec/wire/port.hpp"
#include "objects.hpp"

namespace verbcheck::exec::cm {
namespace {

bool is_local(const Endpoint& endpoint) {
  const Endpoint host = endpoint.with_port(0);
  const Descriptor probe(socket(host.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return host.is_wildcard() || ::bind(probe.get(), &host.any, host.size()) == 0;
}

Endpoint wildcard_of(sa_family_t family) { return {.v6 = {.sin6_family = family}}; }

Endpoint or_loopback(Endpoint endpoint) {
  if (!endpoint.is_wildcard()) return endpoint;
  if (endpoint.is_v4()) {
    endpoint.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  } else {
    endpoint.v6.sin6_addr = in6addr_loopback;
  }
  return endpoint;
}

ibv_gid gid_of(const Port& port) { return port.gid(port.cm_gid_index()); }

// An address leads to a listener on any node, so which one is known only when that has answered.
const Port& peer_port(const Identifier& id) {
  return id.peer_terms ? id.peer_terms->port : Process::current().port();
}

// No IP address leads to an EFA device.
void require_connection_manager() {
  if (Process::current().port().is_efa()) fail(ENODEV);
}

void bind_to(Identifier& id, Endpoint own) {
  if (!is_local(own)) fail(EADDRNOTAVAIL);
  if (!own.is_wildcard()) require_connection_manager();
  own = own.with_port(ask(Bind{id.id, own, id.shares_port}).value);
  id.is_bound = true;
  id.route.addr.src_sin6 = own.v6;
  if (!own.is_wildcard()) attach_device(id, own);
}

}  // namespace

Endpoint endpoint_of(const sockaddr* address) {
  if (address == nullptr) fail(EINVAL);
  if (address->sa_family != AF_INET && address->sa_family != AF_INET6) fail(EAFNOSUPPORT);
  Endpoint endpoint = wildcard_of(address->sa_family);
  std::memcpy(&endpoint.v6, address, endpoint.size());
  return endpoint;
}

void attach_device(Identifier& id, const Endpoint& own) {
  id.verbs = Process::current().device();
  if (id.pd == nullptr) id.pd = Process::current().default_domain();
  id.port_num = port_number;
  id.route.addr.src_sin6 = own.v6;
  id.route.addr.addr.ibaddr = {.sgid = gid_of(Process::current().port()), .pkey = htobe16(default_pkey)};
}

void set_peer(Identifier& id, const Endpoint& peer) {
  id.route.addr.dst_sin6 = peer.v6;
  id.route.addr.addr.ibaddr.dgid = gid_of(peer_port(id));
}

void set_path(Identifier& id) {
  const Port& own = Process::current().port();
  id.route.addr.addr.ibaddr.dgid = gid_of(peer_port(id));
  id.path = {.dgid = gid_of(peer_port(id)),
             .sgid = gid_of(own),
             .dlid = htobe16(peer_port(id).lid()),
             .slid = htobe16(own.lid()),
             .traffic_class = id.path.traffic_class,
             .reversible = 1,
             .numb_path = 1,
             .pkey = htobe16(default_pkey),
             .mtu = static_cast<std::uint8_t>(Process::current().mtu()),
             .rate = IBV_RATE_100_GBPS};
  id.route.path_rec = &id.path;
  id.route.num_paths = 1;
}

}  // namespace verbcheck::exec::cm

using namespace verbcheck::exec;
using namespace verbcheck::exec::cm;

int rdma_bind_addr(rdma_cm_id* id, sockaddr* addr) {
  enter("rdma_bind_addr", id);
  return minus_one_on_error([&] { bind_to(self(id), endpoint_of(addr)); });
}

int rdma_listen(rdma_cm_id* id, int) {
  enter("rdma_listen", id);
  return minus_one_on_error([&] {
    if (!self(id).is_bound) bind_to(self(id), wildcard_of(AF_INET));
    ask(Listen{self(id).id});
  });
}

int rdma_resolve_addr(rdma_cm_id* id, sockaddr* src_addr, sockaddr* dst_addr, int) {
  enter("rdma_resolve_addr", id);
  return minus_one_on_error([&] {
    require_connection_manager();
    const Endpoint peer = or_loopback(endpoint_of(dst_addr));
    const bool has_source = src_addr != nullptr && src_addr->sa_family != AF_UNSPEC;
    if (!self(id).is_bound)
      bind_to(self(id), has_source ? endpoint_of(src_addr) : wildcard_of(peer.any.sa_family));
    Endpoint own = endpoint_of(rdma_get_local_addr(id));
    if (own.is_v4() != peer.is_v4()) fail(EINVAL);
    if (own.is_wildcard()) own = peer.with_port(own.port());
    const bool is_reachable = is_local(peer);
    if (is_reachable) attach_device(self(id), own);
    set_peer(self(id), peer);
    ask_and_await(self(id), ResolveAddress{self(id).id, own, peer, is_reachable});
  });
}

int rdma_resolve_route(rdma_cm_id* id, int) {
  enter("rdma_resolve_route", id);
  return minus_one_on_error([&] {
    set_path(self(id));
    ask_and_await(self(id), ResolveRoute{self(id).id});
  });
}

__be16 rdma_get_src_port(rdma_cm_id* id) { return id->route.addr.src_sin6.sin6_port; }
__be16 rdma_get_dst_port(rdma_cm_id* id) { return id->route.addr.dst_sin6.sin6_port; }
