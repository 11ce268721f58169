// The part of a CPU that belongs to one thread.
#pragma once

#include "model/device/span_set.hpp"
#include "model/host/arm_order.hpp"
#include "model/host/host_memory.hpp"

namespace verbcheck::model {

struct Cpu {
  // Null unless the thread's loads can be stale.
  ArmOrder* weak() { return arm ? &*arm : nullptr; }
  const ArmOrder* weak() const { return arm ? &*arm : nullptr; }
  std::span<const Promise> promises() const { return arm ? arm->promises() : std::span<const Promise>{}; }
  bool has_promises() const { return !promises().empty(); }
  const Promise* promise_of(const Operation& operation) const {
    return arm && !awaits_fence ? arm->promise_of(operation) : nullptr;
  }

  // What the thread would load, at the extent's own offsets.
  Bytes view(const HostMemory& memory, const Extent& extent, std::size_t missed) const;
  // The same for several extents, one behind the other from offset 0.
  Bytes gather(const HostMemory& memory, std::span<const Extent> extents, std::size_t missed) const;
  Reply load(const HostMemory& memory, const Extent& extent, std::size_t missed) const;
  Reply compare(const HostMemory& memory, const Extent& extent, std::size_t missed, std::uint8_t byte) const;

  void describe(Fingerprint& print) const;

  StoreQueue queue;
  std::optional<BarrierId> barrier;
  // For a copy in progress: the bytes that were copied out of order, counted from the first that is not, and
  // how often a line was cut for that.
  SpanSet copied;
  std::uint8_t copy_cuts = 0;
  bool awaits_fence = false;  // It has made the store of a full store, and not yet the fence.
  std::optional<ArmOrder> arm;
};

}  // namespace verbcheck::model
