#pragma once

#include <span>

#include "model/host/move.hpp"
#include "transport/operation.hpp"

namespace verbcheck::model {

// A candidate for a persistent set. Its moves are *held*: the analysis assumes that they are not made, and
// computes the future of all others. The flags apply only to a set of one move.
struct Held {
  std::span<const Move> moves;
  // The move has several lines, which are made at once. That is sound if each line in turn is a persistent
  // set. So only the last line is held: the others count as possible, and may wake threads.
  bool as_one = false;
  // It stores into GPU memory, and is to be made together with its arrival there. The future then goes on
  // past the move, up to that arrival.
  bool with_arrival = false;
  // A thread on Arm may load what the move stores, and the analysis must show that it never loads a stale
  // value. The future then continues after the move, until that thread has acquired something later.
  bool is_race_free = false;
  // It is a load, and the caller compares what stores may bring with what it finds now.
  bool ignores_stores = false;
  // It adds an entry to this CQ, and the caller deals with the entries that may come first. They must all be
  // known.
  std::optional<CqId> reordered_cq;
  // Loads and posts that this thread may make as well, each at most once, even if the thread is held.
  std::span<const Operation> besides;
  ThreadId besides_by{};

  bool holds(ThreadId thread) const {
    return std::any_of(moves.begin(), moves.end(), [thread](const Move& move) {
      const auto* step = std::get_if<ThreadStep>(&move);
      return step != nullptr && step->thread == thread;
    });
  }

  bool holds(EventKind kind, std::uint32_t owner, std::uint64_t item) const {
    return std::any_of(moves.begin(), moves.end(), [&](const Move& move) {
      const auto* event = std::get_if<Event>(&move);
      return event != nullptr && event->kind == kind && event->owner == owner && event->item == item;
    });
  }

  template <class Visit>
  void for_each_event(Visit visit) const {
    for (const Move& move : moves) {
      if (const auto* event = std::get_if<Event>(&move)) visit(*event);
    }
  }
};

}  // namespace verbcheck::model
