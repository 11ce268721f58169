#pragma once

#include <condition_variable>

#include "model/check/expander.hpp"
#include "model/check/state_graph.hpp"

namespace verbcheck::model {

// A state that is yet to be expanded.
struct Task {
  StateId id{};
  StatePointer state;
  // It comes from a cycle on which the reduction had put some moves off for ever, so expect more of that.
  bool is_wary = false;
  bool must_be_full = false;
};

// Jobs work on stacks of their own, and come here only when one has run dry.
class WorkPool {
 public:
  void start_round(unsigned jobs) {
    busy_ = jobs;
    hungry_ = 0;
  }

  bool is_anyone_hungry() const { return hungry_.load(std::memory_order_relaxed) > 0; }

  // Gives up every other task of the stack, so that both halves have shallow and deep ones.
  void share(std::vector<Task>& stack);
  // Waits for tasks. False once all jobs have run dry or left.
  bool refill(std::vector<Task>& stack);
  // Hands over what is left of the stack, for the next round.
  void leave(std::vector<Task>& stack);

  std::vector<Task>& tasks() { return tasks_; }  // Between rounds.

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Task> tasks_;
  unsigned busy_ = 0;
  std::atomic<unsigned> hungry_ = 0;
};

}  // namespace verbcheck::model
