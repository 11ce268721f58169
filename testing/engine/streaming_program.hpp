#pragma once

#include <deque>

#include "testing/engine/coroutine.hpp"
#include "testing/engine/function_program.hpp"

namespace verbcheck::testing::engine {

// Functions as a program that keeps no history, for a scheduler that only ever resumes a thread's latest
// state. States still compare equal after a failed pass, so that a spinning thread can be parked.
class StreamingProgram final : public FunctionProgram {
 public:
  explicit StreamingProgram(const Plan& plan) : FunctionProgram(plan) {
    for (std::size_t i = 0; i < plan.bodies.size(); ++i) functions_.emplace_back(plan, id_at<ThreadId>(i));
  }

 private:
  ThreadState first_state(ThreadId thread) const override {
    functions_[index_of(thread)].restart();
    return latest_state(thread);
  }
  ThreadState state_after(ThreadId thread, const ThreadState&, const Reply& seen) const override {
    functions_[index_of(thread)].feed(seen);
    return latest_state(thread);
  }
  const Step& step_at(ThreadId thread, const ThreadState&) const override {
    return functions_[index_of(thread)].step();
  }

  ThreadState latest_state(ThreadId thread) const {
    const Coroutine& function = functions_[index_of(thread)];
    if (function.step().ends) return function.end_state();
    const auto [depth, digest] = function.step().position;
    return {0, {0, 0, static_cast<std::int64_t>(depth), static_cast<std::int64_t>(digest)}};
  }

  mutable std::deque<Coroutine> functions_;
};

}  // namespace verbcheck::testing::engine
