#include "model/check/reduction/future.hpp"

namespace verbcheck::model {
namespace {

constexpr std::size_t most_listed_entries = 64;
constexpr std::uint32_t most_unordered_entries = 4;

std::uint64_t value_in(std::uint64_t word, Span span) {
  const std::uint64_t value = std::rotr(word, static_cast<int>(8 * (span.begin % word_size)));
  return span.size() == word_size ? value : value & ((std::uint64_t{1} << (8 * span.size())) - 1);
}

}  // namespace

void Future::open(const Execution& state, const Footprint& footprint, std::optional<CqId> listed_cq) {
  state_ = &state;
  listed_cq_ = listed_cq;
  footprint_ = &footprint;
  conflict_.reset();
  is_late_ = false;
  stores_.clear();
  cqs_.assign(state.device().cqs().size(), {});
  entries_.clear();
  raising_nodes_.clear();
  signals_.assign(state.machine().layout().signals.size(), {});
  arrivals_.clear();
}

void Future::pass_held_move(const Footprint& footprint) {
  footprint_ = &footprint;
  is_late_ = true;
  early_store_count_ = stores_.size();
  for (CqFuture& cq : cqs_) cq.early_count = cq.entries.count;
  ++version_;
}

void Future::note_store(const PossibleStore& store) {
  note({Use::write, resource(store.buffer), store.span, store.cpu});
  if (minds(Use::order_point)) note({Use::order_point, viewers_of(state_->machine(), store.buffer)});
  note_own_store(store);
}

void Future::note_own_store(const PossibleStore& store) {
  if (store.span.empty()) return;
  stores_.push_back(store);
  ++version_;
}

void Future::note_entries(CqId cq, std::uint32_t count) {
  note({Use::add_entry, channel(state_->device(), cq)});
  note({Use::order_point, resource(state_->device().cqs()[index_of(cq)].node)});
  cqs_[index_of(cq)].entries.add(count);
  ++version_;
}

std::uint64_t Future::list_entry(const PossibleEntry& entry, bool is_ordered) {
  CqFuture& cq = cqs_[index_of(entry.cq)];
  if (entries_.size() == most_listed_entries || (!is_ordered && ++cq.unordered > most_unordered_entries))
    note_unknown_entries(entry.cq);
  if (cq.has_unknown) return 0;
  entries_.push_back(entry);
  entries_.back().is_late = is_late_;
  ++version_;
  return std::uint64_t{1} << (entries_.size() - 1);
}

void Future::note_unknown_entries(CqId cq) {
  if (cq == listed_cq_) note_anything();
  if (!std::exchange(cqs_[index_of(cq)].has_unknown, true)) ++version_;
}

void Future::note_async_event(NodeId node) {
  if (may_raise(node)) return;
  note({Use::async_event, resource(node)});
  raising_nodes_.push_back(node);
  ++version_;
}

void Future::note_signals(SignalId signal, std::uint32_t count) {
  signals_[index_of(signal)].add(count);
  ++version_;
}

void Future::note_arrival(ThreadId thread, BarrierId barrier) {
  if (may_arrive(thread, barrier)) return;
  arrivals_.emplace_back(thread, barrier);
  ++version_;
}

bool Future::may_arrive(ThreadId thread, BarrierId barrier) const {
  return std::ranges::count(arrivals_, std::pair{thread, barrier}) != 0;
}

bool Future::may_store(BufferId buffer, Span span, ThreadId except) const {
  return std::ranges::any_of(stores_, [&](const PossibleStore& store) {
    return store.buffer == buffer && store.span.overlaps(span) &&
           (except == no_thread || store.cpu != except);
  });
}

bool Future::list_values(const Extent& extent, ThreadId loader, std::vector<PossibleValue>& values) const {
  const BufferId buffer = state_->machine().memory().buffer_of(extent.pages);
  for (std::size_t i = 0; i < stores_.size(); ++i) {
    const PossibleStore& store = stores_[i];
    if (store.buffer != buffer || !store.span.overlaps(extent.span)) continue;
    if (!store.span.contains(extent.span) || store.content == PossibleStore::Content::unknown) return false;
    // A thread can load its own store early.
    const bool is_late = is_late_ && i >= early_store_count_ && store.cpu != loader;
    if (store.content == PossibleStore::Content::word) {
      values.push_back({value_in(store.word, extent.span), is_late});
    } else if (!list_copied(store, extent.span, is_late, values)) {
      return false;
    }
  }
  return true;
}

// Only a source within one line is read at one moment, and only a buffer's first pages are sure to be those
// of its registration.
bool Future::list_copied(const PossibleStore& copy, Span span, bool is_late,
                         std::vector<PossibleValue>& values) const {
  const Address source{copy.source.buffer, copy.source.offset + span.begin - copy.span.begin};
  const std::optional<Extent> read = state_->machine().reach(source, span.size(), false);
  if (!read || read->span.size() != span.size() || index_of(read->pages) != index_of(source.buffer))
    return false;
  values.push_back({state_->machine().memory().bytes(read->pages).load(source.offset, span.size()), is_late});
  for (const PossibleStore& store : stores_) {
    if (store.buffer != source.buffer || !store.span.overlaps(read->span)) continue;
    if (!store.span.contains(read->span) || store.content != PossibleStore::Content::word) return false;
    values.push_back({value_in(store.word, read->span), is_late});
  }
  return true;
}

}  // namespace verbcheck::model
