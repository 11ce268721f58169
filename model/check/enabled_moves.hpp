#pragma once

#include "model/check/pieces.hpp"

namespace verbcheck::model {

enum class Readiness : std::uint8_t {
  stopped,
  blocked,
  spinning,  // Its step leads back to the same state, so it counts as blocked.
  ready,
};

struct Poised {
  Operation operation;
  Readiness readiness = Readiness::stopped;
  std::vector<ThreadStep> weak_steps;  // Empty unless Execution::has_weak_steps.
};

// What can happen next in one state.
class EnabledMoves {
 public:
  // With `reduced`, two kinds of move are left out. One is a second placement of bytes that memory still
  // contains, which changes nothing. The other is a load on Arm whose result an older value also gives.
  void read(const Execution& state, bool reduced, Coverage* coverage = nullptr);

  const std::vector<Poised>& threads() const { return threads_; }
  const Poised& thread(ThreadId id) const { return threads_[index_of(id)]; }
  const std::vector<Event>& events() const { return events_; }  // Each event covers as many lines as it can.
  const std::vector<Move>& pieces() const { return pieces_.moves(); }

  std::size_t size() const;                      // Ready threads and events.
  bool can_go_on() const { return can_go_on_; }  // A move that is not optional is enabled.
  bool is_end() const { return is_end_; }

  // Lists every move, split into single lines and single choices.
  void list_all(const Execution& state, std::vector<Move>& moves) const;
  void list_steps(const Execution& state, ThreadId id, std::vector<Move>& moves) const;
  void list_lines(const Execution& state, const Event& event, std::vector<Move>& moves) const;

  // Throws Violation.
  void apply(Execution& state, const Move& move, Coverage* coverage) const;

 private:
  Readiness readiness_of(const Execution& state, ThreadId id, bool reduced, Coverage* coverage);
  bool keep_weakest_loads(const Execution& state, ThreadId id, Coverage* coverage);
  void drop_idle_repeats(const Execution& state);

  std::vector<Poised> threads_;
  std::vector<Event> events_;
  Pieces pieces_;
  bool can_go_on_ = false;
  bool is_end_ = false;
  ThreadState after_;
  mutable std::vector<Event> lines_;
};

// The values that a thread's next ReadClock may return, in nanoseconds and ascending.
std::vector<std::uint64_t> readings(const Execution& state, ThreadId thread);

// A step has more alternatives than a search can hold.
class TooManyChoices : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace verbcheck::model
