#pragma once

#include "model/check/reduction/footprint.hpp"

namespace verbcheck::model {

// A store that may come, and what is known of its bytes.
struct PossibleStore {
  enum class Content : std::uint8_t { unknown, word, copy };

  BufferId buffer{};
  Span span;
  Content content = Content::unknown;
  std::uint64_t word = 0;  // As Bytes::paint takes it.
  Address source;          // Of the copy's first byte.
  ThreadId cpu = no_thread;
};

struct PossibleValue {
  std::uint64_t value = 0;
  bool is_late = false;
};

// A completion that may come.
struct PossibleEntry {
  CqId cq{};
  Completion completion;
  std::uint64_t after = 0;  // A bit for an entry that must come before it, by its index.
  bool may_repeat = false;  // It stands for any number of its kind.
  bool is_late = false;
};

// A count that may have no bound.
struct Tally {
  static constexpr std::uint32_t many = 1 << 30;

  std::uint32_t count = 0;

  void add(std::uint32_t more) { count = std::min(many, count + more); }
};

// An over-approximation of all that may happen while the held moves are not made. The analysis only adds to
// it.
class Future {
 public:
  static constexpr std::uint32_t every_move = 0xffffffff;

  // An unknown entry in `listed_cq` counts as a conflict.
  void open(const Execution& state, const Footprint& footprint, std::optional<CqId> listed_cq = std::nullopt);
  // Accesses that are noted after this call come after the held move, and are called late. They are tested
  // only against `footprint`.
  void pass_held_move(const Footprint& footprint);
  bool is_late() const { return is_late_; }

  // The index of a held move that something conflicts with, or `every_move`. The rest is then incomplete.
  std::optional<std::uint32_t> conflict() const { return conflict_; }
  // It changes with each addition that could let a thread go further.
  std::uint32_t version() const { return version_; }
  void mark_changed() { ++version_; }
  bool minds(Use use) const { return footprint_->has(use); }

  void note(const Access& access) {
    if (minds(access.use) && !conflict_) conflict_ = footprint_->find(access);
  }
  // For what the analysis cannot follow, such as the creation of a queue.
  void note_anything() { conflict_ = every_move; }
  void note_store(const PossibleStore& store);
  // Notes a store that conflicts with nothing but may wake a thread: a line of the held move, or a store that
  // stays queued.
  void note_own_store(const PossibleStore& store);
  // A count of entries, each of which must also be listed, or else be noted as unknown.
  void note_entries(CqId cq, std::uint32_t count);
  // Returns its bit for PossibleEntry::after. Few are kept whose order is open, since each doubles the paths.
  std::uint64_t list_entry(const PossibleEntry& entry, bool is_ordered);
  void note_unknown_entries(CqId cq);
  void note_async_event(NodeId node);
  void note_signals(SignalId signal, std::uint32_t count);
  void note_arrival(ThreadId thread, BarrierId barrier);

  bool may_store(BufferId buffer, Span span, ThreadId except = no_thread) const;
  std::uint32_t entry_count(CqId cq) const { return cqs_[index_of(cq)].entries.count; }
  std::uint32_t early_entry_count(CqId cq) const { return cqs_[index_of(cq)].early_count; }
  bool has_unknown_entries(CqId cq) const { return cqs_[index_of(cq)].has_unknown; }
  const std::vector<PossibleEntry>& entries() const { return entries_; }
  bool may_raise(NodeId node) const { return std::ranges::count(raising_nodes_, node) != 0; }
  std::uint32_t signals(SignalId signal) const { return signals_[index_of(signal)].count; }
  bool may_arrive(ThreadId thread, BarrierId barrier) const;

  // Adds every value that stores may bring to a load of `extent`. False if some is unknown.
  bool list_values(const Extent& extent, ThreadId loader, std::vector<PossibleValue>& values) const;

 private:
  struct CqFuture {
    Tally entries;
    std::uint32_t early_count = Tally::many;
    std::uint32_t unordered = 0;
    bool has_unknown = false;
  };

  bool list_copied(const PossibleStore& copy, Span span, bool is_late,
                   std::vector<PossibleValue>& values) const;

  const Execution* state_ = nullptr;
  const Footprint* footprint_ = nullptr;
  std::optional<CqId> listed_cq_;
  std::optional<std::uint32_t> conflict_;
  std::uint32_t version_ = 0;
  bool is_late_ = false;
  std::size_t early_store_count_ = 0;
  std::vector<PossibleStore> stores_;
  std::vector<CqFuture> cqs_;
  std::vector<PossibleEntry> entries_;
  std::vector<NodeId> raising_nodes_;
  std::vector<Tally> signals_;
  std::vector<std::pair<ThreadId, BarrierId>> arrivals_;
};

}  // namespace verbcheck::model
