// Small SENDs on a device without send-placement. mlx5 puts their bytes into the completion entry, and the
// provider copies them to the receive buffer when the entry is polled. The NIC may store them itself instead,
// but need not, so later requests do not wait for that.
#include "model/device/device.hpp"

namespace verbcheck::model {
namespace {

// What an entry of 64 bytes holds, and one of 128.
constexpr ByteCount short_send = 32;
constexpr ByteCount longest_deferred_send = 64;

void drop_finished(Ring<DeferredStore>& stores) {
  while (!stores.empty() && stores.front().is_over) stores.pop_front();
}

bool waits_for_copy(const DeferredStore& later, const QueuePair& responder) {
  return responder.copying != Copying::nothing &&
         Device::waits_for(later, {.is_short = responder.copying == Copying::short_send});
}

void describe_range(const Ring<DeferredStore>& stores, DeferredRange range, Fingerprint& print) {
  for (std::uint64_t number = range.first; number < range.first + range.count; ++number) {
    if (!stores.holds(number) || stores[number].is_over) continue;
    const DeferredStore& store = stores[number];
    print.add(1 | index_of(store.is_short) << 1 | index_of(store.follows_line) << 2 |
                  index_of(store.is_stored) << 3 | store.rules.bits() << 4,
              store.target.key, store.target.extent.span.begin, store.target.extent.span.end);
    store.bytes.describe(print);
  }
  print.add(0);
}

}  // namespace

// The provider's copy is the CPU's, so GPU memory cannot take it.
bool Device::is_deferrable(const Request& request) const {
  if (request.size > longest_deferred_send || traits_->guarantees.has(Guarantee::send_placement))
    return false;
  return std::none_of(request.targets.begin(), request.targets.end(), [&](const Target& target) {
    return regions_.find(target.key)->memory == MemoryKind::gpu;
  });
}

// A device that leaves a SEND to the poll does so with all that fit the same entry. So under write-order, one
// passes another only if that is short and it is not.
bool Device::waits_for(const DeferredStore& later, const DeferredStore& earlier) {
  return later.rules.has(Rule::write_order) && !earlier.is_stored && !earlier.is_over &&
         (later.is_short || !earlier.is_short);
}

bool Device::follows_deferred(const Request& request) const {
  const QueuePair& responder = qps_[index_of(request.responder)];
  const Ring<DeferredStore>& stores = responder.deferred;
  if (stores.empty() && responder.copying == Copying::nothing) return false;
  const DeferredStore own{.rules = request.rules, .is_short = request.size <= short_send};
  for (const DeferredStore& earlier : stores) {
    if (waits_for(own, earlier)) return true;
  }
  return waits_for_copy(own, responder);
}

const DeferredStore& Device::deferred_store(const Event& placement) const {
  const Ring<DeferredStore>& stores = qps_[placement.owner].deferred;
  return stores[stores.first_number() + placement.item];
}

bool Device::may_place_deferred(const Event& event) const {
  if (event.owner >= qps_.size() || event.item >= qps_[event.owner].deferred.size() || !event.bytes.empty())
    return false;
  const Ring<DeferredStore>& stores = qps_[event.owner].deferred;
  const DeferredStore& store = deferred_store(event);
  if (store.is_over || !regions_.is_live(store.target.key)) return false;
  const std::uint64_t own = stores.first_number() + event.item;
  if (store.follows_line && stores.holds(own - 1) && !stores[own - 1].is_stored) return false;
  for (std::uint64_t number = stores.first_number(); number < store.first_of_send; ++number) {
    if (waits_for(store, stores[number])) return false;
  }
  return !waits_for_copy(store, qps_[event.owner]);
}

void Device::list_deferred(QpId id, std::vector<Event>& events) const {
  for_each_deferred(id, [&](const Event& event, const DeferredStore&) {
    if (may_place_deferred(event)) events.push_back(event);
  });
}

void Device::defer(const Handle& at) {
  Request& request = at.request;
  Ring<DeferredStore>& stores = qps_[index_of(request.responder)].deferred;
  request.deferred = {stores.next_number(), 0};
  for (Span left : request.unstored) {
    while (!left.empty()) {
      const Span line =
          first_line({EventKind::place, static_cast<std::uint32_t>(at.id), at.number, left}).bytes;
      for_each_target(request, line, [&](const Target& target, const Extent& extent, Span part) {
        const bool is_in_block =
            extent.span.begin % block_size != 0 && extent.span.begin != target.extent.span.begin;
        const bool is_ordered =
            request.rules.has(Rule::line_order) || (request.rules.has(Rule::block_order) && is_in_block);
        DeferredStore& store =
            stores.push_back() = {.target = {extent, target.key},
                                  .rules = request.rules,
                                  .first_of_send = request.deferred.first,
                                  .is_short = request.size <= short_send,
                                  .follows_line = request.deferred.count != 0 && is_ordered};
        store.bytes.copy(request.payload, part, 0);
        ++request.deferred.count;
      });
      left.begin = line.end;
    }
  }
  request.unstored.clear();
  finish(at, {Stage::place});
}

void Device::place_deferred(const Event& event, Memory& memory) {
  auto& store = const_cast<DeferredStore&>(deferred_store(event));
  memory.write(store.target.extent, store.bytes, 0);
  store.is_over = store.is_stored || store.rules.has(Rule::write_once);
  store.is_stored = true;
  drop_finished(qps_[event.owner].deferred);
}

// With memory, what is not stored yet is stored now. The CPU does that, so it needs no key, and goes to the
// pages that are at those addresses now.
void Device::end_deferred(QpId responder, DeferredRange range, Memory* memory) {
  Ring<DeferredStore>& stores = qps_[index_of(responder)].deferred;
  for (std::uint64_t number = range.first; number < range.first + range.count; ++number) {
    if (!stores.holds(number)) continue;
    DeferredStore& store = stores[number];
    if (memory != nullptr && !store.is_stored) {
      const Span span = store.target.extent.span;
      memory->write(
          memory->locate({regions_.find(store.target.key)->spec.at.buffer, span.begin}, span.size()),
          store.bytes, 0);
    }
    store.is_stored = store.is_over = true;
  }
  drop_finished(stores);
}

// Each store is described with the request or the entry that holds it, since its number means nothing.
void Device::describe_deferred(Fingerprint& print) const {
  const bool has_any =
      std::any_of(qps_.begin(), qps_.end(), [](const QueuePair& pair) { return !pair.deferred.empty(); });
  print.add(has_any);
  if (!has_any) return;
  for (std::size_t place = 0; place < qps_.size(); ++place) {
    for (const Request& request : qps_[print.at<QpId>(place)].requests) {
      if (request.is_delivered() && request.pending.has(Stage::notify))
        describe_range(qps_[index_of(request.responder)].deferred, request.deferred, print);
    }
  }
  for (std::size_t place = 0; place < cqs_.size(); ++place) {
    for (const CqEntry& entry : cqs_[print.at<CqId>(place)].entries)
      describe_range(qps_[index_of(entry.completion.qp)].deferred, entry.deferred, print);
  }
}

}  // namespace verbcheck::model
