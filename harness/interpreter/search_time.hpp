// The sample of clock readings for a scenario: three functions of Program. Random executions use it, and so
// does a search that symbolic time could not settle.
#pragma once

#include "harness/interpreter/frame.hpp"
#include "harness/interpreter/time_flow.hpp"

namespace verbcheck::harness {

class SearchTime {
 public:
  // Both must outlive it. There is a role for each thread.
  SearchTime(const Image& image, std::span<const Role> roles);

  void list_times(ThreadId thread, const ThreadState& state, const SearchClock& clock,
                  std::vector<std::int64_t>& times) const;
  bool publishes_time(ThreadId thread, const ThreadState& state) const {
    return flow_of(thread).leaks_at(state.position);
  }
  void normalise(std::span<ThreadState> threads, SearchClock& clock) const;

 private:
  const TimeFlow& flow_of(ThreadId thread) const {
    return flows_[roles_[index_of(thread)].routine - first_routine_];
  }

  std::span<const Role> roles_;
  const Routine* first_routine_;
  std::vector<TimeFlow> flows_;  // By routine.
  TimeUses uses_;
  std::vector<std::int64_t> waits_ns_;  // The constants of times, and their sums in pairs.
  std::int64_t leap_ns_;                // Longer than any interval that the scenario is known to ask about.
};

}  // namespace verbcheck::harness
