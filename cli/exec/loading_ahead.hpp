// Whether a second job should load the program for the next seed while a seed runs. Loading is about half of
// a short run. The jobs share this object, and only the one whose run goes on changes it.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace verbcheck::cli {

class LoadingAhead {
 public:
  using Clock = std::chrono::steady_clock;

  bool is_on() const { return !is_off_; }
  void turn_off() { is_off_ = true; }

  // On a busy machine, a job can wait longer for a core than loading takes.
  void note_start(Clock::duration loading_time, Clock::time_point now) {
    shortest_loading_ = std::min(shortest_loading_, loading_time);
    if (last_end_ == Clock::time_point()) return;
    loss_ = std::max(loss_ + (now - last_end_) - shortest_loading_, Clock::duration());
    if (loss_ > most_loss) turn_off();
  }
  void note_end(Clock::time_point now) { last_end_ = now; }

 private:
  static constexpr std::chrono::milliseconds most_loss{20};

  std::atomic<bool> is_off_ = false;
  Clock::duration shortest_loading_ = Clock::duration::max();
  Clock::duration loss_{};
  Clock::time_point last_end_;
};

}  // namespace verbcheck::cli
