#pragma once

#include "testing/engine/fiber.hpp"
#include "testing/engine/plan.hpp"
#include "testing/engine/step.hpp"

namespace verbcheck::testing::engine {

// A thread's function, run alone from one step to the next with the replies that the caller supplies.
class Coroutine final : Channel {
 public:
  Coroutine(const Plan& plan, ThreadId id);
  ~Coroutine() override { abandon(); }

  // Both run to the next step. They rethrow a UsageError that escapes from the function.
  void restart();
  void feed(const Reply& reply);

  const Step& step() const { return *step_; }
  // Valid after the step that ends the thread.
  const ThreadState& end_state() const { return end_state_; }

 private:
  Reply ask(const Step& step) override;
  void end(const Step& step, const Observations& observations) override;
  void run_function() noexcept;
  void proceed();
  void abandon();

  const Plan& plan_;
  const ThreadId id_;
  const Step* step_ = nullptr;
  const Reply* reply_ = nullptr;  // Null tells the function to stop.
  bool is_under_way_ = false;
  Step last_step_;
  ThreadState end_state_;
  std::exception_ptr error_;
  Fiber fiber_;
};

}  // namespace verbcheck::testing::engine
