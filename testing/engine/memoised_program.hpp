// Functions as a program whose states can be copied: a thread's position is a node of its History.
//
// What a function will do cannot be read off its code, so its MayAccess is what it has been seen to do. That
// is sound for any search in which no such bound was exceeded. Take the program whose threads fail instead of
// exceeding theirs: its bounds are true, so the reduced search finds such a failure if there is one; and up
// to the first, the two programs are the same. A search is therefore repeated until `widen_bounds` returns
// false.
#pragma once

#include <map>

#include "testing/engine/function_program.hpp"
#include "testing/engine/history.hpp"
#include "testing/engine/repertoire.hpp"

namespace verbcheck::testing::engine {

class MemoisedProgram final : public FunctionProgram {
 public:
  // Runs each function to its first step.
  explicit MemoisedProgram(const Plan& plan);

  const MayAccess& may_access(ThreadId thread, const ThreadState&) const override {
    return repertoires_[index_of(thread)].may_access();
  }
  // Whether any thread has gone beyond its bound since the last call.
  bool widen_bounds();

  void list_times(ThreadId thread, const ThreadState& state, const SearchClock& clock,
                  std::vector<std::int64_t>& times) const override;
  bool publishes_time(ThreadId thread, const ThreadState& state) const override;

  // Throws UsageError unless the functions do again all that they have done.
  void audit();
  std::size_t largest_history() const;

 private:
  ThreadState first_state(ThreadId thread) const override { return state_at(thread, History::root); }
  ThreadState state_after(ThreadId thread, const ThreadState& state, const Reply& seen) const override {
    return state_at(thread, histories_[index_of(thread)].follow(state.position, seen));
  }
  const Step& step_at(ThreadId thread, const ThreadState& state) const override {
    return histories_[index_of(thread)].step(state.position);
  }
  ThreadState state_at(ThreadId thread, History::Index index) const;

  std::vector<Repertoire> repertoires_;
  mutable std::deque<History> histories_;
  // By thread, position, and the first and last reading that were tried.
  mutable std::map<std::tuple<ThreadId, History::Index, std::int64_t, std::int64_t>,
                   std::vector<std::int64_t>>
      deadlines_;
};

}  // namespace verbcheck::testing::engine
