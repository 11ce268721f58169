#pragma once

#include "verbcheck/model/check/reduction/footprint.hpp"

namespace verbcheck::model {

// A store that may come, and what is known of its bytes.
struct PossibleStore {
  enum class Content : std::uint8_t { unknown, word, copy };

  BufferId buffer{};
  Span span;
  Content content = Content::unknown;
  std::uint64_t word = 0;  // As Bytes::paint takes it.
  Address source;          // Of the copy's first byte.
};

// A count that may have no bound.
struct Tally {
  static constexpr std::uint32_t many = 1 << 30;

  std::uint32_t count = 0;

  void add(std::uint32_t more) { count = std::min(many, count + more); }
};

// All that may happen while some moves are held back, as far as it is known yet. It only grows.
class Ledger {
 public:
  void open(const Execution& state, const Footprint& footprint);

  // Something may happen that the held moves fear. The rest of the ledger is then incomplete.
  bool is_disturbed() const { return is_disturbed_; }
  // It changes with each addition that could let a thread go further.
  std::uint32_t version() const { return version_; }

  void note(const Access& access) { is_disturbed_ = is_disturbed_ || footprint_->fears(access); }
  // Creating, connecting, registering and the like change what other moves mean, and who may wake up.
  void note_reconfiguring() { is_disturbed_ = true; }
  void note_store(const PossibleStore& store, ThreadId cpu = no_thread);
  // For the lines of a held move that is taken as one, which are no threat to that move.
  void note_own_store(const PossibleStore& store);
  void note_entries(CqId cq, std::uint32_t count);
  void note_signals(SignalId signal, std::uint32_t count);
  void note_arrival(ThreadId thread, BarrierId barrier);

  bool may_store(BufferId buffer, Span span) const;
  std::uint32_t entries(CqId cq) const { return entries_[index_of(cq)].count; }
  std::uint32_t signals(SignalId signal) const { return signals_[index_of(signal)].count; }
  bool may_arrive(ThreadId thread, BarrierId barrier) const;

  // Adds every value that a load of `extent` could find besides the present one. False if some is unknown.
  bool list_values(const Extent& extent, std::vector<std::uint64_t>& values) const;

 private:
  bool list_values(BufferId buffer, Span span, bool follow_copies, std::vector<std::uint64_t>& values) const;

  const Execution* state_ = nullptr;
  const Footprint* footprint_ = nullptr;
  bool is_disturbed_ = false;
  std::uint32_t version_ = 0;
  std::vector<PossibleStore> stores_;
  std::vector<Tally> entries_;
  std::vector<Tally> signals_;
  std::vector<std::pair<ThreadId, BarrierId>> arrivals_;
};

}  // namespace verbcheck::model
