// A second job loads the program for the next seed while a seed runs, for as long as that pays. Loading is
// about half of a short run. The jobs share this object.
#pragma once

#include <algorithm>
#include <chrono>

#include "cli/exec/job_waits.hpp"
#include "exec/supervisor/trial.hpp"

namespace verbcheck::cli {

class LoadingAhead {
 public:
  using Clock = std::chrono::steady_clock;

  bool is_on() const { return !is_off_; }
  void turn_off() { is_off_ = true; }

  // `start` moves on by the time that the run waits for its turn.
  exec::TrialResult run_in_turn(const exec::Trial& trial, exec::Conditions conditions, Turn turn,
                                Clock::time_point& start);

  // Only the job whose run goes on calls these two. On a busy machine, a job can wait longer for a core than
  // loading takes.
  void note_start(Clock::duration loading_time, Clock::time_point now) {
    shortest_loading_ = std::min(shortest_loading_, loading_time);
    if (last_end_ == Clock::time_point()) return;
    loss_ = std::max(loss_ + (now - last_end_) - shortest_loading_, Clock::duration());
    if (loss_ > most_loss) turn_off();
  }
  void note_end(Clock::time_point now) { last_end_ = now; }

 private:
  class Early;

  static constexpr std::chrono::milliseconds most_loss{20};

  std::optional<exec::TrialResult> load_and_run(const exec::Trial& trial, exec::Conditions conditions,
                                                Turn turn, Early& early, Clock::time_point& start);

  std::atomic<bool> is_off_ = false;
  SharedCount early_runs_ = 0;  // Those that may have a process before their turn.
  Clock::duration shortest_loading_ = Clock::duration::max();
  Clock::duration loss_{};
  Clock::time_point last_end_;
};

}  // namespace verbcheck::cli
