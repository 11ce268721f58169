// Registered memory, and the checks that a key must pass.
#pragma once

#include <string>
#include <vector>

#include "model/device/memory.hpp"
#include "transport/work.hpp"

namespace verbcheck::model {

struct Region {
  RegionSpec spec;
  NodeId node{};
  PagesId pages{};
  MemoryKind memory = MemoryKind::host;
  bool live = true;
  // For the key of a memory window, which is live while it is bound.
  std::optional<WindowId> window;
  Key parent{};                      // The region that it is bound to.
  std::optional<QpId> only_through;  // Type 2.

  Extent extent(ByteCount offset, ByteCount size) const { return {pages, {offset, offset + size}}; }
};

struct Window {
  WindowSpec spec;
  NodeId node{};
  bool exists = true;
  Key key = Key::invalid;  // Of the last bind that was carried out.
};

// Who wants a segment, and for what.
struct Claim {
  NodeId node{};
  std::uint32_t protection_domain = 0;
  Rights rights;
  std::optional<QpId> responder;  // If it is a peer that asks.
};

// Keys are never used twice, so a stale one always fails.
class Regions {
 public:
  Key add(const Region& region, bool make_current);
  void remove(Key key);

  // A window's key is reserved, then bound once, and then removed.
  WindowId add_window(const Window& window);
  void remove_window(WindowId id);
  Key reserve(WindowId id);
  void bind(Key key, const Region& region);
  // Type 2 windows that this queue pair has bound stay so, but nothing reaches them any more.
  void orphan_windows(QpId id);
  const Window* find(WindowId id) const {
    return index_of(id) < windows_.size() && windows_[index_of(id)].exists ? &windows_[index_of(id)]
                                                                           : nullptr;
  }
  const Window* window_of(Key key) const;
  bool is_live(Key key) const { return find(key) != nullptr && find(key)->live; }
  bool has_windows() const { return !windows_.empty(); }
  bool has_window_on(Key key) const;

  // Also finds a region that has been removed.
  const Region* find(Key key) const {
    return index_of(key) - 1 < regions_.size() ? &regions_[index_of(key) - 1] : nullptr;
  }
  Key resolve(Key key, BufferId buffer) const {
    if (key != Key::current) return key;
    return index_of(buffer) < current_.size() ? current_[index_of(buffer)] : Key::invalid;
  }
  std::vector<Key> live_keys(NodeId node) const;         // Of regions, not windows.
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
  std::vector<Window> windows_;
  std::vector<Key> current_;  // By buffer.
  StateHash digest_;          // Of the live regions, which seldom change.
  bool any_relaxed_ = false;
  bool any_on_gpu_ = false;
};

}  // namespace verbcheck::model
