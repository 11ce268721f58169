// Says why a request fails in the terms of verbs, with the values at both ends and the calls that set them.
#include <arpa/inet.h>
#include <fmt/core.h>

#include "exec/device/paths.hpp"
#include "exec/device/transitions.hpp"
#include "exec/device/verbs_device.hpp"

namespace verbcheck::exec {
namespace {

std::string gid_text(const ibv_gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, gid.raw, text.data(), text.size());
}

std::string_view gid_version(const Port& port, const ibv_ah_attr& route) {
  return port.gid_type(route.grh.sgid_index) == IBV_GID_TYPE_ROCE_V2 ? "RoCE v2" : "RoCE v1";
}

// For a route that does not reach the port.
std::string wrong_address(const ibv_ah_attr& route, const Port& port) {
  if (port.lid() != 0 && route.dlid != port.lid())
    return fmt::format("has dlid {}, but the port of the other end has LID {}", route.dlid, port.lid());
  return fmt::format("has dgid {} with sgid_index {}, but at that index the port of the other end has GID {}",
                     gid_text(route.grh.dgid), route.grh.sgid_index,
                     gid_text(port.gid(route.grh.sgid_index)));
}

}  // namespace

std::string VerbsDevice::device_name(NodeId context) const {
  const Port& port = port_of(context);
  return fmt::format("{}{} of {}", device_prefix, port.nic, layout_.nodes[port.node].name);
}

std::string VerbsDevice::what_became_of(const Peer& peer) const {
  if (!is_open(peer.context)) return "its process has exited or closed the device";
  return qps_.find(peer.qp) == nullptr ? "its queue pair has been destroyed" : "";
}

std::string VerbsDevice::why_undeliverable(QpId id, const Post& post, const model::Request& request) const {
  if (device_.is_cut_off(id, request)) return "a port is down";
  if (device_.reaches_responder(request, id)) return "no receive was posted";
  if (post.peer_was_destroyed) return "the peer is gone: its queue pair has been destroyed";
  if (!post.peer) return "no queue pair has the number that it is sent to";
  if (const std::string fate = what_became_of(*post.peer); !fate.empty()) return "the peer is gone: " + fate;
  const Qp& peer = *qps_.find(post.peer->qp);
  const Qp* own = qps_.find(post.qp);
  const Service service = device_.qps()[index_of(id)].spec.service;
  const bool is_connectionless = device_.qps()[index_of(id)].is_connectionless();
  const ibv_ah_attr& route = is_connectionless || own == nullptr ? post.route : own->attributes.ah_attr;
  const ibv_qp_attr& theirs = peer.attributes;

  if (!reaches(port_of(post.context), route, port_of(peer.context)))
    return "its address " + wrong_address(route, port_of(peer.context));
  if (state_of(peer) != IBV_QPS_RTR && state_of(peer) != IBV_QPS_RTS)
    return fmt::format("the peer's queue pair is in state {}", name_of(state_of(peer)));
  if (const Service other = device_.qp(id_of<QpId>(peer.handle)).spec.service; other != service)
    return fmt::format("it is sent from a queue pair of type {} to one of type {}", name_of(service),
                       name_of(other));
  if (is_connectionless)
    return fmt::format("it has Q_Key {:#x}, but the peer's queue pair has {:#x}", request.work.operand,
                       theirs.qkey);
  if (handle_of_number(theirs.dest_qp_num) != post.qp) {
    return fmt::format("the peer has dest_qp_num {:#x}, but this queue pair is {:#x}", theirs.dest_qp_num,
                       index_of(post.qp));
  }
  if (!reaches(port_of(peer.context), theirs.ah_attr, port_of(post.context)))
    return "the peer's address " + wrong_address(theirs.ah_attr, port_of(post.context));
  const Port& port = port_of(post.context);
  if (!model::is_reverse(path_of(port, route), path_of(port_of(peer.context), theirs.ah_attr))) {
    return fmt::format("it has GID index {} ({}), but the peer has GID index {} ({})", route.grh.sgid_index,
                       gid_version(port, route), theirs.ah_attr.grh.sgid_index,
                       gid_version(port, theirs.ah_attr));
  }
  const model::Terms& own_terms = device_.qps()[index_of(id)].terms;
  const model::Terms& their_terms = device_.qp(id_of<QpId>(peer.handle)).terms;
  if (std::min<ByteCount>(request.size, own_terms.path_mtu) > traits_.limits.max_datagram) {
    return fmt::format("its queue pair has path MTU {}, but the ports carry packets of at most {} bytes",
                       own_terms.path_mtu, traits_.limits.max_datagram);
  }
  if (service == Service::rc && own_terms.send_psn != their_terms.receive_psn) {
    return fmt::format(
        "its packet has sequence number {:#x} (from sq_psn), but the peer expects {:#x} (from rq_psn)",
        own_terms.send_psn, their_terms.receive_psn);
  }
  return "the peer has been reset or connected anew since this queue pair was connected";
}

// For a key that `user` has no right to. The reason is replaced only where verbs has a better one.
void VerbsDevice::blame_key(Key key, NodeId user, std::string_view whose, std::string& reason,
                            std::vector<Clue>& clues) const {
  const model::Region* region = device_.regions().find(key);
  if (region == nullptr || index_of(key) >= regions_.size()) return;
  const Region& known = regions_[index_of(key)];
  if (known.removed_by) return clues.push_back({"the region was deregistered", *known.removed_by});
  if (region->node == user) return;
  clues.push_back({"the key's region was registered", known.registered_by});
  reason =
      port_of(region->node).index == port_of(user).index
          ? fmt::format("the key belongs to another device context than {} queue pair", whose)
          : fmt::format("the key belongs to another device: its region is on {}, but {} queue pair is on {}",
                        device_name(region->node), whose, device_name(user));
}

Caught VerbsDevice::diagnose(const Violation& violation, const model::Event& event, const Post& post) const {
  using model::EventKind;
  const auto id = id_at<QpId>(event.owner);
  const model::QueuePair& pair = device_.qps()[event.owner];
  const model::Request& request = pair.requests[event.item];
  const bool has_peer = device_.reaches_responder(request, id);
  std::vector<Clue> clues{{"posted", {post.context, request.site}}};
  std::string reason;
  const auto add_cq = [&](CqId cq) {
    clues.push_back({"the CQ was created", {cqs_.in_slot(cq)->context, cqs_.in_slot(cq)->created_at}});
  };
  const auto add_connections = [&] {
    const Qp* own = qps_.find(post.qp);
    const Qp* peer = post.peer ? qps_.find(post.peer->qp) : nullptr;
    if (own != nullptr && own->connected_at != Site::none)
      clues.push_back({"its queue pair was connected", {own->context, own->connected_at}});
    if (peer != nullptr && peer->connected_at != Site::none)
      clues.push_back({"the peer's queue pair was connected", {peer->context, peer->connected_at}});
  };

  if (event.kind == EventKind::complete) add_cq(pair.spec.send_cq);
  if (event.kind == EventKind::notify) add_cq(device_.qp(request.responder).spec.recv_cq);
  if (event.kind == EventKind::fetch || event.kind == EventKind::result) {
    for (const Segment& segment : request.work.local)
      blame_key(segment.key, pair.node, "its own", reason, clues);
  }
  if (event.kind == EventKind::give_up && !has_peer) {
    reason = why_undeliverable(id, post, request);
    add_connections();
  }
  if (event.kind == EventKind::deliver && has_peer && !is_local(request.work.opcode)) {
    const model::QueuePair& responder = device_.qp(request.responder);
    blame_key(request.work.remote_key, responder.node, "the responder's", reason, clues);
    if (pair.terms.path_mtu != responder.terms.path_mtu) add_connections();
    if (request.work.opcode == Opcode::send && !device_.receives_of(responder).empty()) {
      const model::Receive& receive = device_.receives_of(responder).oldest();
      clues.push_back({"the receive was posted", {responder.node, receive.site}});
      for (const Segment& segment : receive.work.local)
        blame_key(segment.key, responder.node, "the receive's", reason, clues);
    }
  }
  std::string message = violation.what();
  if (!reason.empty()) message = message.substr(0, message.find(':')) + ": " + reason;
  return {violation.kind, std::move(message), std::move(clues)};
}

}  // namespace verbcheck::exec
