#pragma once

#include "model/host/machine.hpp"

namespace verbcheck::model {

// What a step does to its own thread's CPU. None of it can be seen by others, so a look-ahead takes the same
// steps on a copy of the CPU. Those that access memory throw an out-of-bounds Violation.
class CpuStep {
 public:
  CpuStep(const Machine& machine, Cpu& cpu, const ThreadStep& step, Tracking& tracking)
      : machine_(machine),
        memory_(machine.memory()),
        cpu_(cpu),
        order_(cpu.weak()),
        step_(step),
        tracking_(tracking) {}

  Reply load(const op::Load& request);
  Reply compare(const op::Compare& request);
  // Into the queue. A full store is then still to be fenced.
  Reply store(const op::Store& request, const Extent& extent);
  Reply copy(const op::Copy& request, const Extent& to, const Extent& from);
  // The stores that the fence waits for must already have left the queue.
  void fence(MemoryOrder order);

  // The load of an atomic. Unless it is a compare-and-swap that fails, it goes on to a store.
  struct Update {
    Reply reply;
    std::optional<QueuedStore> store;
  };
  Update update(const op::CpuAtomic& request, const Extent& word);

  // On Arm, the barrier before a post. Returns the bytes that it loads from `inline_sources`.
  Bytes begin_post(std::span<const Extent> inline_sources);

  // On Arm, returns the operation as a promise, and the moment after which that can be made. It performs the
  // loads of a copy, a post or an atomic. Returns nothing if the operation stores nothing or can pass no
  // load.
  std::optional<std::pair<Promise, Moment>> sketch(const Operation& operation);
  // Likewise for the load of an atomic alone.
  std::optional<std::pair<Promise, Moment>> sketch_load(const op::CpuAtomic& atomic);
  Reply fulfil(const Promise& promise, const Operation& operation);

 private:
  void note_load(std::span<const Extent> extents, bool acquires, Dependency earliest = {});
  void note_store(const Extent& target);
  StoreOrigin origin_of_store() const { return {tracking_.operands.target | tracking_.operands.data}; }
  QueuedStore store_of(const op::CpuAtomic& atomic, const Extent& word, std::uint64_t value) const;
  Moment earliest_load(const op::CpuAtomic& atomic, const Extent& word) const;
  StoreOrigin origin_of_update(const op::CpuAtomic& request) const;
  Grain grain_of(const op::Store& request, const Extent& extent) const;
  bool is_on_gpu(const Extent& extent) const {
    return memory_.kind(memory_.buffer_of(extent.pages)) == MemoryKind::gpu;
  }
  ByteCount note_copied(Span part, const op::Copy& request);

  const Machine& machine_;
  const HostMemory& memory_;
  Cpu& cpu_;
  ArmOrder* order_;
  const ThreadStep& step_;
  Tracking& tracking_;
};

constexpr bool acquires(MemoryOrder order) {
  return order == MemoryOrder::acquire || order == MemoryOrder::full;
}
constexpr bool releases(MemoryOrder order) {
  return order == MemoryOrder::release || order == MemoryOrder::full;
}

// What the atomic stores over `old`, if anything.
std::optional<std::uint64_t> updated(const op::CpuAtomic& atomic, std::int64_t old);

bool is_post(const Operation& operation);
// Of a post to a send queue; empty for any other operation.
std::span<const SendRequest> requests_of(const Operation& operation);

}  // namespace verbcheck::model
