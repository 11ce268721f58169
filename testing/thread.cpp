#include "testing/thread.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "testing/engine/plan.hpp"
#include "testing/engine/step.hpp"

namespace verbcheck::testing {

using engine::declared;
using engine::refuse;
using engine::Sight;
using engine::Step;

const Completion& Entry::defined(std::string_view field, Where where) const {
  if (!ok()) {
    thread_->fail(
        ViolationKind::undefined_field,
        fmt::format("{} is undefined, since the completion failed with {}", field, name_of(status())), where);
  }
  return completion_;
}

Thread::Thread(const engine::Plan& plan, ThreadId id, engine::Channel& channel)
    : plan_(plan), id_(id), node_(plan.layout.threads[index_of(id)].node), channel_(channel) {}

void Thread::run() {
  const engine::Body& body = plan_.bodies[index_of(id_)];
  std::optional<std::string> escaped;
  try {
    body.function(*this);
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    escaped = error.what();
  }
  if (stop_) std::rethrow_exception(stop_);
  if (escaped) {
    fail(ViolationKind::assertion,
         fmt::format("{} threw an exception: {}", plan_.layout.threads[index_of(id_)].name, *escaped),
         body.where);
  }
  channel_.end({.site = site_of(body.where), .position = position_, .last_loop = last_loop_, .ends = true},
               observations_);
}

Reply Thread::ask(Operation operation, Where where) { return ask(Step{std::move(operation)}, where); }

// Once the thread is being stopped, the operations of its destructors do nothing.
Reply Thread::ask(Step step, Where where) {
  Reply reply;
  if (!stop_) {
    step.site = site_of(where);
    step.position = position_;
    step.last_loop = last_loop_;
    step.is_in_loop = open_loops_ > 0;
    try {
      reply = channel_.ask(step);
    } catch (...) {
      stop_ = std::current_exception();
    }
  }
  if (stop_ && std::uncaught_exceptions() == 0) std::rethrow_exception(stop_);
  position_ = engine::after(position_, reply);
  if (!engine::only_looks(step.operation, reply)) ++effects_;
  return reply;
}

Site Thread::site_of(Where where) {
  const bool is_same_file = std::exchange(last_file_, where.file_name()) == where.file_name();
  return last_site_ = is_same_file ? engine::Sites::beside(last_site_, where.line()) : plan_.sites->of(where);
}

void Thread::fail(ViolationKind kind, std::string message, Where where) {
  ask(op::Fail{kind, std::move(message)}, where);
}

Address Thread::own(Address at, Where where) const {
  plan_.require_on(node_, declared(plan_.layout.buffers, at.buffer, "buffer", where), where);
  return at;
}

Segments Thread::own(Buffer buffer, Where where) const {
  return buffer.size == 0 ? Segments{} : Segments{{own(buffer.at, where), buffer.size}};
}

CqId Thread::own(Cq cq, Where where) const { return plan_.cq_on(node_, cq, where); }

std::size_t Thread::own_end(const Connection& connection, Where where) const {
  return plan_.end_on(node_, plan_.layout.qps, connection.ends, "connection", where);
}

bool Thread::test(const Condition& condition, Where where) {
  return ask_about(condition, Sight::answer, where);
}

void Thread::await(const Condition& condition, Where where) { ask_about(condition, Sight::once_true, where); }

bool Thread::ask_about(const Condition& condition, Sight sight, Where where) {
  const Address at = own(condition.at, where);
  if (condition.size == 0) return true;
  Operation look = op::Load{at, condition.size};
  if (condition.is_fill) look = op::Compare{at, condition.size, condition.byte};
  return ask(Step{std::move(look), sight, condition.relation}, where).value != 0;
}

void Thread::await(const std::function<bool()>& done, Where where) { loop(done, false, where); }

void Thread::retry(const std::function<bool()>& done, Where where) { loop(done, true, where); }

void Thread::loop(const std::function<bool()>& done, bool forgets_effects, Where where) {
  for (;;) {
    const engine::Position start = position_;
    const std::uint64_t effects_before = effects_;
    ++open_loops_;
    const bool is_done = done();
    --open_loops_;
    if (is_done) return;
    if (position_.depth == start.depth || stop_) ask(op::Idle{}, where);
    if (stop_) return;
    if (effects_ != effects_before && !forgets_effects) continue;
    position_ = start;
    effects_ = effects_before;
    last_loop_ = site_of(where);
  }
}

void Thread::check(bool condition, std::string_view message, Where where) {
  if (condition) return;
  fail(ViolationKind::assertion,
       message.empty() ? plan_.sites->where(site_of(where)).text : std::string(message), where);
}

void Thread::check(const Condition& condition, std::string_view message, Where where) {
  check(ask_about(condition, Sight::verdict, where), message, where);
}

void Thread::observe(ObservableId observable, std::int64_t number, Where where) {
  declared(plan_.layout.observed, observable, "observable", where);
  observations_[observable] = number;
}

void Thread::signal(SignalId signal, Where where) {
  declared(plan_.layout.signals, signal, "signal", where);
  ask(op::Signal{signal}, where);
}

void Thread::wait_signal(SignalId signal, Where where) {
  declared(plan_.layout.signals, signal, "signal", where);
  ask(op::WaitSignal{signal}, where);
}

void Thread::barrier(BarrierId barrier, Where where) {
  const BarrierInfo& info = declared(plan_.layout.barriers, barrier, "barrier", where);
  if (std::ranges::count(info.parties, id_) == 0) {
    refuse(where, fmt::format("{} is not among the threads of the barrier {}",
                              plan_.layout.threads[index_of(id_)].name, info.name));
  }
  ask(op::EnterBarrier{barrier}, where);
  ask(op::LeaveBarrier{barrier}, where);
}

std::uint64_t Thread::choose(std::uint64_t count, Where where) {
  if (count == 0) refuse(where, "choose needs a count of at least 1");
  return static_cast<std::uint64_t>(ask(op::Choose{count}, where).value);
}

void Thread::compute(Nanoseconds time, Where where) {
  if (!(time >= Nanoseconds{} && time < Nanoseconds::max()))
    refuse(where, "a time must be finite and not negative");
  ask(op::Compute{time}, where);
}

Nanoseconds Thread::now(Where where) { return Nanoseconds(ask(op::ReadClock{}, where).value); }

void Thread::measure(MeasureId measure, const std::function<void()>& region, Where where) {
  declared(plan_.layout.measures, measure, "measure", where);
  ask(op::BeginMeasure{measure}, where);
  region();
  ask(op::EndMeasure{measure}, where);
}

}  // namespace verbcheck::testing
