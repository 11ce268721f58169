#pragma once

#include <span>

#include "verbcheck/model/host/move.hpp"

namespace verbcheck::model {

// The moves that are held back while the future of all others is worked out.
struct Held {
  std::span<const Move> moves;
  // The only move has several lines, and is to be made at once. That is sound if each line in turn could be
  // made alone, so all that is held is its end: the other lines may come, and may wake threads.
  bool as_one = false;

  bool holds(ThreadId thread) const {
    return std::any_of(moves.begin(), moves.end(), [thread](const Move& move) {
      const auto* step = std::get_if<ThreadStep>(&move);
      return step != nullptr && step->thread == thread;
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
