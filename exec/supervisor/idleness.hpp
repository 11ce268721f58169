// How time passes for threads that only wait.
//
// While the device or another thread is at work, a thread whose polls find nothing naps until something
// changes. When nobody is, it polls on, since it may be counting its polls or watching a clock. Its passes
// then take longer and longer, so that a hang reaches the stall limit in a fraction of a second.
#pragma once

#include <algorithm>
#include <cmath>

#include "exec/supervisor/threads.hpp"

namespace verbcheck::exec {

class Idleness {
 public:
  static constexpr Time longest_nap_ns = 1'000'000;

  // Where the seed adds delays anyway, naps grow faster, which saves many turns.
  explicit Idleness(bool keeps_true_times) : keeps_true_times_(keeps_true_times) {}

  void reset() { work_ = 0; }
  // Polling threads have been seen to pass work to each other. Each such step waits for a turn, so turns stay
  // short from now on.
  void note_working_loops() { loops_pass_work_ = true; }
  // Counts idle work. Returns true once, just before passes begin to be stretched.
  bool add(std::uint64_t work) {
    const bool was_natural = work_ <= natural_work;
    work_ += work;
    return was_natural && work_ > natural_work;
  }

  // `horizon` is when the next thread that does not poll is due.
  Grant grant(const Thread& thread, bool is_anybody_working, bool is_only_one_idle, Time horizon) const {
    const double doublings = (static_cast<double>(work_) - natural_work) / work_to_double;
    const double slowdown = 1 + static_cast<double>(work_) / work_to_add_a_unit;
    const auto unit =
        static_cast<Time>(natural_unit_ns * slowdown * std::exp2(std::clamp(doublings, 0.0, most_doublings)));
    const std::uint64_t growing = is_only_one_idle ? lone_budget : loops_pass_work_ ? 0 : work_ / 1024;
    if (!is_anybody_working)
      return {horizon, std::max(least_budget, static_cast<std::int64_t>(growing)), unit};
    const auto polls =
        static_cast<std::int64_t>(std::min(polls_before_nap + thread.slot.idle_streak / 4, most_polls));
    return {no_deadline, polls, work_ > natural_work ? unit : 0};
  }

  // Both have a bound, since a loop may be counting its passes while others work on and on.
  Time nap(Time idle_for) const {
    return std::clamp<Time>(keeps_true_times_ ? idle_for / 4 : 4 * std::min(idle_for, longest_nap_ns),
                            shortest_nap_ns, longest_nap_ns);
  }
  Time oversleep(Time idle_for) const { return std::min(nap(idle_for), longest_oversleep_ns); }

  // Which atomic instruction a thread that has long been idle is to hand over at, or 0. See Grant.
  static std::uint8_t atomic_to_stop_at(std::uint64_t idle_turns) {
    constexpr std::uint64_t first_turn = 24;
    constexpr std::uint64_t places = 8;
    constexpr std::uint64_t spacing = 63;
    const bool is_due =
        idle_turns >= first_turn && (idle_turns < first_turn + places || idle_turns % spacing == 0);
    return is_due ? 1 + idle_turns % places : 0;
  }

 private:
  static constexpr std::uint64_t natural_work = 12'000'000;  // So a loop of ten million polls is left alone.
  static constexpr double work_to_add_a_unit = 250'000;      // Gently, for a loop that waits for a deadline.
  static constexpr double work_to_double = 400'000;
  static constexpr double most_doublings = 24;
  static constexpr double natural_unit_ns = 20;
  static constexpr std::int64_t least_budget = 256;
  static constexpr std::uint64_t lone_budget = 32768;
  static constexpr std::uint64_t polls_before_nap = 32;
  static constexpr std::uint64_t most_polls = 240;
  static constexpr Time shortest_nap_ns = 1000;
  static constexpr Time longest_oversleep_ns = 200'000;

  bool keeps_true_times_;
  bool loops_pass_work_ = false;
  std::uint64_t work_ = 0;  // Of all threads, since one last made progress.
};

}  // namespace verbcheck::exec
