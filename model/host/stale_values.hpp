// What one thread on an Arm CPU may still load: a load that runs ahead of earlier steps is one that misses
// the latest stores. A thread never goes back to a value older than one that it has seen in the same place.
#pragma once

#include <span>
#include <vector>

#include "model/device/memory.hpp"
#include "transport/dependencies.hpp"

namespace verbcheck::model {

// Later than all that has happened so far.
inline constexpr Moment not_yet = ~Moment{0};

// How early a load of a value can have been made. For the store of another, that is when it became visible.
// A thread can load its own store as soon as it knows the address and the value.
struct StoreOrigin {
  Dependency of_load;
  // An acquire load of what the thread's own atomic stored also stays behind that atomic's load.
  Moment of_acquire = 0;

  StoreOrigin& operator|=(const StoreOrigin& other) {
    of_load |= other.of_load;
    of_acquire = std::max(of_acquire, other.of_acquire);
    return *this;
  }
};

class MomentRanks;

class StaleValues {
 public:
  using Extents = std::span<const Extent>;

  struct OldValue {
    Extent extent;
    std::uint64_t word;
    Moment overwritten;
  };

  const std::vector<OldValue>& values() const { return values_; }  // Oldest first.

  // `before` and `after` hold the extent's bytes at their own offsets.
  void overwritten(const Extent& extent, const Bytes& before, const Bytes& after, Moment now);

  // How many of the latest stores to `extents` a load may miss that is made no sooner than `earliest`.
  std::size_t missable(Extents extents, Moment earliest) const;
  // Takes the last `missed` of those out of `bytes`, which holds one of the extents.
  void undo(Extents extents, std::size_t missed, const Extent& part, Bytes& bytes) const;

  // The thread has loaded what all stores to `extents` but the last `missed` left.
  StoreOrigin load(Extents extents, std::size_t missed);
  // An atomic that stores has read the very last store, even one that changed nothing.
  StoreOrigin of_last_rewrite(const Extent& extent) const;
  // Its own store, which became visible at `moment`.
  void store(const Extent& extent, Moment moment, const StoreOrigin& origin);
  // No load of the thread will be made before `moment`.
  void advance_to(Moment moment);

  // Forgets what the thread has no use for: bytes that it will never load, or never use an atomic on.
  template <class MayLoad, class MayUpdate>
  void keep_only(MayLoad may_load, MayUpdate may_update) {
    std::erase_if(values_, [&](const OldValue& value) { return !may_load(value.extent); });
    std::erase_if(origins_, [&](const Mark& mark) { return !may_load(mark.extent); });
    std::erase_if(rewrites_, [&](const Mark& mark) { return !may_update(mark.extent); });
  }
  // Forgets the origins that are before all moments that matter.
  void forget_origins(const MomentRanks& ranks);

  void describe(Fingerprint& print, const MomentRanks& ranks) const;

 private:
  struct Mark {
    Extent extent;
    StoreOrigin origin;
  };

  std::size_t first_missed(Extents extents, std::size_t missed) const;
  static void set(std::vector<Mark>& marks, const Mark& mark);
  static StoreOrigin among(const std::vector<Mark>& marks, const Extent& extent);

  std::vector<OldValue> values_;
  std::vector<Mark> origins_;   // Of the values that the thread has last seen. Sorted, and none overlap.
  std::vector<Mark> rewrites_;  // Likewise, of stores that left the bytes as they were.
};

}  // namespace verbcheck::model
