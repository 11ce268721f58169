#include "model/check/random_search.hpp"

namespace verbcheck::model {
namespace {

// An execution may be endless, and all its moves are kept for the report.
constexpr std::uint64_t longest_walk = 2'000'000;
// After so many safe moves in a row, one is picked by priority, so that a spinning thread cannot starve the
// others.
constexpr std::size_t longest_safe_run = 256;
constexpr std::uint64_t middle_priority = std::uint64_t{1} << 62;

std::uint64_t lane_of(const Event& event) {
  // Neighbouring requests get lanes of their own, so that one can pass another. So does what is left of a
  // message.
  const std::uint64_t part = (event.bytes.begin + 31 * event.bytes.end) / line_size % 251;
  return std::uint64_t{event.owner} << 32 | part << 16 | (event.item % 4) << 8 | (index_of(event.kind) + 1);
}

}  // namespace

void RandomWalker::walk(std::uint64_t run, std::uint64_t most_steps) {
  std::seed_seq seeds{options_.seed, options_.seed >> 32, run, run >> 32};
  random_.seed(seeds);
  state_ = start_;
  schedule_.clear();
  priorities_.clear();
  reducer_.forget_refusals();
  lowest_priority_ = middle_priority;
  // The length of an execution is not known beforehand, so successive runs change priorities at different
  // rates.
  picks_between_changes_ = std::uint64_t{2} << below(9);
  picks_between_faults_ = std::uint64_t{2} << below(11);
  late_qp_.reset();
  if (const std::size_t count = state_.device().qps().size(); count != 0 && below(4) == 0)
    late_qp_ = below(count);
  next_look_ = 256;
  deadlock_test_steps_ = std::min(most_steps, most_steps_for_deadlock);
  ++steps_;

  try {
    for (std::size_t safe_run = 0; schedule_.size() < std::min(most_steps, longest_walk) && goes_on();
         ++steps_) {
      const bool may_skip = options_.reduce && safe_run < longest_safe_run;
      const bool is_safe = may_skip && reducer_.find_safe_move(state_, enabled_, safe_);
      safe_run = is_safe ? safe_run + 1 : 0;
      schedule_.push_back(is_safe ? safe_.moves.front() : pick());
      enabled_.apply(state_, schedule_.back(), coverage_);
      if (!is_safe) continue;
      for (const Move& move : safe_.sequel) state_.apply(schedule_.emplace_back(move), coverage_);
    }
  } catch (const Violation& violation) {
    if (!state_.is_speculative() && monitor_.wants(violation.kind)) monitor_.add(violation, schedule_);
  }
}

bool RandomWalker::goes_on() {
  if (steps_ % 1024 == 0) monitor_.check_limits({}, false);
  enabled_.read(state_, options_.reduce, coverage_);
  if (enabled_.is_end()) {
    monitor_.add(state_, state_.finish());
    return false;
  }
  if (!enabled_.can_go_on() || is_trapped()) throw state_.deadlock();
  return !monitor_.is_over();
}

// Sometimes it remembers a state. If the execution returns to that state, a search decides whether this is a
// deadlock.
bool RandomWalker::is_trapped() {
  if (schedule_.size() < next_look_) return false;
  const StateHash hash = state_.hash(print_);
  if (schedule_.size() == next_look_) {
    remembered_ = hash;
    return false;
  }
  const bool is_back = hash == remembered_;
  if (is_back || schedule_.size() > next_look_ + next_look_ / 8) next_look_ *= 4;
  if (!is_back) return false;
  const DeadlockTest test = test_for_deadlock(state_, deadlock_test_steps_);
  steps_in_looks_ += test.steps;
  return test.is_deadlocked;
}

std::uint64_t& RandomWalker::priority_of(std::uint64_t lane) {
  return priorities_.try_emplace(lane, middle_priority + below(middle_priority)).first->second;
}

Move RandomWalker::pick() {
  if (!enabled_.pieces().empty() && below(picks_between_faults_) == 0)
    return enabled_.pieces()[below(enabled_.pieces().size())];
  std::uint64_t* best = nullptr;
  Move move;
  std::optional<Event> late;
  const auto consider = [&](std::uint64_t lane, const Move& candidate) {
    std::uint64_t& priority = priority_of(lane);
    if (best != nullptr && priority <= *best) return;
    best = &priority;
    move = candidate;
  };
  for (const Event& event : enabled_.events()) {
    if (!state_.machine().is_optional(event)) {
      is_late(event) ? void(late = late.value_or(event)) : consider(lane_of(event), event);
    } else if (below(event.kind == EventKind::place_again ? 2 : picks_between_faults_) == 0) {
      // Recovery code often forgets the messages that a failed queue pair still has in flight.
      if (concerns_request(event.kind) && event.kind != EventKind::place_again && below(2) == 0)
        late_qp_ = event.owner;
      return some_lines_of(event);
    }
  }
  for (std::size_t i = 0; i < enabled_.threads().size(); ++i) {
    if (enabled_.threads()[i].readiness == Readiness::ready)
      consider(i << 32, ThreadStep{id_at<ThreadId>(i)});
  }
  if (best == nullptr && late) return some_lines_of(*late);
  if (best != nullptr && below(picks_between_changes_) == 0) *best = --lowest_priority_;

  if (const auto* event = std::get_if<Event>(&move)) return some_lines_of(*event);
  auto& step = std::get<ThreadStep>(move);
  if (std::holds_alternative<op::ReadClock>(enabled_.thread(step.thread).operation)) {
    const std::vector<std::uint64_t> times = readings(state_, step.thread);
    step.choice = times[below(times.size())];
    return move;
  }
  const Poised& poised = enabled_.thread(step.thread);
  if (!poised.weak_steps.empty()) return poised.weak_steps[below(poised.weak_steps.size())];
  do {
    step.choice = below(Machine::choices(poised.operation));
  } while (!state_.allows_choice(poised.operation, step.choice));
  return move;
}

// Sometimes a late event is made anyway. Otherwise a thread that polls for it by posting would delay it for
// ever.
bool RandomWalker::is_late(const Event& event) {
  constexpr EnumSet<EventKind> landings{EventKind::place, EventKind::notify, EventKind::atomic_store};
  return landings.has(event.kind) && late_qp_ == event.owner && below(256) != 0;
}

// The ends of a message are where protocols put their flags.
Move RandomWalker::some_lines_of(const Event& event) {
  const std::uint64_t way = below(6);
  if (way == 0) return event;
  if (way == 1) return state_.machine().first_line(event);
  lines_.clear();
  enabled_.list_lines(state_, event, lines_);
  const Event line = std::get<Event>(way < 4 ? lines_.back() : lines_[below(lines_.size())]);
  const bool takes_all_below = way % 2 == 1 && line.bytes.begin > event.bytes.begin;
  return takes_all_below ? Event{event.kind, event.owner, event.item, {event.bytes.begin, line.bytes.begin}}
                         : line;
}

void RandomShare::keep_up_with_time(std::uint64_t steps) {
  constexpr Nanoseconds usual_start = std::chrono::seconds(5);
  const Nanoseconds start = std::min(usual_start, options_.time_limit.value_or(4 * usual_start) / 4);
  while (goes_on() && spent_ < (monitor_.elapsed() - start) / 3) walk(steps);
}

void RandomShare::walk_until(std::uint64_t own_steps, std::uint64_t steps) {
  while (goes_on() && walker_.all_steps() < own_steps) walk(steps);
}

// An execution may be endless, so it gets only a part of what the search has taken.
void RandomShare::walk(std::uint64_t steps) {
  constexpr std::uint64_t least_steps = 20'000;
  const Nanoseconds before = monitor_.elapsed();
  walker_.walk(runs_++, std::max(least_steps, steps / 8));
  spent_ += monitor_.elapsed() - before;
}

Progress search_randomly(const Execution& start, const SearchOptions& options, SearchMonitor& monitor) {
  std::atomic<std::uint64_t> next_run = 0;
  std::atomic<std::uint64_t> runs = 0;
  std::atomic<std::uint64_t> steps = 0;
  run_jobs(std::max(1U, options.jobs), monitor, [&](unsigned job) {
    RandomWalker walker(start, options, monitor, nullptr);
    for (std::uint64_t run = next_run++; run < options.random_runs && !monitor.is_over(); run = next_run++) {
      const std::uint64_t before = walker.steps();
      walker.walk(run, longest_walk);
      steps += walker.steps() - before;
      if (walker.steps() - before >= longest_walk)
        monitor.warn({Site::none, "an execution was given up before its end, and may be a livelock"});
      monitor.check_limits({.steps = steps, .random_runs = ++runs}, job == 0);
    }
  });
  monitor.cut_off("random executions leave others untried");
  return {.steps = steps, .random_runs = runs};
}

}  // namespace verbcheck::model
