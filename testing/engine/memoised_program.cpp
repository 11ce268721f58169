#include "testing/engine/memoised_program.hpp"

#include <numeric>

namespace verbcheck::testing::engine {
namespace {

constexpr std::int64_t leap_ns = std::chrono::nanoseconds(std::chrono::hours(2)).count();
// Outside a loop, each leap makes new histories, so only this many are made for no known reason.
constexpr std::int64_t idle_leaps = 2;
constexpr std::size_t most_deadlines = 16;

// The readings after `now` at which the function first goes elsewhere. They are looked for at doubling
// distances, up to `last`, and then pinned down by halving.
std::vector<std::int64_t> deadlines_of(History& history, History::Index at, std::int64_t now,
                                       std::int64_t last) {
  std::vector<std::int64_t> deadlines;
  const auto destination = [&](std::int64_t time) { return history.try_out(at, {.value = time}); };
  History::Destination known = destination(now);
  for (std::int64_t early = now, distance = 1; early < last && deadlines.size() < most_deadlines;) {
    std::int64_t late = std::min(last, now + distance);
    if (destination(late) == known) {
      distance *= 2;
    } else {
      while (early + 1 < late) {
        const std::int64_t middle = std::midpoint(early, late);
        (destination(middle) == known ? early : late) = middle;
      }
      deadlines.push_back(late);
      known = destination(late);
    }
    early = late;
  }
  return deadlines;
}

}  // namespace

MemoisedProgram::MemoisedProgram(const Plan& plan) : FunctionProgram(plan), repertoires_(plan.bodies.size()) {
  for (std::size_t i = 0; i < repertoires_.size(); ++i) {
    histories_.emplace_back(plan, id_at<ThreadId>(i), [&repertoire = repertoires_[i]](const Step& step) {
      repertoire.add(step.operation);
    });
  }
  widen_bounds();
}

bool MemoisedProgram::widen_bounds() {
  bool has_grown = false;
  for (Repertoire& repertoire : repertoires_) has_grown |= repertoire.publish();
  return has_grown;
}

// A failed pass of a loop forgets its reading, so a leap from one that is held can be made only once.
void MemoisedProgram::list_times(ThreadId thread, const ThreadState& state, const SearchClock& clock,
                                 std::vector<std::int64_t>& times) const {
  History& history = histories_[index_of(thread)];
  const bool is_in_loop = history.step(state.position).is_in_loop;
  const std::int64_t held = std::max(clock.published, history.reading_held(state.position).value_or(0));
  const std::int64_t last = (is_in_loop ? held : clock.now) + leap_ns;
  const auto [known, is_new] = deadlines_.try_emplace({thread, state.position, clock.now, last});
  if (is_new) known->second = deadlines_of(history, state.position, clock.now, last);
  times.insert(times.end(), known->second.begin(), known->second.end());
  if (is_in_loop || clock.now < idle_leaps * leap_ns) times.push_back(last);
}

bool MemoisedProgram::publishes_time(ThreadId thread, const ThreadState& state) const {
  const History& history = histories_[index_of(thread)];
  if (state.position >= history.size() || !history.reading_held(state.position)) return false;
  return std::visit(
      []<class T>(const T&) { return is_any_of<T, op::Store, op::CpuAtomic, op::PostSend, op::PostChain>; },
      history.step(state.position).operation);
}

void MemoisedProgram::audit() {
  require_sound();
  for (History& history : histories_) history.audit();
}

std::size_t MemoisedProgram::largest_history() const {
  std::size_t largest = 0;
  for (const History& history : histories_) largest = std::max(largest, history.size());
  return largest;
}

ThreadState MemoisedProgram::state_at(ThreadId thread, History::Index index) const {
  const History& history = histories_[index_of(thread)];
  return history.step(index).ends ? history.end_state(index) : ThreadState{index, {0, 0}};
}

}  // namespace verbcheck::testing::engine
