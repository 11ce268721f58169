#include "testing/engine/coroutine.hpp"

#include <utility>

namespace verbcheck::testing::engine {
namespace {

// Unwinds a function whose run is not needed any more.
struct Abandoned {};

}  // namespace

Coroutine::Coroutine(const Plan& plan, ThreadId id)
    : plan_(plan), id_(id), fiber_([this] { run_function(); }) {}

void Coroutine::restart() {
  abandon();
  proceed();
}

void Coroutine::feed(const Reply& reply) {
  reply_ = &reply;
  proceed();
}

void Coroutine::proceed() {
  fiber_.resume();
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Coroutine::abandon() {
  reply_ = nullptr;
  if (is_under_way_) fiber_.resume();
  error_ = nullptr;
}

void Coroutine::run_function() noexcept {
  is_under_way_ = true;
  try {
    run(plan_, id_);
  } catch (const Abandoned&) {
  } catch (...) {
    error_ = std::current_exception();
  }
  is_under_way_ = false;
}

Reply Coroutine::ask(const Step& step) {
  step_ = &step;
  fiber_.suspend();
  if (reply_ == nullptr) throw Abandoned{};
  return *reply_;
}

void Coroutine::end(const Step& step, const Observations& observations) {
  last_step_ = step;
  step_ = &last_step_;
  end_state_ = Plan::ended_with(observations);
}

}  // namespace verbcheck::testing::engine
