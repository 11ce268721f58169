#pragma once

#include "testing/engine/plan.hpp"
#include "testing/engine/step.hpp"

namespace verbcheck::testing::engine {

// What all programs made of functions share. They change as they are run, so they serve one job at a time.
// A state's first two values are the Progress of its step.
class FunctionProgram : public Program {
 public:
  explicit FunctionProgram(const Plan& plan) : plan_(plan) {}

  const Layout& layout() const final { return plan_.layout; }
  ThreadState start(ThreadId thread, Coverage* coverage) const final;
  void resume(ThreadId thread, ThreadState& state, const Reply& reply, Coverage* coverage) const final;
  void next(ThreadId thread, const ThreadState& state, Operation& operation) const final;
  Site site(ThreadId thread, const ThreadState& state) const final;

  // C++ hides what a function does with a value, so the only dependencies known are the branches that the
  // library itself takes on a Condition.
  void resume_tracking(ThreadId thread, ThreadState& state, const Reply& reply, Dependency of_reply,
                       Dependencies& dependencies, Coverage* coverage) const final;
  OperandDependencies operand_dependencies(ThreadId, const ThreadState&, const Dependencies&) const final {
    return {};
  }

  bool reads_completion(ThreadId thread, const ThreadState& state) const final;
  const MayAccess& may_access(ThreadId thread, const ThreadState& state) const override;
  bool takes_any_reply() const final { return false; }
  Outcome finish(std::span<const ThreadState> threads, FinalMemory& memory) const final {
    return plan_.finish(threads, memory);
  }

  // Lines are known only once they are reached, so there is no coverage.
  std::size_t site_count() const final { return 0; }
  std::vector<Site> unreached(const Coverage&) const final { return {}; }
  SourceLocation where(Site site) const final { return plan_.sites->where(site); }

  // Throws the first error of any function, which a scheduler may have ignored.
  void require_sound() const;

 protected:
  // The first two may throw. The states that they return have a Progress of zeros.
  virtual ThreadState first_state(ThreadId thread) const = 0;
  virtual ThreadState state_after(ThreadId thread, const ThreadState& state, const Reply& seen) const = 0;
  virtual const Step& step_at(ThreadId thread, const ThreadState& state) const = 0;

  const Plan& plan_;

 private:
  mutable std::exception_ptr error_;
};

}  // namespace verbcheck::testing::engine
