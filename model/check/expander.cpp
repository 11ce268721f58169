#include "model/check/expander.hpp"

#include <unordered_set>

#include "model/check/omissions.hpp"
#include "model/check/reduction/unseen_stores.hpp"

namespace verbcheck::model {
namespace {

// A run of safe moves may be a loop, so it has to stop somewhere for its state to be recognised.
constexpr std::size_t longest_run = 512;

// Two runs that reach the same state should stop at the same state, so the place to stop depends on the state
// alone.
bool is_landmark(const ThreadState& state) {
  std::uint64_t mixed = state.position + 1;
  for (const std::int64_t value : state.values)
    mixed = (mixed ^ (mixed >> 29)) * 0x9e3779b97f4a7c15U + static_cast<std::uint64_t>(value);
  return (mixed * 0xbf58476d1ce4e5b9U) >> 58 == 0;
}

// Brent's cycle detection on a thread that runs alone, so that a spin ends a run after a pass or two.
class SpinWatch {
 public:
  bool has_come_round(const ThreadStep* step, const Execution& state) {
    if (step == nullptr || step->thread != thread_) steps_ = 0;
    if (step == nullptr) return false;
    thread_ = step->thread;
    if (steps_ > 0 && state.state(thread_) == remembered_) return true;
    if (std::has_single_bit(++steps_)) remembered_ = state.state(thread_);
    return false;
  }

 private:
  ThreadId thread_{};
  ThreadState remembered_;
  std::size_t steps_ = 0;
};

bool is_optional(const Execution& state, const Move& move) {
  const auto* event = std::get_if<Event>(&move);
  return event != nullptr ? state.machine().is_optional(*event)
                          : std::get<ThreadStep>(move).manner == Manner::speculate;
}

class EndFinder final : public Expander::Listener {
 public:
  void reached(StatePointer& state, StateHash hash, bool is_optional, const Schedule&) override {
    if (!is_optional && seen.insert(hash).second) open.push_back(std::move(state));
  }
  void violated(const Violation&, const Schedule&) override {}
  void ended(const Execution&, const Outcome&) override {}

  std::unordered_set<StateHash, HashOfHash> seen;
  std::vector<StatePointer> open;
};

}  // namespace

Expander::Summary Expander::expand(const Execution& state, bool fully, Listener& listener) {
  enabled_.read(state, reduce_, coverage_);
  is_abandoned_ = false;
  Summary summary{.ends = enabled_.is_end(), .is_stuck = !enabled_.is_end() && !enabled_.can_go_on()};
  // A speculation that cannot be confirmed is given up, which is no deadlock.
  if (state.is_speculative()) summary = {.ends = true};
  if (enabled_.is_end()) judge_end(state, listener);

  // A violation ends the whole execution, so a move that causes one commutes with no other.
  violating_.clear();
  const auto take_all = [&] {
    if (skips_covered_faults_) order_for_covering(state, choice_.moves);
    for (const Move& move : choice_.moves) {
      if (take(state, move, listener)) continue;
      violating_.push_back(move);
      summary.ends |= !is_optional(state, move);
    }
    covered_faults_.commit();
  };
  while (reduce_ && !fully && reducer_.find_set(state, enabled_, violating_, choice_)) {
    const std::size_t known = violating_.size();
    take_all();
    if (violating_.size() == known) return summary;
  }

  summary.is_full = true;
  choice_.moves.clear();
  choice_.sequel.clear();
  enabled_.list_all(state, choice_.moves);
  if (reduce_) put_off_unseen_stores(state, enabled_, choice_.moves);
  take_all();
  return summary;
}

void Expander::judge_end(const Execution& state, Listener& listener) {
  try {
    listener.ended(state, state.finish());
  } catch (const Violation& violation) {
    listener.violated(violation, {});
  }
}

bool Expander::take(const Execution& state, const Move& move, Listener& listener) {
  if (is_abandoned_) return true;
  StatePointer next = copy(state);
  path_.assign(1, move);
  ++steps_;
  note_race(state, enabled_, move);
  try {
    enabled_.apply(*next, move, coverage_);
  } catch (const Violation& violation) {
    const bool counts = !next->is_speculative();
    recycle(std::move(next));
    if (counts) listener.violated(violation, path_);
    return false;
  }
  if (skips_covered_faults_ && is_counted_fault(state, move) && covered_faults_.covers(*next, hasher_)) {
    recycle(std::move(next));
    return true;
  }
  make_sequel(choice_, *next);
  if (reduce_) {
    follow_safe_moves(state, *next);
    dead_bytes_.forget(*next);
  }
  if (skips_covered_faults_ && !is_optional(state, move))
    covered_faults_.find(state, choice_.moves, path_, *next, hasher_);
  listener.reached(next, hash(*next), is_optional(state, move), path_);
  if (next) recycle(std::move(next));
  return true;
}

void Expander::make_sequel(const PersistentSet& set, Execution& state) {
  for (const Move& move : set.sequel) state.apply(path_.emplace_back(move), coverage_);
  steps_ += set.sequel.size();
}

void Expander::follow_safe_moves(const Execution& origin, Execution& state) {
  SpinWatch watch;
  reducer_.forget_refusals();
  while (path_.size() < longest_run) {
    const auto* step = std::get_if<ThreadStep>(&path_.back());
    if (watch.has_come_round(step, state) || (step != nullptr && is_landmark(state.state(step->thread))))
      return;
    later_enabled_.read(state, true, coverage_);
    if (!reducer_.find_safe_move(state, later_enabled_, safe_)) return;
    note_race(state, later_enabled_, safe_.moves.front());
    try {
      later_enabled_.apply(state, safe_.moves.front(), coverage_);
    } catch (const Violation&) {
      // Stop before the violation. The expansion of that state reports it, and tries the other moves.
      state = origin;
      for (const Move& made : path_) state.apply(made);
      return;
    }
    path_.push_back(safe_.moves.front());
    make_sequel(safe_, state);
    ++steps_;
  }
}

void Expander::note_race(const Execution& state, const EnabledMoves& enabled, const Move& move) {
  const auto* event = std::get_if<Event>(&move);
  if (event != nullptr && !has_met_wide_race_) has_met_wide_race_ = is_in_wide_race(state, enabled, *event);
}

StatePointer Expander::copy(const Execution& state) {
  if (spare_.empty()) return std::make_unique<Execution>(state);
  StatePointer reused = std::move(spare_.back());
  spare_.pop_back();
  *reused = state;
  return reused;
}

void Expander::recycle(StatePointer state) {
  constexpr std::size_t most_spare = 256;
  if (spare_.size() < most_spare) spare_.push_back(std::move(state));
}

DeadlockTest test_for_deadlock(const Execution& state, std::uint64_t most_steps) {
  Expander expander(true, nullptr);
  EndFinder finder;
  finder.open.push_back(expander.copy(state));
  while (!finder.open.empty()) {
    StatePointer next = std::move(finder.open.back());
    finder.open.pop_back();
    if (expander.steps() > most_steps || expander.expand(*next, true, finder).ends)
      return {false, expander.steps()};
    expander.recycle(std::move(next));
  }
  return {true, expander.steps()};
}

}  // namespace verbcheck::model
