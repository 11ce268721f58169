// What the events that move bytes do.
//
// Without the inlining attributes of this folder, tests/bench/fabric runs about 10% more instructions.
#include "model/device/device.hpp"

namespace verbcheck::model {
namespace {

bool is_reading(const Request& request) {
  return request.is_delivered() && request.pending.has(Stage::result);
}

}  // namespace

[[gnu::noinline]] void Device::reach_gpu(std::size_t index, Memory& memory) {
  const GpuStore& arriving = gpu_stores_[index];
  memory.write(arriving.extent, arriving.bytes, 0);
  gpu_stores_.erase(gpu_stores_.begin() + static_cast<std::ptrdiff_t>(index));
}

void Device::perform(const Event& event, Memory& memory) {
  if (concerns_request(event.kind)) {
    const QueuePair& pair = qps_[event.owner];
    return perform(pair, pair.requests[event.item], event, memory);
  }
  switch (event.kind) {
    case EventKind::flush_receive: return flush_receive(id_at<QpId>(event.owner));
    case EventKind::reach_gpu: return reach_gpu(event.item, memory);
    case EventKind::place_deferred: return place_deferred(event, memory);
    case EventKind::merge_events: return cqs_[event.owner].events.erase(event.item);
    case EventKind::port_down:
    case EventKind::port_up: return change_port(event);
    default: throw std::logic_error("not an event of the device");
  }
}

// Each later request learns of a stage's end once, so the cost is constant for each request and stage.
void Device::finish(const Handle& at, Stages stages) {
  Request& request = at.request;
  at.pair.reads_in_flight -= is_reading(request) ? 1 : 0;
  Stages over = (stages & request.pending) - request.earlier;
  request.pending -= stages;
  at.pair.reads_in_flight += is_reading(request) ? 1 : 0;

  Ring<Request>& requests = at.pair.requests;
  for (std::uint64_t number = at.number + 1; !over.empty() && number < requests.next_number(); ++number) {
    Request& later = requests[number];
    later.earlier -= over;
    if (over.has(Stage::result) && later.pending.has(Stage::fence)) {
      later.pending.remove(Stage::fence);
      over.set(Stage::fence, !later.earlier.has(Stage::fence));
    }
    over -= later.pending;
  }
}

void Device::hold_back(const Handle& at, Stage stage) {
  at.request.pending.add(stage);
  Ring<Request>& requests = at.pair.requests;
  for (std::uint64_t number = at.number + 1; number < requests.next_number(); ++number) {
    requests[number].earlier.add(stage);
  }
}

// With no memory, the bytes are read only to be dropped by the responder as a duplicate.
[[gnu::flatten]] void Device::read_source(const Handle& at, Span bytes, Memory* memory) {
  Request& request = at.request;
  const Claim claim{at.pair.node, at.pair.spec.protection_domain, {}};
  const bool granted =
      for_each_local(request.work.local, bytes, [&](const Segment& source, ByteCount offset, Span part) {
        const Region* region = local_region(at, source, claim);
        if (region != nullptr && memory != nullptr) {
          memory->read(region->extent(source.at.offset + offset, part.size()), request.payload, part.begin);
        }
        return region != nullptr;
      });
  if (!granted) return;
  request.unread.remove(bytes);
  if (request.unread.empty()) finish(at, {Stage::fetch, Stage::refetch});
}

const Region* Device::local_region(const Handle& at, const Segment& segment, const Claim& claim) {
  const Region* region = regions_.grant(segment, claim);
  if (region == nullptr) {
    object_to(at.request, traits_->habits.bad_local_key,
              "in its local memory, " + regions_.denial(segment, claim));
    fail(at, traits_->habits.bad_local_key);
  }
  return region;
}

void Device::store(const QueuePair& pair, const Target& target, const Bytes& bytes, ByteCount offset,
                   Memory& memory) {
  const bool is_delayed = regions_.any_on_gpu() && regions_.find(target.key)->memory == MemoryKind::gpu &&
                          !traits_->guarantees.has(Guarantee::gpu_order);
  if (!is_delayed) return memory.write(target.extent, bytes, offset);
  send_to_gpu(pair, target, bytes, offset);
}

[[gnu::noinline]] void Device::send_to_gpu(const QueuePair& pair, const Target& target, const Bytes& bytes,
                                           ByteCount offset) {
  gpu_stores_.push_back({pair.node, pair.spec.nic, target.extent, target.key});
  gpu_stores_.back().bytes.copy(bytes, {offset, offset + target.extent.span.size()}, 0);
}

[[gnu::flatten]] void Device::place(const Handle& at, Span bytes, Memory& memory) {
  Request& request = at.request;
  for_each_target(request, bytes, [&](const Target& target, const Extent& extent, Span part) {
    store(qps_[index_of(request.responder)], {extent, target.key}, request.payload, part.begin, memory);
  });
  if (request.repeatable.contains(bytes)) return request.repeatable.remove(bytes);

  if (!request.rules.has(Rule::write_once)) request.repeatable.add(bytes);
  request.unstored.remove(bytes);
  if (request.unstored.empty()) finish(at, {Stage::place});
}

void Device::read_target(const Handle& at, Span bytes, Memory& memory) {
  Request& request = at.request;
  for_each_target(request, bytes, [&](const Target&, const Extent& extent, Span part) {
    memory.read(extent, request.payload, part.begin);
  });
  if (is_atomic(request.work.opcode)) {
    const QueuePair& responder = qps_[index_of(request.responder)];
    node_to_change(responder.node).in_atomic.add(responder.spec.nic);
  }
  request.unread.remove(bytes);
  if (request.unread.empty()) finish(at, {Stage::sample, Stage::atomic_read});
}

void Device::store_atomically(const Handle& at, Memory& memory) {
  const Request& request = at.request;
  const QueuePair& responder = qps_[index_of(request.responder)];
  if (const std::optional<std::uint64_t> updated = atomic_update(request)) {
    Bytes word;
    word.paint({0, word_size}, *updated);
    store(responder, request.targets.front(), word, 0, memory);
  }
  node_to_change(responder.node).in_atomic.remove(responder.spec.nic);
  finish(at, {Stage::atomic_store});
}

void Device::store_result(const Handle& at, Span bytes, Memory& memory) {
  Request& request = at.request;
  const Claim claim{at.pair.node, at.pair.spec.protection_domain, rights_for_results()};
  const bool granted =
      for_each_local(request.work.local, bytes, [&](const Segment& sink, ByteCount offset, Span part) {
        const Region* region = local_region(at, sink, claim);
        if (region != nullptr) {
          store(at.pair, {region->extent(sink.at.offset + offset, part.size()), sink.key}, request.payload,
                part.begin, memory);
        }
        return region != nullptr;
      });
  if (!granted) return;
  request.unstored.remove(bytes);
  if (request.unstored.empty()) finish(at, {Stage::result});
}

}  // namespace verbcheck::model
