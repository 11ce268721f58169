#include "verbcheck/model/check/reduction/ledger.hpp"

namespace verbcheck::model {
namespace {

std::uint64_t value_in(std::uint64_t word, Span span) {
  const std::uint64_t value = std::rotr(word, static_cast<int>(8 * (span.begin % word_size)));
  return span.size() == word_size ? value : value & ((std::uint64_t{1} << (8 * span.size())) - 1);
}

}  // namespace

void Ledger::open(const Execution& state, const Footprint& footprint) {
  state_ = &state;
  footprint_ = &footprint;
  is_disturbed_ = false;
  stores_.clear();
  entries_.assign(state.device().cqs().size(), {});
  signals_.assign(state.machine().layout().signals.size(), {});
  arrivals_.clear();
}

void Ledger::note_store(const PossibleStore& store, ThreadId cpu) {
  note({Use::write, resource(store.buffer), store.span, cpu});
  note_own_store(store);
}

void Ledger::note_own_store(const PossibleStore& store) {
  if (store.span.empty()) return;
  stores_.push_back(store);
  ++version_;
}

void Ledger::note_entries(CqId cq, std::uint32_t count) {
  note({Use::add_entry, channel(state_->device(), cq)});
  entries_[index_of(cq)].add(count);
  ++version_;
}

void Ledger::note_signals(SignalId signal, std::uint32_t count) {
  signals_[index_of(signal)].add(count);
  ++version_;
}

void Ledger::note_arrival(ThreadId thread, BarrierId barrier) {
  if (may_arrive(thread, barrier)) return;
  arrivals_.emplace_back(thread, barrier);
  ++version_;
}

bool Ledger::may_arrive(ThreadId thread, BarrierId barrier) const {
  return std::find(arrivals_.begin(), arrivals_.end(), std::pair{thread, barrier}) != arrivals_.end();
}

bool Ledger::may_store(BufferId buffer, Span span) const {
  return std::any_of(stores_.begin(), stores_.end(), [&](const PossibleStore& store) {
    return store.buffer == buffer && store.span.overlaps(span);
  });
}

bool Ledger::list_values(const Extent& extent, std::vector<std::uint64_t>& values) const {
  return list_values(state_->machine().memory().buffer_of(extent.pages), extent.span, true, values);
}

bool Ledger::list_values(BufferId buffer, Span span, bool follow_copies,
                         std::vector<std::uint64_t>& values) const {
  for (const PossibleStore& store : stores_) {
    if (store.buffer != buffer || !store.span.overlaps(span)) continue;
    if (!store.span.contains(span) || store.content == PossibleStore::Content::unknown) return false;
    if (store.content == PossibleStore::Content::word) {
      values.push_back(value_in(store.word, span));
      continue;
    }
    // Only a source within one line is read at one moment, and only a buffer's first pages are sure to be
    // those of its registration.
    const Address source{store.source.buffer, store.source.offset + span.begin - store.span.begin};
    const std::optional<Extent> from = state_->machine().reach(source, span.size(), false);
    if (!follow_copies || !from || from->span.size() != span.size() ||
        index_of(from->pages) != index_of(source.buffer)) {
      return false;
    }
    values.push_back(state_->machine().memory().bytes(from->pages).load(source.offset, span.size()));
    if (!list_values(source.buffer, from->span, false, values)) return false;
  }
  return true;
}

}  // namespace verbcheck::model
