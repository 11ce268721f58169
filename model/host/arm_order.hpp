// The order of one thread's accesses on Arm, in the manner of Promising-ARM (Pulte and others, PLDI 2019).
// The thread takes its steps in order. A load passes earlier steps by returning a stale value. A store passes
// earlier stores in the store queue, and earlier loads as a promise: it is made before the thread gets there.
#pragma once

#include "model/host/stale_values.hpp"
#include "model/host/store_queue.hpp"
#include "transport/operation.hpp"

namespace verbcheck::model {

// A store, a copy, an atomic or a post that has taken effect, although its thread has not come to it.
struct Promise {
  Operation operation;
  Site site = Site::none;
  Extent target;  // Empty for a post.
  // What a copy, an inline post or an atomic has loaded, from offset 0.
  Bytes loaded;
  ByteCount loaded_size = 0;
  Dependency atomic_load;
  // Of an atomic, only the load is made. The word is reserved for the store, whose operand may be unknown.
  bool only_loads = false;
  bool is_speculative = false;  // See Manner::speculate.
  Reply reply;
  Moment made = 0;

  bool is_of(const Operation& other) const;
  bool has_loaded_the_same(const Promise& other) const;
};

class ArmOrder {
 public:
  using Extents = StaleValues::Extents;

  // ---- Loads

  std::size_t missable(Extents extents, Dependency address) const {
    return stale.missable(extents, orders_loads_ ? address.computed : 0);
  }
  // Returns the moment at which the load is made, which is no sooner than `earliest`.
  Dependency load(Extents extents, std::size_t missed, Dependency earliest, bool acquires,
                  const StoreQueue& queue);
  // An access whose address has this dependency keeps all later stores behind it.
  void use_address(Dependency address);
  // Keeps all later accesses behind a load.
  void acquire(Dependency made);
  void fence_loads() { acquire(loaded_); }
  // As a fence behind a load that was made at `moment`.
  void fence_loads_at(Moment moment) { acquire(loaded_ |= Dependency::on_load(moment)); }
  // An LSE atomic that acquires stays behind the earlier releases, as LDAPR does not.
  Moment releases_done(const StoreQueue& queue) const;

  // ---- Stores

  void fence_stores(const StoreQueue& queue);
  // A store or a post that is not promised.
  void issue(const Extent& target);
  void note_visible(Moment moment, bool is_release);
  // No store can be made before this.
  Moment store_floor() const { return std::max(store_floor_, dependencies.control); }
  void raise_store_floor(Moment moment) { store_floor_ = std::max(store_floor_, moment); }

  // ---- Promises

  const std::vector<Promise>& promises() const { return promises_; }  // Oldest first.
  const Promise* promise_of(const Operation& operation) const;
  void add(Promise promise) { promises_.push_back(std::move(promise)); }
  // The thread has come to the step, which could be made no sooner than `earliest`.
  void fulfil(const Promise& promise, Moment earliest);
  // False once its steps have put a promise behind something that came after it.
  bool may_keep_promises() const;
  // From a speculative promise until all promises are fulfilled.
  bool is_speculating() const { return is_speculating_; }
  void speculate() { is_speculating_ = true; }

  // Fences and dependencies then no longer keep a load from being stale.
  void forgo_load_order() { orders_loads_ = false; }
  void describe(Fingerprint& print, const StoreQueue& queue) const;

  StaleValues stale;
  Dependencies dependencies;
  // The thread found these empty on its way to a promise. A poll that finds an entry would be a fence.
  std::vector<CqId> empty_cqs;

 private:
  Dependency loaded_;  // Of all loads so far.
  Moment stored_ = 0;  // Of all stores and posts so far, but for those in the queue.
  Moment released_ = 0;
  Moment store_floor_ = 0;
  std::vector<Promise> promises_;
  bool has_broken_promise_ = false;
  bool is_speculating_ = false;
  bool orders_loads_ = true;
};

// A moment matters only by its order among the thread's stale values and promises. A fingerprint holds that
// rank in its place, so that a loop comes back to an equal state.
class MomentRanks {
 public:
  explicit MomentRanks(const ArmOrder& order) : order_(order) {}

  // A moment that holds back loads is compared with the stale values and the promises; one that holds back
  // only stores, with the promises.
  std::uint64_t for_loads(Moment moment) const;
  std::uint64_t for_stores(Moment moment) const;

  bool is_before_all(const StoreOrigin& origin) const;
  void describe(Fingerprint& print, Dependency dependency) const {
    print.add(for_loads(dependency.computed), for_stores(dependency.selected));
  }
  void describe(Fingerprint& print, const StoreOrigin& origin) const {
    describe(print, origin.of_load);
    print.add(for_loads(origin.of_acquire));
  }

 private:
  const ArmOrder& order_;
};

}  // namespace verbcheck::model
