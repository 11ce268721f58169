#include "model/check/search_monitor.hpp"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "model/check/enabled_moves.hpp"
#include "model/check/memory_use.hpp"
#include "model/check/state_graph.hpp"

namespace verbcheck::model {

using namespace std::chrono_literals;

SearchMonitor::SearchMonitor(const SearchOptions& options)
    : options_(options), memory_limit_(options.memory_limit) {}

void SearchMonitor::add(const Violation& violation, Schedule schedule) {
  const std::lock_guard lock(mutex_);
  if (!wants(violation.kind) || (is_over() && !result_.findings.counterexamples.empty())) return;
  kinds_found_ |= ViolationKinds{violation.kind}.bits();
  result_.findings.counterexamples.push_back({violation, std::move(schedule)});
  ask_if_enough();
}

void SearchMonitor::add(const Execution& end, const Outcome& outcome) {
  for (const Remark& remark : end.stranded_requests()) warn(remark);
  const std::lock_guard lock(mutex_);
  if (!outcome.empty() && result_.findings.outcomes.insert(outcome).second) ask_if_enough();
}

void SearchMonitor::ask_if_enough() {
  const Findings& findings = result_.findings;
  if (options_.enough ? options_.enough(findings) : !findings.counterexamples.empty()) is_over_ = true;
}

void SearchMonitor::warn(const Remark& warning) {
  const std::lock_guard lock(mutex_);
  std::vector<Remark>& warnings = result_.warnings;
  if (std::find(warnings.begin(), warnings.end(), warning) == warnings.end()) warnings.push_back(warning);
}

void SearchMonitor::cut_off(const std::string& reason, bool is_for_space) {
  const std::lock_guard lock(mutex_);
  if (is_over_.exchange(true)) return;
  result_.cut_off = reason;
  is_out_of_space_ = is_for_space;
}

std::optional<std::string> SearchMonitor::lift_limits_on_space() {
  const std::lock_guard lock(mutex_);
  if (!is_out_of_space_ || error_) return std::nullopt;
  limits_space_ = is_out_of_space_ = is_over_ = false;
  return std::exchange(result_.cut_off, std::nullopt);
}

void SearchMonitor::fail(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!error_) error_ = std::move(error);
  is_over_ = true;
}

void SearchMonitor::check_limits(Progress progress, bool report) {
  const Clock::time_point now = Clock::now();
  progress.elapsed = now - start_;
  if (options_.interrupted != nullptr && *options_.interrupted) return cut_off("interrupted");
  if (options_.time_limit && progress.elapsed >= *options_.time_limit)
    return cut_off("the time limit was reached");
  if (!limits_space_) return;
  if (progress.states >= options_.state_limit.value_or(StateGraph::most_states))
    return cut_off("the limit on states was reached", true);

  std::unique_lock lock(mutex_);
  if (now - last_memory_check_ >= 20ms) {
    last_memory_check_ = now;
    const ByteCount used = memory_in_use();
    // The last quarter is kept for the search for deadlocks, and for the growth of a hash table.
    if (!memory_limit_) memory_limit_ = (used + memory_available()) / 4 * 3;
    if (used >= *memory_limit_) {
      const std::string reason = fmt::format("the memory limit of {} MiB was reached", *memory_limit_ >> 20);
      lock.unlock();
      return cut_off(reason, true);
    }
  }
  if (!report || !options_.on_progress || now - last_report_ < 250ms) return;
  last_report_ = now;
  lock.unlock();
  options_.on_progress(progress);
}

SearchResult SearchMonitor::conclude(Progress progress) {
  if (error_) std::rethrow_exception(error_);
  result_.covered = progress;
  result_.covered.elapsed = Clock::now() - start_;
  result_.exhaustive = !is_over();
  result_.collision_chance = collision_chance(progress.states);
  std::sort(result_.warnings.begin(), result_.warnings.end(),
            [](const Remark& a, const Remark& b) { return a.site < b.site; });
  return std::move(result_);
}

void run_jobs(unsigned count, SearchMonitor& monitor, const std::function<void(unsigned)>& work) {
  const auto guarded = [&](unsigned job) {
    try {
      work(job);
    } catch (const TooManyChoices& excess) {
      monitor.cut_off(excess.what());
    } catch (const std::bad_alloc&) {
      monitor.cut_off("the memory ran out");
    } catch (...) {
      monitor.fail(std::current_exception());
    }
  };
  std::vector<std::jthread> others;
  for (unsigned job = 1; job < count; ++job) others.emplace_back(guarded, job);
  guarded(0);
}

}  // namespace verbcheck::model
