#include "cli/exec/loading_ahead.hpp"

#include <unistd.h>

#include <utility>

namespace verbcheck::cli {

// Counts a run among the early ones, until it is told otherwise or ends.
class LoadingAhead::Early {
 public:
  explicit Early(SharedCount& early_runs) : early_runs_(early_runs) { ++early_runs_; }
  Early(const Early&) = delete;
  Early& operator=(const Early&) = delete;
  ~Early() { end(); }

  void end() {
    if (!std::exchange(has_ended_, true)) --early_runs_;
  }

 private:
  SharedCount& early_runs_;
  bool has_ended_ = false;
};

exec::TrialResult LoadingAhead::run_in_turn(const exec::Trial& trial, exec::Conditions conditions, Turn turn,
                                            Clock::time_point& start) {
  Early early(early_runs_);  // First, so that a job which turns loading ahead off now waits for this one.
  conditions.before_listing = [&] {
    early.end();
    turn_off();
    await_count(
        early_runs_, [](std::uint32_t runs) { return runs == 0; }, std::chrono::milliseconds(1));
  };
  if (is_on()) {
    if (auto result = load_and_run(trial, conditions, turn, early, start)) return std::move(*result);
  }
  early.end();
  turn.await();
  start = Clock::now();
  return exec::run_trial(trial, conditions);
}

// Nothing if loading ahead is turned off before the run's turn comes.
std::optional<exec::TrialResult> LoadingAhead::load_and_run(const exec::Trial& trial,
                                                            exec::Conditions conditions, Turn turn,
                                                            Early& early, Clock::time_point& start) {
  struct Dropped {};
  const auto input_offset = conditions.input_offset;
  if (turn.counted != turn.number) conditions.input_offset.reset();  // Another run is reading it.
  bool was_held = false;
  conditions.before_start = [&] {
    const Clock::duration loading_time = Clock::now() - start;
    await_count(turn.counted, [&](std::uint32_t counted) {
      if (counted != turn.number && !is_on()) throw Dropped();
      return counted == turn.number;
    });
    early.end();
    note_start(loading_time, Clock::now());
    start = Clock::now() - loading_time;
    if (input_offset) lseek(STDIN_FILENO, *input_offset, SEEK_SET);
    was_held = true;
  };
  try {
    exec::TrialResult result = exec::run_trial(trial, conditions);
    if (!was_held) turn_off();
    return result;
  } catch (const Dropped&) {
    return std::nullopt;
  }
}

}  // namespace verbcheck::cli
