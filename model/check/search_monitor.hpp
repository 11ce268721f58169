#pragma once

#include <mutex>

#include "model/check/search.hpp"
#include "model/host/execution.hpp"

namespace verbcheck::model {

// Collects what the jobs of a search find, and tells them when to stop.
class SearchMonitor {
 public:
  explicit SearchMonitor(const SearchOptions& options);

  bool is_over() const { return is_over_.load(std::memory_order_relaxed); }
  bool wants(ViolationKind kind) const { return !ViolationKinds::from_bits(kinds_found_).has(kind); }

  void add(const Violation& violation, Schedule schedule);
  void add(const Execution& end, const Outcome& outcome);
  void note_wide_race() { result_.has_wide_race = true; }  // Call it after the jobs.
  void warn(const Remark& warning);
  void cut_off(const std::string& reason) { cut_off(reason, false); }
  // Stores an exception of a job, which `conclude` rethrows.
  void fail(std::exception_ptr error);

  // Checks the limits. Only the thread that started the search may `report` progress.
  void check_limits(Progress progress, bool report);

  // If a limit on states or memory has cut the search off, removes both limits and returns the reason.
  std::optional<std::string> lift_limits_on_space();

  Nanoseconds elapsed() const { return Clock::now() - start_; }
  SearchResult conclude(Progress progress);

 private:
  using Clock = std::chrono::steady_clock;

  void ask_if_enough();
  void cut_off(const std::string& reason, bool is_for_space);

  const SearchOptions& options_;
  const Clock::time_point start_ = Clock::now();
  std::atomic<bool> is_over_ = false;
  std::atomic<std::uint32_t> kinds_found_ = 0;

  std::mutex mutex_;
  Clock::time_point last_memory_check_ = start_;
  Clock::time_point last_report_ = start_;
  std::optional<ByteCount> memory_limit_;
  bool is_out_of_space_ = false;
  bool limits_space_ = true;
  SearchResult result_;
  std::exception_ptr error_;
};

// Runs `work(0)` on this thread and the other jobs on threads of their own. What they throw goes to the
// monitor.
void run_jobs(unsigned count, SearchMonitor& monitor, const std::function<void(unsigned)>& work);

}  // namespace verbcheck::model
