// Completions that race for one CQ can come in any order. Where the thread that waits for them ends up the
// same in each, one order is enough. The argument is under "Completions that race" in docs/reduction.md.
#pragma once

#include "model/check/reduction/future_analysis.hpp"

namespace verbcheck::model {

// A thread's *handler* for an entry is what it does from the poll that takes the entry to its next poll.
class EntryOrder {
 public:
  // Whether `event` adds an entry that can come, and be handled, before all that could overtake it. If so,
  // `handler` gets the moves of the poll and the handler, which must be made right after the event.
  bool can_go_first(const Execution& state, const EnabledMoves& enabled, const Event& event, Budget budget,
                    Schedule& handler);

 private:
  struct Step {
    Operation operation;
    Reply reply;
  };

  // The thread as it handles other entries, in one execution where it handles the tested entry after them,
  // and in one where it has handled it before. The sites are those reached since the last poll.
  struct Twins {
    ThreadState after;
    ThreadState before;
    Coverage after_sites;
    Coverage before_sites;
  };

  // Where in the handlers of the other entries the twins are.
  struct Position {
    std::uint64_t taken = 0;  // A bit for each of Future::entries.
    std::size_t entry = 0;
    std::size_t step = 0;
  };

  bool find_poller(const EnabledMoves& enabled, const Event& event);
  bool run_handler(const Event& event, Schedule& handler);
  bool is_simple(const ThreadState& state, const Operation& operation) const;
  bool waits_for_entry(const ThreadState& state, Coverage* sites) const;
  bool repeat_handler(ThreadState& state, Coverage& sites);
  bool commutes_at_poll(const Twins& twins, std::uint64_t taken);
  bool commutes_after(Twins twins, const Reply& reply, Position position);
  bool list_replies(const Operation& operation, InlineList<Reply, 2>& replies);
  void note_other_step(const Operation& operation, Position position);
  bool is_handler_persistent(const Event& event, const Schedule& handler, Budget budget);
  bool were_all_values_tried();

  const Execution* state_ = nullptr;
  CqId cq_{};
  ThreadId poller_{};
  std::size_t steps_left_ = 0;
  std::vector<Step> own_steps_;  // The handler of the tested entry, from its poll on.
  Coverage idle_sites_;          // What the thread reaches while it finds the CQ empty.
  std::vector<std::pair<std::uint64_t, ThreadState>> visited_;
  std::vector<Operation> other_steps_;
  std::vector<Position> other_positions_;  // The position of each.
  std::vector<std::pair<Extent, std::uint64_t>> tried_values_;

  std::optional<Execution> copy_;
  EnabledMoves copy_enabled_;
  std::vector<Event> drains_;
  std::vector<PossibleValue> values_;
  Operation operation_;
  FutureAnalysis analysis_;
};

}  // namespace verbcheck::model
