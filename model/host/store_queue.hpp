#pragma once

#include "verbcheck/model/device/memory.hpp"
#include "verbcheck/transport/layout.hpp"

namespace verbcheck::model {

struct QueuedStore {
  Extent extent;
  std::uint64_t word = 0;  // As Bytes::paint takes it.
  bool release = false;
  bool write_combining = false;
};

// A thread's stores that others cannot see yet. Each leaves a line at a time, upwards.
class StoreQueue {
 public:
  const InlineList<QueuedStore, 2>& stores() const { return stores_; }
  bool empty() const { return stores_.empty(); }
  bool has_cached_stores() const;
  bool may_leave(std::size_t index, CpuModel cpu) const;

  void push(const QueuedStore& store) { stores_.push_back(store); }
  // Takes the first `size` bytes of a store out of the queue.
  QueuedStore take(std::size_t index, ByteCount size);
  void clear() { stores_.clear(); }

  bool overlaps(const Extent& extent) const;
  // The thread's own loads see its stores at once.
  void forward(const Extent& extent, Bytes& bytes) const;

  void describe(Fingerprint& print) const;

 private:
  InlineList<QueuedStore, 2> stores_;
};

}  // namespace verbcheck::model
