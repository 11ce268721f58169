#pragma once

#include "model/host/execution.hpp"

namespace verbcheck::model {

struct Poised;

// The words of a copy go in any order, and so do the lines of a fill on Arm or in GPU memory. A search takes
// them upwards, a line at a time, and takes a piece out of turn only for another move that could be made now
// and would race with it. A piece that nobody is about to touch can as well wait until somebody is.
//
// For a racing access of up to a word, that loses nothing. A wider one could see any subset of the words, so
// it gets every subset of the lines, with one word of the copy ahead of its line or behind it.
class Pieces {
 public:
  void find(const Execution& state, std::span<const Poised> threads);
  const std::vector<Move>& moves() const { return moves_; }

 private:
  struct Racer {
    Extent extent;
    bool stores = false;
    std::optional<ThreadId> thread;
    bool may_tear = false;  // It is part of a copy that is torn for this race, so the other side need not be.
  };

  void find_racers(std::span<const Poised> threads);
  void find_in_queue(ThreadId thread);
  void find_in_copy(ThreadId thread, const op::Copy& copy);
  void add(const Move& move);

  const Execution* state_ = nullptr;
  std::vector<Event> events_;
  std::vector<Racer> racers_;
  std::vector<Move> moves_;
};

}  // namespace verbcheck::model
