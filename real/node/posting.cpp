#include <arpa/inet.h>
#include <fmt/core.h>

#include "real/device/qp_states.hpp"
#include "real/node/node.hpp"
#include "real/unsupported.hpp"
#include "transport/support.hpp"

namespace verbcheck::real {
namespace {

ibv_wr_opcode opcode_of(const SendRequest& request) {
  const bool immediate = request.flags.has(SendFlag::immediate);
  switch (request.opcode) {
    case Opcode::write: return immediate ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
    case Opcode::send: return immediate ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND;
    case Opcode::read: return IBV_WR_RDMA_READ;
    case Opcode::fetch_add: return IBV_WR_ATOMIC_FETCH_AND_ADD;
    case Opcode::compare_swap: break;
    case Opcode::bind:
    case Opcode::invalidate: throw std::logic_error("memory windows are refused before a run");
  }
  return IBV_WR_ATOMIC_CMP_AND_SWP;
}

unsigned flags_of(const SendRequest& request) {
  unsigned flags = 0;
  if (request.flags.has(SendFlag::signaled)) flags |= IBV_SEND_SIGNALED;
  if (request.flags.has(SendFlag::fence)) flags |= IBV_SEND_FENCE;
  if (request.flags.has(SendFlag::solicited)) flags |= IBV_SEND_SOLICITED;
  if (request.is_inline()) flags |= IBV_SEND_INLINE;
  return flags;
}

// Another node's key must fail, even if its number happens to be valid here.
std::uint32_t device_key(const msg::Region* region, NodeId node,
                         std::vector<std::uint32_t> msg::Region::*keys, std::uint32_t nic) {
  if (region == nullptr || region->node != node || nic >= (region->*keys).size()) return invalid_device_key;
  return (region->*keys)[nic];
}

[[noreturn, gnu::noinline]] void refuse_as_full(ViolationKind kind, const char* name,
                                                const WorkQueue& queue) {
  throw Violation{kind, fmt::format("all {} slots of the {} queue are taken, and only polling frees them",
                                    queue.depth(), name)};
}

}  // namespace

// If the profile frees slots without a poll, only the device knows whether the queue is full.
bool Node::may_have_room(const WorkQueue& queue, std::size_t drafts) const {
  return queue.used() + drafts < queue.depth() || profile_.habits.frees_slots_unpolled;
}

void Node::check(const QueuePair& pair, const SendRequest& request, Site site) const {
  if (const auto reason = refusal(request, pair.spec, profile_)) refuse_if(reason);  // Usually saves a call.
  if (pair.spec.service == Service::ud || request.size() > nic_of(pair).traits().limits.max_message)
    check_size(pair, request.size(), site);
}

[[gnu::noinline]] void Node::check_size(const QueuePair& pair, ByteCount size, Site site) const {
  // Some devices drop a datagram that is too long, and report success.
  const DeviceTraits& device = nic_of(pair).traits();
  const bool is_datagram = pair.spec.service == Service::ud;
  if (is_datagram && size > profile_.limits.max_datagram && pair.state == QpState::ready &&
      !layout_.allowed.has(ViolationKind::completion_error)) {
    throw Violation(ViolationKind::completion_error,
                    fmt::format("a datagram holds at most {} bytes", profile_.limits.max_datagram), site);
  }
  const ByteCount most = is_datagram ? device.limits.max_datagram : device.limits.max_message;
  if (size <= most) return;
  throw Unsupported(site, fmt::format("the {} has {} bytes, but {} allows {}",
                                      is_datagram ? "datagram" : "message", size, device.name, most));
}

[[gnu::cold, gnu::noinline]] void Node::check_refusal(int error, const Nic& nic, Site site) const {
  if (error == ENOMEM && profile_.habits.frees_slots_unpolled) return;
  throw Unsupported(site, fmt::format("{} refuses this request, which profile {} accepts: {}",
                                      nic.port().device, profile_.name, error_text(error)));
}

// Soft-RoCE refuses an unaligned atomic at the post, where other devices fail it in a completion.
[[gnu::cold, gnu::noinline]] void Node::check_refusal(int error, const QueuePair& pair,
                                                      const SendRequest& request, Site site) const {
  const bool is_unaligned = is_atomic(request.opcode) && request.remote.offset % word_size != 0;
  if (error == EINVAL && is_unaligned && pair.state == QpState::ready &&
      !layout_.allowed.has(ViolationKind::completion_error)) {
    throw Violation(ViolationKind::completion_error, "the word of an atomic must be aligned to 8 bytes",
                    site);
  }
  check_refusal(error, nic_of(pair), site);
}

ibv_sge Node::piece_of(const Segment& segment, std::uint32_t nic) const {
  return {directory_.address(segment.at.buffer) + segment.at.offset,
          static_cast<std::uint32_t>(std::min<ByteCount>(segment.size, unlimited)),
          device_key(directory_.region(segment.key, segment.at.buffer), id_, &msg::Region::local_keys, nic)};
}

ibv_ah* Node::address_handle(QueuePair& pair, const msg::Endpoint& to) {
  AhHandle& handle = pair.destinations[{to.lid, to.gid}];
  if (!handle) {
    ibv_ah_attr route = route_to(to, nic_of(pair).port());
    handle.reset(made(ibv_create_ah(pair.handle->pd, &route), "create an address handle"));
  }
  return handle.get();
}

[[gnu::noinline]] void Node::address_datagram(QueuePair& pair, const msg::Endpoint* destination,
                                              ibv_send_wr& work) {
  const msg::Endpoint& to = destination != nullptr ? *destination : pair.endpoint;
  work.wr.ud = {address_handle(pair, to), destination != nullptr ? to.number : invalid_qp_number,
                datagram_qkey};
}

// `work` may hold an earlier request. A device reads only the members that belong to the opcode.
void Node::translate(QueuePair& pair, const SendRequest& request, ibv_send_wr& work, ibv_sge* pieces) {
  work.next = nullptr;
  work.num_sge = 0;
  work.sg_list = pieces;
  work.opcode = opcode_of(request);
  work.send_flags = flags_of(request);
  work.imm_data = htonl(request.immediate);
  if (request.value_size != 0) {
    pieces[work.num_sge++] = {reinterpret_cast<std::uintptr_t>(&request.value), request.value_size, 0};
  }
  for (const Segment& segment : request.local) {
    // The CPU copies inline data, and no key protects it.
    if (request.is_inline()) memory_.locate(segment.at, segment.size);
    // To some devices a length of 0 means 2 GiB.
    if (segment.size != 0) pieces[work.num_sge++] = piece_of(segment, pair.spec.nic);
  }

  if (pair.spec.service == Service::ud)
    return address_datagram(pair, directory_.endpoint(request.destination), work);
  if (request.opcode == Opcode::send) return;
  const std::uint64_t address = directory_.address(request.remote.buffer) + request.remote.offset;
  const std::uint32_t key =
      device_key(directory_.region(request.remote_key, request.remote.buffer),
                 layout_.qps[index_of(pair.peer.qp)].node, &msg::Region::remote_keys, pair.peer.nic);
  if (request.opcode == Opcode::fetch_add) {
    work.wr.atomic = {address, request.operand, 0, key};
  } else if (request.opcode == Opcode::compare_swap) {
    work.wr.atomic = {address, request.expected, request.operand, key};
  } else {
    work.wr.rdma = {address, key};
  }
}

[[gnu::cold, gnu::noinline]] void Node::make_room(std::size_t request_count, std::size_t piece_count) {
  chain_.resize(std::max(chain_.size(), request_count));
  pieces_.resize(std::max(pieces_.size(), piece_count));
}

// Returns false if the request is not one to keep.
[[gnu::noinline, gnu::flatten]] bool Node::prepare(QueuePair& pair, const SendRequest& request, Site site) {
  if (request.local.size() > 1 || pair.state == QpState::created) return false;
  check(pair, request, site);
  PreparedRequest& last = pair.last_request;
  const std::uint64_t version = directory_.version();
  last.directory_version = 0;  // In case `translate` throws.
  last.request = request;
  translate(pair, last.request, last.work, last.pieces.data());
  last.directory_version = version;
  return true;
}

std::size_t Node::post_prepared(QueuePair& pair, const op::PostSend& send, Site site) {
  const std::size_t count = hand_over(pair, {&send.request, 1}, &pair.last_request.work, site);
  if (count == 0 && !send.may_fail) refuse_as_full(ViolationKind::send_queue_full, "send", pair.sends);
  return count;
}

// These two are flattened, and what they rarely call is kept out of line. That shortens each post of
// tests/bench/write-stream.yaml.
[[gnu::noinline, gnu::flatten]] std::size_t Node::post(const op::PostSend& send, Site site) {
  QueuePair& pair = qp(send.qp);
  PreparedRequest& last = pair.last_request;
  last.source = nullptr;
  last.request.id = send.request.id;
  const bool is_prepared = last.directory_version == directory_.version() && last.request == send.request;
  if (!may_have_room(pair.sends, 0) || (!is_prepared && !prepare(pair, send.request, site)))
    return post(send.qp, {&send.request, 1}, send.may_fail, site);
  last.source = &send;
  return post_prepared(pair, send, site);
}

[[gnu::flatten]] std::size_t Node::post_again(const op::PostSend& send, Site site) {
  QueuePair& pair = qp(send.qp);
  const PreparedRequest& last = pair.last_request;
  const bool is_prepared = last.source == &send && last.directory_version == directory_.version();
  return is_prepared && may_have_room(pair.sends, 0) ? post_prepared(pair, send, site) : post(send, site);
}

std::size_t Node::post(const op::PostChain& chain, Site site) {
  return post(chain.qp, chain.requests, chain.may_fail, site);
}

[[gnu::noinline, gnu::flatten]] std::size_t Node::post(QpId id, std::span<const SendRequest> requests,
                                                       bool may_fail, Site site) {
  QueuePair& pair = qp(id);
  require_valid(pair.state != QpState::created, "the queue pair is not connected");
  std::size_t piece_count = 0;
  for (const SendRequest& request : requests) piece_count += request.local.size() + 1;
  if (chain_.size() < requests.size() || pieces_.size() < piece_count)
    make_room(requests.size(), piece_count);

  std::size_t count = 0;
  for (ibv_sge* pieces = pieces_.data(); count < requests.size(); pieces += chain_[count++].num_sge) {
    const SendRequest& request = requests[count];
    check(pair, request, site);
    if (!may_have_room(pair.sends, count)) break;
    translate(pair, request, chain_[count], pieces);
    if (count > 0) chain_[count - 1].next = &chain_[count];
  }
  count = hand_over(pair, requests.first(count), chain_.data(), site);
  if (count < requests.size() && !may_fail)
    refuse_as_full(ViolationKind::send_queue_full, "send", pair.sends);
  return count;
}

// Gives the device `chain`, which is the translation of `requests`.
std::size_t Node::hand_over(QueuePair& pair, std::span<const SendRequest> requests, ibv_send_wr* chain,
                            Site site) {
  if (requests.empty()) return 0;
  for (std::size_t i = 0; i < requests.size(); ++i) chain[i].wr_id = wr_id_of(pair.sends.draft());
  ibv_send_wr* refused = nullptr;
  ibv_qp* handle = pair.handle.get();
  const int error =
      is_srd(*handle) ? post_on_srd(handle, chain, pair.srd_peer) : ibv_post_send(handle, chain, &refused);
  const std::size_t taken = error == 0 ? requests.size() : refused != nullptr ? refused - chain : 0;

  for (std::size_t i = 0; i < requests.size(); ++i) {
    const SendRequest& request = requests[i];
    Posted& posted = posted_as(chain[i].wr_id);
    if (i >= taken) {
      pair.sends.discard(posted);
      continue;
    }
    posted.signaled = request.flags.has(SendFlag::signaled);
    posted.opcode = request.opcode;
    posted.site = site;
    posted.id = request.id;
    posted.size = request.size();
    posted.is_tail = false;
    posted.receive_number = request.takes_receive() ? ++pair.receives_needed : 0;
    pair.sends.commit(posted);
  }
  if (error != 0) check_refusal(error, pair, requests[taken], site);
  return taken;
}

std::size_t Node::post(const op::PostReceive& receive, Site site) {
  SharedQueue* shared = receive.srq ? &srq(*receive.srq) : nullptr;
  QueuePair* pair = receive.srq ? nullptr : &qp(receive.qp);
  if (pair != nullptr) require_reusable(*pair, site);
  const Segments& segments = receive.request.local;
  refuse_if(refusal(receive.request, shared != nullptr ? QpSpec{} : pair->spec, profile_));
  WorkQueue& queue = shared != nullptr ? shared->receives : pair->receives;
  const std::uint32_t nic = shared != nullptr ? shared->nic : pair->spec.nic;

  if (may_have_room(queue, 0)) {
    if (pieces_.size() < segments.size()) make_room(0, segments.size());
    Posted& posted = queue.blank_draft();
    ibv_recv_wr work{.wr_id = wr_id_of(posted), .sg_list = pieces_.data()};
    for (const Segment& segment : segments) {
      if (segment.size != 0) pieces_[work.num_sge++] = piece_of(segment, nic);
    }
    ibv_recv_wr* refused = nullptr;
    const int error = shared != nullptr ? ibv_post_srq_recv(shared->handle.get(), &work, &refused)
                                        : ibv_post_recv(pair->handle.get(), &work, &refused);
    if (error == 0) {
      posted.is_receive = true;
      posted.site = site;
      posted.id = receive.request.id;
      if (!segments.empty() && segments.front().size >= datagram_header_size)
        posted.header = segments.front().at;
      queue.commit(posted);
      return 1;
    }
    queue.discard(posted);
    check_refusal(error, nics_[nic], site);
  }
  if (!receive.may_fail) refuse_as_full(ViolationKind::recv_queue_full, "receive", queue);
  return 0;
}

}  // namespace verbcheck::real
