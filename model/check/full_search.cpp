#include "model/check/full_search.hpp"

#include <utility>

#include "model/check/random_search.hpp"
#include "model/check/traps.hpp"
#include "model/check/work_pool.hpp"

namespace verbcheck::model {
namespace {

// The search pauses to look for traps each time the graph has grown by this factor, so a livelock is reported
// long before a large search would end, at a small constant cost for each state.
constexpr std::size_t first_round_states = 2000;
constexpr std::size_t round_growth = 3;

// Only parents are stored. The moves between two states are found by expanding the parent again.
class PathFinder final : Expander::Listener {
 public:
  PathFinder(StateGraph& graph, bool reduce, const SymmetricHasher& hasher)
      : graph_(graph), expander_(reduce, nullptr, hasher) {}

  StatePointer retrace(const Execution& start, StateId goal, Schedule& schedule) {
    std::vector<StateId> route;
    for (StateId id = goal; id != StateId::first; id = graph_.parent(id)) route.push_back(id);
    StatePointer state = expander_.copy(start);
    schedule_ = &schedule;
    for (; !route.empty(); route.pop_back()) {
      wanted_ = route.back();
      for (const bool fully : {false, true}) {
        if (!found_) expander_.expand(*state, fully, *this);
      }
      if (!found_) throw std::logic_error("a state's successors changed: the program is not deterministic");
      expander_.recycle(std::exchange(state, std::move(found_)));
    }
    return state;
  }

 private:
  void reached(StatePointer& state, StateHash hash, bool, const Schedule& moves) override {
    if (found_ || graph_.find(hash) != wanted_) return;
    found_ = std::move(state);
    schedule_->insert(schedule_->end(), moves.begin(), moves.end());
  }
  void violated(const Violation&, const Schedule&) override {}
  void ended(const Execution&, const Outcome&) override {}

  StateGraph& graph_;
  Expander expander_;
  StateId wanted_{};
  StatePointer found_;
  Schedule* schedule_ = nullptr;
};

struct Shared {
  const Execution& start;
  const SearchOptions& options;
  SearchMonitor& monitor;
  SymmetricHasher hasher =
      options.reduce ? SymmetricHasher(start) : SymmetricHasher();  // Each user copies it.
  StateGraph graph;
  WorkPool pool;
  RandomShare random{start, options, monitor};  // Used by the first job only.
  std::atomic<std::uint64_t> expanded = 0;
  std::atomic<std::uint64_t> steps = 0;

  Progress progress() const {
    const std::uint64_t done = expanded;
    const std::uint64_t found = graph.size();
    return {.states = found, .open_states = found - std::min(found, done), .steps = steps};
  }

  StatePointer retrace(StateId goal, Schedule& schedule) {
    return PathFinder(graph, options.reduce, hasher).retrace(start, goal, schedule);
  }
};

class Job final : Expander::Listener {
 public:
  Job(Shared& shared, std::size_t site_count)
      : shared_(shared), coverage_(site_count), expander_(shared.options.reduce, &coverage_, shared.hasher) {
    expander_.skip_covered_faults();
  }

  void work(std::size_t until_states, bool reports) {
    while (shared_.pool.refill(stack_)) {
      try {
        while (!stack_.empty() && !shared_.monitor.is_over() && shared_.graph.size() < until_states) {
          expand_next();
          if (stack_.size() > 1 && shared_.pool.has_idle_job()) shared_.pool.share(stack_);
          if (expander_.steps() < steps_counted_ + 256) continue;
          check_limits(reports);
          if (reports) shared_.random.keep_up_with_time(shared_.steps);
        }
      } catch (...) {
        shared_.pool.leave(stack_);
        throw;
      }
      check_limits(reports);
      if (!stack_.empty()) return shared_.pool.leave(stack_);
    }
  }

  const std::vector<Edge>& edges() const { return edges_; }
  bool has_met_wide_race() const { return expander_.has_met_wide_race(); }
  const Coverage& coverage() const { return coverage_; }

 private:
  void expand_next() {
    current_ = std::move(stack_.back());
    stack_.pop_back();
    const std::size_t open_before = stack_.size();
    Expander::Summary summary = expander_.expand(*current_.state, current_.must_be_full, *this);
    if (current_.follows_postponing_cycle && !summary.is_full && stack_.size() == open_before) {
      summary = expander_.expand(*current_.state, true, *this);
    }
    Marks marks{Mark::expanded};
    marks.set(Mark::full, summary.is_full);
    marks.set(Mark::ends, summary.ends);
    shared_.graph.mark(current_.id, marks);
    expanded_ += current_.must_be_full ? 0 : 1;
    if (summary.is_stuck) violated(current_.state->deadlock(), {});
    expander_.recycle(std::move(current_.state));
  }

  void check_limits(bool reports) {
    shared_.steps += expander_.steps() - steps_counted_;
    steps_counted_ = expander_.steps();
    shared_.expanded += std::exchange(expanded_, 0);
    if (!stack_.empty()) shared_.monitor.check_limits(shared_.progress(), reports);
  }

  void reached(StatePointer& state, StateHash hash, bool is_optional, const Schedule&) override {
    const auto [id, is_new] = shared_.graph.add(hash, current_.id);
    if (!is_optional && id != current_.id) edges_.push_back({current_.id, id});
    if (is_new) {
      const std::vector<QueuePair>& pairs = state->device().qps();
      const auto place = std::any_of(pairs.begin(), pairs.end(), has_backlog) ? stack_.begin() : stack_.end();
      stack_.insert(place, {id, std::move(state), current_.follows_postponing_cycle});
    }
    // One state can have a million successors, each as large as itself.
    if (expander_.steps() >= steps_counted_ + 4096) {
      check_limits(false);
      if (shared_.monitor.is_over()) expander_.abandon();
    }
  }

  void violated(const Violation& violation, const Schedule& moves) override {
    if (!shared_.monitor.wants(violation.kind)) return;
    Schedule schedule;
    shared_.retrace(current_.id, schedule);
    schedule.insert(schedule.end(), moves.begin(), moves.end());
    shared_.monitor.add(violation, std::move(schedule));
  }

  void ended(const Execution& state, const Outcome& outcome) override { shared_.monitor.add(state, outcome); }

  Shared& shared_;
  Coverage coverage_;
  Expander expander_;
  std::vector<Task> stack_;
  Task current_;
  std::vector<Edge> edges_;
  std::uint64_t steps_counted_ = 0;
  std::uint64_t expanded_ = 0;
};

// A trap with no fully expanded state may exist only because of the reduction, so one of its states is fully
// expanded. Any other trap is a deadlock.
void open_traps(Shared& shared, const std::vector<std::unique_ptr<Job>>& jobs) {
  std::vector<const std::vector<Edge>*> edges;
  edges.reserve(jobs.size());
  for (const auto& job : jobs) edges.push_back(&job->edges());
  for (const Trap& trap : find_traps(shared.graph, edges)) {
    const bool is_deadlock = trap.marks.has(Mark::full);
    if (is_deadlock && !shared.monitor.wants(ViolationKind::deadlock)) continue;
    Schedule schedule;
    StatePointer state = shared.retrace(trap.entry, schedule);
    if (is_deadlock) {
      shared.monitor.add(state->deadlock(), std::move(schedule));
    } else {
      shared.pool.tasks().push_back({trap.entry, std::move(state), true, true});
    }
    shared.monitor.check_limits(shared.progress(), true);
    if (shared.monitor.is_over()) return;
  }
}

}  // namespace

Progress search_fully(const Execution& start, const SearchOptions& options, SearchMonitor& monitor,
                      Coverage& coverage) {
  Shared shared{start, options, monitor};
  std::vector<std::unique_ptr<Job>> jobs;
  for (unsigned i = 0; i < std::max(1U, options.jobs); ++i)
    jobs.push_back(std::make_unique<Job>(shared, coverage.size()));
  shared.graph.add(shared.hasher.hash(start), StateId::first);
  shared.pool.tasks().push_back({StateId::first, std::make_unique<Execution>(start)});

  for (std::size_t until = first_round_states; !shared.pool.tasks().empty() && !monitor.is_over();) {
    const auto count = until == first_round_states ? 1U : static_cast<unsigned>(jobs.size());
    shared.pool.start_round(count);
    run_jobs(count, monitor, [&](unsigned job) { jobs[job]->work(until, job == 0); });
    if (!monitor.is_over()) run_jobs(1, monitor, [&](unsigned) { open_traps(shared, jobs); });
    if (shared.graph.size() < until) continue;
    until *= round_growth;
    run_jobs(1, monitor, [&](unsigned) { shared.random.keep_up_with_steps(shared.steps); });
  }
  if (const std::optional<std::string> reason = monitor.lift_limits_on_space()) {
    shared.pool.tasks().clear();
    run_jobs(1, monitor, [&](unsigned) { shared.random.take_last_turn(shared.steps); });
    monitor.cut_off(*reason);
  }
  for (const auto& job : jobs) {
    if (job->has_met_wide_race()) monitor.note_wide_race();
    std::transform(coverage.begin(), coverage.end(), job->coverage().begin(), coverage.begin(),
                   std::bit_or());
  }
  Progress progress = shared.progress();
  if (monitor.is_over()) progress.random_runs = shared.random.runs();
  return progress;
}

}  // namespace verbcheck::model
