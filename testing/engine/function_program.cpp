#include "testing/engine/function_program.hpp"

namespace verbcheck::testing::engine {
namespace {

// The state of a thread whose function has failed. `next` throws the error.
constexpr std::uint32_t broken_position = ThreadState::end_position - 1;

bool is_poised(const ThreadState& state) { return state.position < broken_position; }

Progress progress_in(const ThreadState& state) {
  return {static_cast<ByteCount>(state.values[0]), static_cast<std::uint64_t>(state.values[1])};
}

template <class Advance>
ThreadState unless_broken(std::exception_ptr& error, Advance advance) {
  try {
    if (!error) return advance();
  } catch (...) {
    error = std::current_exception();
  }
  return {broken_position};
}

}  // namespace

ThreadState FunctionProgram::start(ThreadId thread, Coverage*) const {
  return unless_broken(error_, [&] { return first_state(thread); });
}

void FunctionProgram::resume(ThreadId thread, ThreadState& state, const Reply& reply, Coverage*) const {
  if (!is_poised(state)) return;
  Progress progress = progress_in(state);
  if (const std::optional<Reply> seen = progress.take(step_at(thread, state), reply)) {
    state = unless_broken(error_, [&] { return state_after(thread, state, *seen); });
    return;
  }
  state.values[0] = static_cast<std::int64_t>(progress.bytes_done);
  state.values[1] = static_cast<std::int64_t>(progress.loaded);
}

void FunctionProgram::resume_tracking(ThreadId thread, ThreadState& state, const Reply& reply,
                                      Dependency of_reply, Dependencies& dependencies,
                                      Coverage* coverage) const {
  if (!is_poised(state)) return;
  const Sight sight = step_at(thread, state).sight;
  if (sight == Sight::verdict || sight == Sight::once_true)
    dependencies.control = std::max(dependencies.control, of_reply.selected);
  resume(thread, state, reply, coverage);
}

void FunctionProgram::next(ThreadId thread, const ThreadState& state, Operation& operation) const {
  require_sound();
  progress_in(state).rest(step_at(thread, state), operation);
}

Site FunctionProgram::site(ThreadId thread, const ThreadState& state) const {
  return is_poised(state) ? step_at(thread, state).site : Site::none;
}

bool FunctionProgram::reads_completion(ThreadId thread, const ThreadState& state) const {
  return !is_poised(state) || step_at(thread, state).sight != Sight::nothing;
}

const MayAccess& FunctionProgram::may_access(ThreadId, const ThreadState&) const {
  static const MayAccess opaque{.anything = true};
  return opaque;
}

void FunctionProgram::require_sound() const {
  if (error_) std::rethrow_exception(error_);
}

}  // namespace verbcheck::testing::engine
