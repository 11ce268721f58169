#include "verbcheck/testing/engine/memoised_program.hpp"

namespace verbcheck::testing::engine {

MemoisedProgram::MemoisedProgram(const Plan& plan) : FunctionProgram(plan), repertoires_(plan.bodies.size()) {
  for (std::size_t i = 0; i < repertoires_.size(); ++i) {
    histories_.emplace_back(plan, id_at<ThreadId>(i), [&repertoire = repertoires_[i]](const Step& step) {
      repertoire.add(step.operation);
    });
  }
  widen_outlooks();
}

bool MemoisedProgram::widen_outlooks() {
  bool has_grown = false;
  for (Repertoire& repertoire : repertoires_) has_grown |= repertoire.publish();
  return has_grown;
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
