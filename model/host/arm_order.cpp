#include "model/host/arm_order.hpp"

namespace verbcheck::model {
namespace {

void describe_segments(Fingerprint& print, const Segments& segments) {
  print.add(segments.size());
  for (const Segment& segment : segments)
    print.add(segment.at.buffer, segment.at.offset, segment.size, segment.key);
}

void describe_requests(Fingerprint& print, QpId qp, std::span<const SendRequest> requests) {
  print.add(qp, requests.size());
  for (const SendRequest& work : requests) {
    print.add(work.opcode, work.flags.bits(), work.immediate, work.id, work.value, work.value_size,
              work.remote.buffer, work.remote.offset, work.remote_key, work.operand, work.expected,
              work.destination, work.rights.bits());
    describe_segments(print, work.local);
  }
}

void describe_promise(Fingerprint& print, const Promise& promise) {
  const Extent& target = promise.target;
  print.add(promise.site, promise.operation.index(), target.pages, target.span.begin, target.span.end,
            promise.reply.value, promise.only_loads);
  promise.loaded.describe(print);
  std::visit(Overloaded{
                 [&](const op::Store& store) { print.add(store.pattern); },
                 [&](const op::Copy& copy) { print.add(copy.from.buffer, copy.from.offset); },
                 [&](const op::CpuAtomic& atomic) { print.add(atomic.operand, atomic.expected); },
                 [&](const op::PostSend& post) {
                   describe_requests(print, post.qp, {&post.request, 1});
                 },
                 [&](const op::PostChain& post) { describe_requests(print, post.qp, post.requests); },
                 [&](const op::PostReceive& post) {
                   print.add(post.qp, post.srq ? index_of(*post.srq) + 1 : 0, post.request.id);
                   describe_segments(print, post.request.local);
                 },
                 [](const op::Load&) {},
                 [](const op::Compare&) {},
                 []<class T>(const T&) requires(op::Inert<T> || op::Call<T>){},
             },
             promise.operation);
}

}  // namespace

bool Promise::is_of(const Operation& other) const {
  const auto* atomic = std::get_if<op::CpuAtomic>(&other);
  if (!only_loads || atomic == nullptr) return operation == other;
  op::CpuAtomic load = *atomic;
  load.operand = 0;
  return operation == Operation(load);
}

bool Promise::has_loaded_the_same(const Promise& other) const {
  bool is_same = loaded_size == other.loaded_size;
  loaded.for_each_run({0, loaded_size}, [&](Span piece, std::uint64_t word) {
    is_same &= !other.loaded.first_unlike(piece, word);
  });
  return is_same;
}

Dependency ArmOrder::load(Extents extents, std::size_t missed, Dependency earliest, bool acquires,
                          const StoreQueue& queue) {
  StoreOrigin origin = stale.load(extents, missed);
  for (const Extent& extent : extents) {
    for (const QueuedStore& store : queue.stores()) {
      if (extents.size() == 1 && store.covers(extent)) origin = {};
      if (store.extent.overlaps(extent)) origin |= store.origin;
    }
  }
  const Dependency made = earliest | origin.of_load | Dependency::on_load(acquires ? origin.of_acquire : 0);
  loaded_ |= made;
  if (acquires) acquire(made);
  // A store stays behind the earlier loads of its own bytes.
  for (const Promise& promise : promises_) {
    const auto is_target = [&](const Extent& extent) { return extent.overlaps(promise.target); };
    has_broken_promise_ |= made.selected >= promise.made && std::ranges::any_of(extents, is_target);
  }
  return made;
}

void ArmOrder::use_address(Dependency address) { raise_store_floor(address.selected); }

void ArmOrder::acquire(Dependency made) {
  if (orders_loads_) stale.advance_to(made.computed);
  raise_store_floor(made.selected);
}

Moment ArmOrder::releases_done(const StoreQueue& queue) const {
  if (!orders_loads_) return 0;
  return std::ranges::any_of(queue.stores(), &QueuedStore::release) ? not_yet : released_;
}

void ArmOrder::fence_stores(const StoreQueue& queue) {
  raise_store_floor(queue.has_cached_stores() ? not_yet : stored_);
}

void ArmOrder::issue(const Extent& target) {
  for (const Promise& promise : promises_) has_broken_promise_ |= promise.target.overlaps(target);
}

void ArmOrder::note_visible(Moment moment, bool is_release) {
  stored_ = std::max(stored_, moment);
  if (is_release) released_ = moment;
}

const Promise* ArmOrder::promise_of(const Operation& operation) const {
  const auto found =
      std::ranges::find_if(promises_, [&](const Promise& promise) { return promise.is_of(operation); });
  return found == promises_.end() ? nullptr : &*found;
}

void ArmOrder::fulfil(const Promise& promise, Moment earliest) {
  has_broken_promise_ |= earliest >= promise.made;
  const auto own = promises_.begin() + (&promise - promises_.data());
  for (auto older = promises_.begin(); older != own; ++older)
    has_broken_promise_ |= older->target.overlaps(promise.target);
  if (!promise.only_loads) note_visible(promise.made, false);
  promises_.erase(own);
  if (!promises_.empty()) return;
  empty_cqs.clear();
  is_speculating_ = false;
}

bool ArmOrder::may_keep_promises() const {
  return !has_broken_promise_ && (promises_.empty() || store_floor() < promises_.front().made);
}

void ArmOrder::describe(Fingerprint& print, const StoreQueue& queue) const {
  const MomentRanks ranks(*this);
  stale.describe(print, ranks);
  ranks.describe(print, loaded_);
  print.add(ranks.for_stores(stored_), ranks.for_loads(released_), ranks.for_stores(store_floor()));
  for (const QueuedStore& store : queue.stores()) ranks.describe(print, store.origin);
  for (std::size_t i = 0; i < dependencies.values.size(); ++i) {
    if (ranks.is_before_all({dependencies.values[i]})) continue;
    print.add(i + 1);
    ranks.describe(print, dependencies.values[i]);
  }
  print.add(0, promises_.size() << 1 | index_of(is_speculating_), empty_cqs.size());
  for (const Promise& promise : promises_) {
    describe_promise(print, promise);
    print.add(ranks.for_loads(promise.made));
    ranks.describe(print, promise.atomic_load);
  }
  for (const CqId cq : empty_cqs) print.add(cq);
}

std::uint64_t MomentRanks::for_loads(Moment moment) const {
  if (moment == not_yet) return not_yet;
  const auto& values = order_.stale.values();
  const auto later = std::ranges::upper_bound(values, moment, {}, &StaleValues::OldValue::overwritten);
  return static_cast<std::uint64_t>(later - values.begin()) << 32 | for_stores(moment);
}

std::uint64_t MomentRanks::for_stores(Moment moment) const {
  if (moment == not_yet) return not_yet;
  const std::vector<Promise>& promises = order_.promises();
  return static_cast<std::uint64_t>(std::ranges::upper_bound(promises, moment, {}, &Promise::made) -
                                    promises.begin());
}

bool MomentRanks::is_before_all(const StoreOrigin& origin) const {
  return for_loads(std::max(origin.of_load.computed, origin.of_acquire)) == 0 &&
         for_stores(origin.of_load.selected) == 0;
}

}  // namespace verbcheck::model
