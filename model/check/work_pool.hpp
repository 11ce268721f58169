#pragma once

#include <condition_variable>

#include "model/check/expander.hpp"
#include "model/check/state_graph.hpp"

namespace verbcheck::model {

// A state that is yet to be expanded.
struct Task {
  StateId id{};
  StatePointer state;
  // It comes from a cycle on which the reduction postponed some moves for ever. Its successors may be on such
  // cycles too.
  bool follows_postponing_cycle = false;
  bool must_be_full = false;
};

// Work sharing. Each job has its own stack of tasks, and uses the pool only when a stack is empty.
class WorkPool {
 public:
  void start_round(unsigned jobs) {
    busy_ = jobs;
    idle_ = 0;
  }

  bool has_idle_job() const { return idle_.load(std::memory_order_relaxed) > 0; }

  // Moves every second task of the stack to the pool, so that both halves have shallow and deep tasks.
  void share(std::vector<Task>& stack);
  // Waits for tasks. False once every job has an empty stack or has left.
  bool refill(std::vector<Task>& stack);
  // Hands over what is left of the stack, for the next round.
  void leave(std::vector<Task>& stack);

  std::vector<Task>& tasks() { return tasks_; }  // Between rounds.

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Task> tasks_;
  unsigned busy_ = 0;
  std::atomic<unsigned> idle_ = 0;
};

}  // namespace verbcheck::model
