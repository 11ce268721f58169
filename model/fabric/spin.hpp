// Finds spin loops: steps without effect that bring a thread back to an equal state. Such a thread need not
// run until something that it reads has changed.
#pragma once

#include <optional>
#include <utility>

#include "model/fabric/watches.hpp"
#include "transport/program.hpp"

namespace verbcheck::model::fabric {

// A step that changed nothing but the thread's own state.
struct IdleStep {
  std::optional<Topic> read;
  std::int64_t reply = 0;
  double cost = 0;
  double work = 0;  // The part of the cost that counts as being busy.
  bool reads_clock = false;
};

class SpinFinder {
 public:
  enum class Verdict : std::uint8_t {
    runs,     // Nothing is known: the step takes its time.
    repeats,  // It went as in the loop's last pass. It takes no time, since waking has paid for the pass.
    spins,    // A whole pass, made in one instant, has changed nothing.
    waits_for_clock,  // A pass has changed nothing, but has read the clock.
  };

  Verdict note(const IdleStep& idle_step, const ThreadState& after);
  void forget() { phase_ = Phase::idle; }

  // Once a loop has been found.
  const std::vector<IdleStep>& pass() const { return pass_; }
  double period() const { return period_; }
  // The time that was counted as work before the loop was recognised. Reading it clears it.
  double take_spin_work() { return std::exchange(spin_work_, 0); }

 private:
  enum class Phase : std::uint8_t { idle, searching, replaying };

  Verdict anchor_at(const ThreadState& state, std::size_t limit);
  Verdict found_loop();

  Phase phase_ = Phase::idle;
  ThreadState anchor_;
  std::vector<IdleStep> pass_;  // Since the anchor.
  std::size_t anchor_limit_ = 0;
  std::size_t replayed_ = 0;
  double period_ = 0;
  double spin_work_ = 0;
};

}  // namespace verbcheck::model::fabric
