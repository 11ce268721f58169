// Registered memory, and the checks that a key must pass.
#pragma once

#include <string>
#include <vector>

#include "verbcheck/model/device/memory.hpp"
#include "verbcheck/transport/work.hpp"

namespace verbcheck::model {

struct Region {
  RegionSpec spec;
  NodeId node{};
  PagesId pages{};
  MemoryKind memory = MemoryKind::host;
  bool live = true;

  Extent extent(ByteCount offset, ByteCount size) const { return {pages, {offset, offset + size}}; }
};

// Who wants a segment, and for what.
struct Claim {
  NodeId node{};
  std::uint32_t protection_domain = 0;
  Rights rights;
};

// Keys are never used twice, so a stale one always fails.
class Regions {
 public:
  Key add(const Region& region, bool make_current);
  void remove(Key key);

  // Also finds a region that has been removed.
  const Region* find(Key key) const {
    return index_of(key) - 1 < regions_.size() ? &regions_[index_of(key) - 1] : nullptr;
  }
  Key resolve(Key key, BufferId buffer) const {
    if (key != Key::current) return key;
    return index_of(buffer) < current_.size() ? current_[index_of(buffer)] : Key::invalid;
  }
  std::vector<Key> live_keys(NodeId node) const;
  std::size_t count() const { return regions_.size(); }  // With those that have been removed.
  bool any_relaxed() const { return any_relaxed_; }
  bool any_on_gpu() const { return any_on_gpu_; }

  // The region, if it grants the claim; otherwise `denial` says why not.
  const Region* grant(const Segment& segment, const Claim& claim) const;
  std::string denial(const Segment& segment, const Claim& claim) const;

  void describe(Fingerprint& print) const;

 private:
  void toggle_digest(Key key);

  std::vector<Region> regions_;
  std::vector<Key> current_;  // By buffer.
  StateHash digest_;          // Of the live regions, which seldom change.
  bool any_relaxed_ = false;
  bool any_on_gpu_ = false;
};

}  // namespace verbcheck::model
