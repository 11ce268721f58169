#include "model/check/pieces.hpp"

#include "model/check/enabled_moves.hpp"

namespace verbcheck::model {
namespace {

// Calls `visit` with the part of `pending` in each aligned unit that `raced` touches.
template <class Visit>
void for_each_unit(Span pending, Span raced, ByteCount unit, Visit visit) {
  const Span common = pending & raced;
  if (common.empty()) return;
  for (ByteCount begin = common.begin - common.begin % unit; begin < common.end; begin += unit)
    visit(pending & Span{begin, begin + unit});
}

// One word goes first. Or one goes last: the words below it go, and with the second cut those above it.
template <class Visit>
void for_each_tear(Span line, Span raced, std::uint8_t cuts, Visit visit) {
  if (cuts == 0) {
    for_each_unit(line, raced, word_size, [&](Span word) {
      visit(word);
      if (word.begin > line.begin) visit(Span{line.begin, word.begin});
    });
  } else if (const ByteCount second = line.begin - line.begin % word_size + word_size;
             cuts < most_cuts && line.begin % line_size != 0 && second < line.end) {
    visit(Span{second, line.end});
  }
}

// The pieces of `pending` that an access of `raced` can tell apart.
template <class Visit>
void for_each_piece(Span pending, Span raced, std::uint8_t cuts, Visit visit) {
  if (raced.size() <= word_size) return for_each_unit(pending, raced, word_size, visit);
  for_each_unit(pending, raced, line_size, [&](Span line) {
    visit(line);
    const ByteCount last_word = (raced.end - 1) / word_size * word_size;
    visit(line & Span{raced.begin / word_size * word_size, last_word + word_size});
    for_each_tear(line, raced, cuts, visit);
  });
}

ByteCount rest_of_word(ByteCount offset) { return word_size - offset % word_size; }

bool has_pieces(const QueuedStore& store) {
  const Span span = store.extent.span;
  if (store.grain == Grain::none) return false;
  return store.follows_sibling ||
         span.size() > (store.grain == Grain::word ? rest_of_word(span.begin) : rest_of_line(span.begin));
}

const op::Copy* copy_at(const Poised& poised) {
  const auto* copy =
      poised.readiness == Readiness::ready ? std::get_if<op::Copy>(&poised.operation) : nullptr;
  return copy != nullptr && copy->size > rest_of_word(copy->from.offset) ? copy : nullptr;
}

}  // namespace

void Pieces::find(const Execution& state, std::span<const Poised> threads) {
  state_ = &state;
  moves_.clear();
  bool has_racers = false;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    const op::Copy* copy = copy_at(threads[i]);
    if (copy == nullptr && std::ranges::none_of(state.machine().store_queue(thread).stores(), has_pieces))
      continue;
    if (!std::exchange(has_racers, true)) find_racers(threads);
    find_in_queue(thread);
    if (copy != nullptr) find_in_copy(thread, *copy);
  }
}

void Pieces::find_racers(std::span<const Poised> threads) {
  const Machine& machine = state_->machine();
  racers_.clear();
  for (std::size_t i = 0; i < threads.size(); ++i) {
    if (threads[i].readiness < Readiness::spinning) continue;
    const auto thread = id_at<ThreadId>(i);
    const Operation& operation = threads[i].operation;
    const bool stores = std::holds_alternative<op::CpuAtomic>(operation);
    const bool may_tear = std::holds_alternative<op::Copy>(operation) && machine.is_weak(thread);
    for (const Extent& extent : machine.loaded_by({thread}, operation))
      racers_.push_back({extent, stores, thread, may_tear});
    const auto* store = std::get_if<op::Store>(&operation);
    if (store == nullptr || store->order != MemoryOrder::full) continue;
    if (const auto extent = machine.reach(store->at, store->size, false))
      racers_.push_back({*extent, true, thread});
  }
  events_.clear();
  machine.list_events(events_);
  for (const Event& event : events_) {
    if (event.kind == EventKind::drain_store) {
      const auto thread = id_at<ThreadId>(event.owner);
      racers_.push_back({machine.touched_by(machine.first_line(event)).extents.front(), true, thread,
                         machine.store_queue(thread).stores()[event.item].grain == Grain::word});
      continue;
    }
    const Machine::Touched touched = machine.touched_by(event);
    for (const Extent& extent : touched.extents) racers_.push_back({extent, touched.stores, std::nullopt});
  }
}

void Pieces::find_in_queue(ThreadId thread) {
  const Machine& machine = state_->machine();
  const StoreQueue& queue = machine.store_queue(thread);
  for (std::size_t index = 0; index < queue.stores().size(); ++index) {
    const QueuedStore& store = queue.stores()[index];
    if (!has_pieces(store)) continue;
    const Span pending = store.extent.span;
    const auto offer = [&](Span piece) {
      const Event drain{EventKind::drain_store, static_cast<std::uint32_t>(thread), index,
                        Span{piece.begin - pending.begin, piece.end - pending.begin}};
      const bool is_in_turn = (!store.follows_sibling || store.write_combining) &&
                              drain.bytes == Span{0, std::min(pending.size(), rest_of_line(pending.begin))};
      if (!is_in_turn && machine.allows(drain)) add(drain);
    };
    for (const Racer& racer : racers_) {
      if (racer.thread == thread || !racer.extent.overlaps(store.extent)) continue;
      if (store.grain == Grain::line) {
        for_each_unit(pending, racer.extent.span, line_size, offer);
      } else {
        // Wait until the whole copy is queued. Tearing it then gives the same outcomes, and counts all its
        // cuts together.
        const bool stays_whole = queue.awaits_siblings(index) || racer.may_tear;
        for_each_piece(pending, racer.extent.span, stays_whole ? most_cuts : store.cuts, offer);
      }
    }
  }
}

void Pieces::find_in_copy(ThreadId thread, const op::Copy& copy) {
  const Machine& machine = state_->machine();
  const Cpu& cpu = machine.cpu(thread);
  const auto whole = machine.reach(copy, {thread, true});
  const auto first = machine.reach(copy, {thread});
  if (!whole || !first || whole->second.span.size() != copy.size) return;
  const Extent& target = whole->first;
  const Extent& source = whole->second;

  const ByteCount start = source.span.begin;
  SpanSet left;
  left.add(source.span);
  for (const Span done : cpu.copied) left.remove({start + done.begin, start + done.end});
  const auto offer = [&](Span piece) {
    if (piece == first->second.span) return;
    ThreadStep step{.thread = thread, .part = {piece.begin - start, piece.end - start}};
    for (; state_->allows(step); ++step.choice) add(step);
  };
  const auto race_with = [&](Span raced, std::uint8_t cuts) {
    for (const Span pending : left) for_each_piece(pending, raced, cuts, offer);
  };

  // On Arm a word need not go early to miss a store: it can be stale, apart from the rest of its line.
  const ArmOrder* order = cpu.weak();
  for (std::size_t i = 0; order != nullptr && i < order->stale.values().size(); ++i) {
    const Extent& stale = order->stale.values()[i].extent;
    if (stale.overlaps(first->second)) race_with(stale.span & first->second.span, cpu.copy_cuts);
  }
  for (const Racer& racer : racers_) {
    if (racer.thread == thread) continue;
    const Span span = racer.extent.span;
    if (order == nullptr && racer.stores && racer.extent.overlaps(source))
      race_with(span, racer.may_tear ? most_cuts : cpu.copy_cuts);
    // Whoever sees a word of the target may go on to change the rest of the source.
    if (span.size() <= word_size && racer.extent.overlaps(target)) {
      const Span seen = span & target.span;
      race_with({seen.begin - target.span.begin + start, seen.end - target.span.begin + start}, most_cuts);
    }
  }
}

void Pieces::add(const Move& move) {
  // Duplicates come from other accesses that race with the same store, so they are near each other in the
  // list.
  constexpr std::size_t most_compared = 256;
  const auto recent = std::span(moves_).last(std::min(moves_.size(), most_compared));
  if (std::ranges::find(recent, move) == recent.end()) moves_.push_back(move);
}

}  // namespace verbcheck::model
