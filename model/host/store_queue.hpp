#pragma once

#include "model/device/queues.hpp"
#include "model/host/stale_values.hpp"
#include "transport/layout.hpp"

namespace verbcheck::model {

// The pieces of one step's stores that may leave in any order.
enum class Grain : std::uint8_t {
  none,  // Its lines leave upwards.
  line,  // A fill on Arm, or of GPU memory.
  word,  // A copy.
};

struct QueuedStore {
  Extent extent;
  std::uint64_t word = 0;  // As Bytes::paint takes it.
  bool release = false;
  bool write_combining = false;
  bool on_gpu = false;     // Even on x86, later stores can pass it.
  bool is_atomic = false;  // Its atomic has loaded the word, so nothing else may store there first.
  Grain grain = Grain::none;
  Copying polled = Copying::nothing;  // Set where a poll copies a small SEND that came to `responder`.
  QpId responder{};
  StoreOrigin origin;  // On Arm.

  // The queue sets these itself.
  bool follows_sibling = false;  // The store before it is of the same step, and is not ordered with it.
  bool precedes_fence = false;
  std::uint8_t cuts = 0;  // How often it or a sibling has been cut inside a line, up to `most_cuts`.

  bool covers(const Extent& other) const {
    return extent.pages == other.pages && extent.span.contains(other.span);
  }
};

// Two cuts are enough to take one word out of a line. A search makes no more for a racing access that is
// wider than a word.
inline constexpr std::uint8_t most_cuts = 2;

// `cuts`, once `part` has been taken out of `whole`.
std::uint8_t cuts_after(std::uint8_t cuts, Span whole, Span part);

// A thread's stores that others cannot see yet.
class StoreQueue {
 public:
  const InlineList<QueuedStore, 2>& stores() const { return stores_; }
  bool empty() const { return stores_.empty(); }
  bool has_cached_stores() const;
  // Whether on x86 a further store that is no release would have to wait.
  bool holds_back_stores() const;
  bool may_leave(std::size_t index, CpuModel cpu) const;
  // Siblings are the stores of one step. Whether the thread has yet to add siblings of this store.
  bool awaits_siblings(std::size_t index) const;

  // Those with a grain are siblings, until `end_step`.
  void push(QueuedStore store);
  void end_step() { is_step_open_ = false; }
  // No later store passes those that are in the queue.
  void fence();
  // Takes some bytes of a store, counted from its first, out of the queue.
  QueuedStore take(std::size_t index, Span bytes);
  void clear() { *this = {}; }

  bool overlaps(const Extent& extent) const;
  // The thread's own loads see its stores at once.
  void forward(const Extent& extent, Bytes& bytes) const;

  void describe(Fingerprint& print) const;

 private:
  void erase(std::size_t index);
  void set_cuts(std::size_t index, std::uint8_t cuts);

  InlineList<QueuedStore, 2> stores_;
  bool is_step_open_ = false;  // The last store is of the step that the thread is in.
};

}  // namespace verbcheck::model
