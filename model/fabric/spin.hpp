// Finds the loops in which a thread learns nothing: passes of steps without effect that come back to an equal
// state. Such a thread need not run until something that it reads has changed.
#pragma once

#include <optional>
#include <utility>

#include "model/fabric/watches.hpp"
#include "transport/program.hpp"

namespace verbcheck::model::fabric {

// A step that changed nothing but the thread's own state.
struct Glance {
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
    spins,    // A whole pass, made in one instant, has learnt nothing.
    dozes,    // A pass has learnt nothing but the time.
  };

  Verdict note(const Glance& glance, const ThreadState& after);
  void forget() { phase_ = Phase::idle; }

  // Once a loop has been found.
  const std::vector<Glance>& pass() const { return pass_; }
  double period() const { return period_; }
  // What the pass that gave the loop away had counted as work. Reading it clears it.
  double take_false_work() { return std::exchange(false_work_, 0); }

 private:
  enum class Phase : std::uint8_t { idle, searching, replaying };

  Verdict anchor_at(const ThreadState& state, std::size_t patience);
  Verdict found_loop();

  Phase phase_ = Phase::idle;
  ThreadState anchor_;
  std::vector<Glance> pass_;  // Since the anchor.
  std::size_t patience_ = 0;
  std::size_t replayed_ = 0;
  double period_ = 0;
  double false_work_ = 0;
};

}  // namespace verbcheck::model::fabric
