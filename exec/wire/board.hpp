// The memory that the server shares with the processes.
#pragma once

#include <chrono>

#include "exec/wire/journal.hpp"
#include "exec/wire/system.hpp"
#include "transport/device_traits.hpp"

namespace verbcheck::exec {

// One for the whole run.
class Board {
 public:
  explicit Board(const DeviceTraits& traits);

  DeviceTraits traits() const;
  // For the library.
  std::uint64_t device_time_ns() const {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() -
           clock_offset_ns;
  }

  // How many posts the queue is sure to take, counted from its creation and wrapping. The library posts
  // freely up to here and asks beyond, so that the device alone decides when a queue is full.
  std::atomic_ref<std::uint32_t> allowance(QueueKind kind, Handle queue) {
    return std::atomic_ref(allowances_[slot_of(queue)][static_cast<std::size_t>(kind)]);
  }

  Journal journal;
  alignas(line_size) std::atomic<bool> server_asleep = false;  // Whoever clears it rings the doorbell.
  std::atomic<std::uint32_t> domains = 0;                      // Protection domains allocated.
  alignas(line_size) std::atomic<std::uint64_t> stores = 0;    // How many the device has finished.
  std::atomic<std::uint32_t> stale_regions = 0;  // Those with pages that their process has let go of.
  std::uint64_t clock_offset_ns = 0;  // From the time of the device to the monotonic clock of the programs.
  bool keeps_old_pages = false;  // Otherwise a use of them ends the trial, and their bytes do not matter.
  bool calls_may_fail = false;   // The fault failed-call is on.
  bool ports_may_flap = false;

 private:
  std::array<char, 48> profile_{};
  Guarantees guarantees_;
  Features features_;
  Limits limits_;
  Habits habits_;
  // New shared memory is zero. To write that again would touch every page, for every seed.
  std::array<std::array<std::uint32_t, 3>, max_queues> allowances_;
};

// A copy of the entries of one CQ. The library counts for itself how many it has taken.
class CompletionRing {
 public:
  struct Entry : ibv_wc {
    std::uint64_t time_ns = 0;
    // Unless it is 0, the SEND's bytes are stored only once the server has heard of the poll.
    std::uint64_t deferred_send = 0;
    std::uint32_t source_port = 0;  // For a receive on EFA.
  };

  static std::size_t size_for(std::uint32_t depth) { return line_size + depth * sizeof(Entry); }

  CompletionRing() = default;
  explicit CompletionRing(const Descriptor& memory)
      : mapping_(memory), depth_((mapping_.size() - line_size) / sizeof(Entry)) {}

  std::atomic<std::uint64_t>& added() const {
    return *reinterpret_cast<std::atomic<std::uint64_t>*>(mapping_.data());
  }
  Entry& at(std::uint64_t position) const {
    return reinterpret_cast<Entry*>(mapping_.data() + line_size)[position % depth_];
  }

 private:
  Mapping mapping_;
  std::size_t depth_ = 0;
};

}  // namespace verbcheck::exec
