#include "model/device/device.hpp"
#include "transport/support.hpp"

namespace verbcheck::model {
namespace {

std::uint64_t bit_of(PagesId pages) { return std::uint64_t{1} << index_of(pages) % 64; }

[[gnu::noinline]] void copy_inline_data(const SendRequest& work, const Memory& memory, Bytes& payload) {
  payload.paint({0, work.value_size}, work.value);
  for_each_local(work.local, {0, work.size()}, [&](const Segment& segment, ByteCount, Span part) {
    memory.read(memory.locate(segment.at, segment.size), payload, part.begin);
    return true;
  });
}

ByteCount longest_send(const QpSpec& spec, const Limits& limits) {
  const ByteCount most = limits.max_send_size == unlimited ? limits.max_message : limits.max_send_size;
  return spec.service == Service::ud ? std::min(most, limits.max_datagram) : most;
}

}  // namespace

bool Device::is_too_long(const QueuePair& pair, const SendRequest& work) const {
  return work.opcode == Opcode::send && work.size() > longest_send(pair.spec, traits_->limits);
}

[[gnu::noinline]] void Device::object_to_length(const QueuePair& pair, const SendRequest& work,
                                                Site site) const {
  object_to({.work = work, .site = site}, Status::loc_len_err,
            std::string(pair.spec.service == Service::ud ? "a datagram" : "a SEND on this device") +
                " holds at most " + std::to_string(longest_send(pair.spec, traits_->limits)) + " bytes");
}

[[gnu::flatten]] bool Device::post_send(QpId id, const SendRequest& work, Site site, const Memory& memory) {
  QueuePair& pair = qp_to_change(id);
  if (!pair.takes_sends()) refuse_if("the queue pair is not connected");
  if (const auto reason = refusal(work, pair.spec, *traits_)) refuse_if(reason);
  if (pair.slots_used >= pair.spec.send_depth) return false;
  const bool fails = is_too_long(pair, work);
  if (fails && pair.state != QpState::error) object_to_length(pair, work, site);
  std::optional<Bytes> inline_data;
  if (work.is_inline()) copy_inline_data(work, memory, inline_data.emplace());

  const Stages earlier = pair.all_pending();
  if (pair.requests.empty()) {
    pair.occupied_index = static_cast<std::uint32_t>(occupied_.size());
    occupied_.push_back(id);
  }
  Request& request = pair.requests.push_back();
  request.work = work;
  if (work.is_inline()) request.work.local.clear();
  for (Segment& source : request.work.local) {
    source.key = regions_.resolve(source.key, source.at.buffer);
    const Region* region = is_message(work.opcode) ? regions_.find(source.key) : nullptr;
    if (region != nullptr) nodes_[index_of(pair.node)].source_pages |= bit_of(region->pages);
  }
  request.work.remote_key = regions_.resolve(work.remote_key, work.remote.buffer);
  request.site = site;
  request.size = work.size();
  request.responder = pair.is_connectionless() ? work.destination : pair.peer.value_or(id);
  request.rules = pair.rules_of(work.opcode);
  if (is_local(work.opcode)) request.rules.add(Rule::acknowledged);
  request.earlier = earlier;
  request.pending = stages_for(work, request.size);
  if (!earlier.has(Stage::result)) request.pending.remove(Stage::fence);
  request.status = request.receive_status = Status::success;
  inline_data ? void(request.payload = *inline_data) : request.payload.clear();
  request.unread.clear();
  if (request.pending.meets({Stage::fetch, Stage::sample})) request.unread.add({0, request.size});
  request.unstored.clear();
  request.unstored.add({0, request.size});
  request.repeatable.clear();
  request.targets.clear();
  request.receive_id = 0;
  request.deferred = {};
  ++pair.slots_used;

  if (pair.state == QpState::error) {
    request.status = Status::wr_flush_err;
    request.pending = {Stage::complete};
  } else if (fails) {
    fail(handle(id, pair.requests.next_number() - 1), Status::loc_len_err);
  }
  return true;
}

// An empty SEND takes its place in the queue, and fails before it leaves.
bool Device::post_malformed(QpId id, const SendRequest& work, Status status, const std::string& reason,
                            Site site, const Memory& memory) {
  const QueuePair& pair = qp(id);
  if (pair.slots_used >= pair.spec.send_depth) return false;
  const bool is_flushed = pair.state == QpState::error;
  if (!is_flushed) object_to({.work = work, .site = site}, status, reason);
  post_send(id, {.opcode = Opcode::send, .id = work.id, .destination = id}, site, memory);
  if (!is_flushed) fail(handle(id, pair.requests.next_number() - 1), status);
  return true;
}

bool Device::enqueue(ReceiveQueue& queue, const ReceiveRequest& work, Site site) {
  if (queue.slots_used >= queue.depth) return false;
  ++queue.slots_used;
  Receive& receive = queue.posted.push_back();
  receive.work = work;
  receive.site = site;
  for (Segment& sink : receive.work.local) sink.key = regions_.resolve(sink.key, sink.at.buffer);
  return true;
}

bool Device::post_receive(QpId id, const ReceiveRequest& work, Site site) {
  QueuePair& pair = qp_to_change(id);
  refuse_if(refusal(work, pair.spec, *traits_));
  if (!pair.takes_receives()) refuse_if("the queue pair is in state RESET");
  if (pair.is_spent) refuse_if("this device cannot use a queue pair again after a reset");
  return enqueue(pair.receives, work, site);
}

bool Device::post_receive(SrqId id, const ReceiveRequest& work, Site site) {
  refuse_if(refusal(work, QpSpec{}, *traits_));
  return enqueue(const_cast<ReceiveQueue&>(srq(id).receives), work, site);
}

const Request* Device::still_reading(NodeId node_id, const Extent& extent) const {
  if ((node(node_id).source_pages & bit_of(extent.pages)) == 0) return nullptr;
  const InlineList<QpId, 4>& own = node(node_id).qps;
  for (const QpId id : own.size() <= occupied_.size() ? own : occupied_) {
    if (qps_[index_of(id)].node != node_id) continue;
    const Ring<Request>& requests = qps_[index_of(id)].requests;
    // From the newest down, for as long as an older one may have something to fetch.
    for (std::uint64_t number = requests.next_number(); number-- > requests.first_number();) {
      const Request& request = requests[number];
      if (request.pending.meets({Stage::fetch, Stage::refetch})) {
        for (const Segment& source : request.work.local) {
          const Region* region = regions_.find(source.key);
          if (region != nullptr && region->extent(source.at.offset, source.size).overlaps(extent))
            return &request;
        }
      }
      if (!request.earlier.meets({Stage::fetch, Stage::refetch})) break;
    }
  }
  return nullptr;
}

}  // namespace verbcheck::model
