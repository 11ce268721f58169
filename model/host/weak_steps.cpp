// The steps of threads on Arm, which need both the program and the machine.
#include "model/host/cpu_step.hpp"
#include "model/host/execution.hpp"

namespace verbcheck::model {

OperandDependencies Execution::operands_of(ThreadId thread) const {
  return program_->operand_dependencies(thread, state(thread), machine_.cpu(thread).weak()->dependencies);
}

std::vector<LookAhead::Offer> Execution::offers(ThreadId thread, const Operation& operation) const {
  return look_ahead(thread).list_offers(operation);
}

bool Execution::has_weak_steps(ThreadId thread, const Operation& operation) const {
  if (!machine_.is_weak(thread) || std::holds_alternative<op::ReadClock>(operation)) return false;
  const auto touches_memory = []<class T>(const T&) { return op::Access<T> || op::Post<T>; };
  return machine_.cpu(thread).has_promises() || std::visit(touches_memory, operation);
}

std::uint64_t Execution::count_choices(const ThreadStep& step, const Operation& operation) const {
  if (std::holds_alternative<op::Choose>(operation)) return machine_.choices(operation);
  return count_values(machine_, machine_.cpu(step.thread), step, operation, operands_of(step.thread));
}

// The step's choice must be in range.
bool Execution::allows_weakly(const ThreadStep& step, const Operation& operation) const {
  const Cpu& cpu = machine_.cpu(step.thread);
  if (!allows_choice(operation, step.choice)) return false;
  if (cpu.promise_of(operation) != nullptr) {
    if (!step.all_lines || step.manner != Manner::in_order) return false;
  } else if (step.manner == Manner::split ? !machine_.may_split(step, operation)
                                          : machine_.is_blocked(step.thread, operation)) {
    return false;
  }
  return !cpu.has_promises() ||
         (step.part.empty() && look_ahead(step.thread).keeps_promises(step, operation));
}

void Execution::list_weak_steps(ThreadId thread, const Operation& operation,
                                std::vector<ThreadStep>& steps) const {
  const Cpu& cpu = machine_.cpu(thread);
  const auto add_allowed = [&](ThreadStep step) {
    // A load that the thread's own queue covers has only one value.
    const Machine::Extents loaded = machine_.loaded_by(step, operation);
    const auto covers = [&](const QueuedStore& store) { return store.covers(loaded.front()); };
    const bool is_forwarded = loaded.size() == 1 && std::ranges::any_of(cpu.queue.stores(), covers);
    for (const std::uint64_t count = is_forwarded ? 1 : count_choices(step, operation); step.choice < count;
         ++step.choice) {
      if (allows_weakly(step, operation)) steps.push_back(step);
    }
  };
  // A search tries the last step first, so the steps in program order come last.
  std::uint64_t index = 0;
  for (const LookAhead::Offer& offer : offers(thread, operation))
    steps.push_back({thread, false, index++, offer.manner()});
  if (std::holds_alternative<op::CpuAtomic>(operation) || std::holds_alternative<op::Store>(operation))
    add_allowed({thread, false, 0, Manner::split});
  add_allowed({thread, cpu.promise_of(operation) != nullptr});
}

Reply Execution::step_weakly(const ThreadStep& step, const Operation& operation, Coverage* coverage) {
  if (makes_promise(step)) {
    LookAhead::Offer offer = std::move(offers(step.thread, operation).at(step.choice));
    const Site promised = offer.promise.site;
    try {
      machine_.promise(step.thread, std::move(offer.promise), offer.empty_cqs);
    } catch (Violation& violation) {
      if (violation.site == Site::none) violation.site = promised;
      throw;
    }
    settle_weak_threads();
    return {};
  }
  Tracking tracking{operands_of(step.thread)};
  Reply reply = machine_.perform(step, operation, site(step.thread), tracking);
  if (reply.blocked) return reply;
  keep_time(step, operation, reply);
  ThreadState& own = threads_[index_of(step.thread)];
  program_->resume_tracking(step.thread, own, reply, tracking.reply, machine_.dependencies(step.thread),
                            coverage);
  if (own.ended()) machine_.retire(step.thread);
  if (machine_.has_weak_threads()) settle_weak_threads();
  return reply;
}

// A C++ function's MayAccess grows during a search, and would differ in a replay. So no value is forgotten
// for it.
void Execution::settle_weak_threads() {
  static const MayAccess opaque{.anything = true};
  machine_.publish_stores();
  machine_.date_entries();
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    if (!machine_.is_weak(thread)) continue;
    machine_.forget_unused_values(
        thread, program_->takes_any_reply() ? program_->may_access(thread, state(thread)) : opaque);
  }
}

void Execution::settle_weak_threads(const Event& event) {
  settle_weak_threads();
  if (event.kind == EventKind::place_deferred)
    machine_.redate_entries(device().qps()[event.owner].spec.recv_cq);
}

}  // namespace verbcheck::model
