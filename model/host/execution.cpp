#include "model/host/execution.hpp"

#include <fmt/core.h>

#include "model/host/whole_times.hpp"

namespace verbcheck::model {

Execution::Execution(const Program& program, const DeviceTraits& traits, Coverage* coverage)
    : program_(&program), machine_(program.layout(), traits) {
  for (std::size_t i = 0; i < program.layout().threads.size(); ++i) {
    threads_.push_back(program.start(id_at<ThreadId>(i), coverage));
    if (threads_.back().ended()) machine_.retire(id_at<ThreadId>(i));
  }
}

bool Execution::threads_have_ended() const {
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    if (is_running(id_at<ThreadId>(i))) return false;
  }
  return true;
}

Reply Execution::step(const ThreadStep& step, const Operation& operation, Coverage* coverage) {
  const Site at = site(step.thread);
  try {
    if (symbolic_clock_ && !makes_promise(step))
      require_whole_times(machine_, *symbolic_clock_, step, operation);
    if (machine_.is_weak(step.thread)) return step_weakly(step, operation, coverage);
    Tracking untracked;
    Reply reply = machine_.perform(step, operation, at, untracked);
    if (reply.blocked) return reply;
    keep_time(step, operation, reply);
    resume(step.thread, reply, coverage);
    if (machine_.has_weak_threads()) settle_weak_threads();
    return reply;
  } catch (Violation& violation) {
    if (violation.site == Site::none) violation.site = at;
    throw;
  } catch (InexactTime& inexact) {
    if (inexact.site == Site::none) inexact.site = at;
    throw;
  }
}

template <class Perform>
Reply Execution::perform_at_site(ThreadId thread, Perform perform) {
  try {
    return perform();
  } catch (Violation& violation) {
    if (violation.site == Site::none) violation.site = site(thread);
    throw;
  }
}

Reply Execution::step_plainly(ThreadId thread, const op::Poll& poll) {
  Reply reply = perform_at_site(thread, [&] { return machine_.poll(thread, poll.cq); });
  resume(thread, reply);
  return reply;
}

Reply Execution::step_plainly(ThreadId thread, const op::PostSend& post) {
  Reply reply = perform_at_site(thread, [&] { return machine_.post(thread, post, site(thread)); });
  resume(thread, reply);
  return reply;
}

void Execution::check_times(const Event& event) const {
  require_whole_times(machine_, symbolic_clock_.value(), event);
}

bool Execution::allows_choice(const Operation& operation, std::uint64_t choice) const {
  const auto* choose = std::get_if<op::Choose>(&operation);
  return choose == nullptr || !symbolic_clock_ || !choose->compares_time() ||
         symbolic_clock_->allows(*choose, choice);
}

std::int64_t Execution::read_symbolic_clock(ThreadId reader, SymbolicClock& clock) {
  Fingerprint elsewhere;
  machine_.describe(elsewhere);
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    if (i != index_of(reader)) describe(id_at<ThreadId>(i), threads_[i], elsewhere);
  }
  return clock.read(threads_[index_of(reader)], elsewhere.words());
}

void Execution::keep_symbolic_time(const ThreadStep& step, const Operation& operation, Reply& reply) {
  SymbolicClock& clock = symbolic_clock_.value();
  const auto* choose = std::get_if<op::Choose>(&operation);
  if (choose != nullptr && choose->compares_time()) clock.choose(*choose, step.choice);
  if (std::holds_alternative<op::ReadClock>(operation)) reply.value = read_symbolic_clock(step.thread, clock);
}

void Execution::resume(ThreadId thread, const Reply& reply, Coverage* coverage) {
  ThreadState& own = threads_[index_of(thread)];
  program_->resume(thread, own, reply, coverage);
  if (own.ended()) machine_.retire(thread);
}

void Execution::forgo_stale_loads() {
  for (std::size_t i = 0; i < threads_.size(); ++i) machine_.retire(id_at<ThreadId>(i));
}

bool Execution::allows(const Move& move) const {
  if (const auto* event = std::get_if<Event>(&move)) return machine_.allows(*event);
  const auto& step = std::get<ThreadStep>(move);
  if (index_of(step.thread) >= threads_.size() || !is_running(step.thread)) return false;
  Operation operation;
  next(step.thread, operation);
  if (std::holds_alternative<op::ReadClock>(operation))
    return step == ThreadStep{step.thread, step.all_lines, step.choice} &&
           static_cast<std::int64_t>(step.choice) >= clock_.now;
  if (!step.part.empty() && !allows_part(step, operation)) return false;
  if (!machine_.is_weak(step.thread)) {
    return step.manner == Manner::in_order && !machine_.is_blocked(step.thread, operation) &&
           step.choice < Machine::choices(operation) && allows_choice(operation, step.choice);
  }
  if (makes_promise(step)) {
    const std::vector<LookAhead::Offer> possible = offers(step.thread, operation);
    return step.choice < possible.size() && step.manner == possible[step.choice].manner();
  }
  return step.choice < count_choices(step, operation) && allows_weakly(step, operation);
}

bool Execution::allows_part(const ThreadStep& step, const Operation& operation) const {
  const auto* copy = std::get_if<op::Copy>(&operation);
  if (copy == nullptr || step.part.end > copy->size || machine_.cpu(step.thread).copied.overlaps(step.part))
    return false;
  const auto whole = machine_.reach(*copy, {step.thread, true});
  return whole && whole->first.span.size() == copy->size;
}

void Execution::apply(const Move& move, Coverage* coverage) {
  if (const auto* event = std::get_if<Event>(&move)) return happen(*event);
  Operation operation;
  next(std::get<ThreadStep>(move).thread, operation);
  step(std::get<ThreadStep>(move), operation, coverage);
}

std::vector<Remark> Execution::stranded_requests() const {
  std::vector<Remark> remarks;
  for (std::size_t i = 0; i < device().qps().size(); ++i) {
    const Ring<Request>& requests = device().qps()[i].requests;
    for (std::uint64_t number = requests.first_number(); number < requests.next_number(); ++number) {
      const Request& request = requests[number];
      const Event delivery{EventKind::deliver, static_cast<std::uint32_t>(i), number};
      if (!request.is_due(Stage::deliver) || device().allows(delivery)) continue;
      const bool has_peer = device().reaches_responder(request, id_at<QpId>(i));
      remarks.push_back(
          {request.site, fmt::format("this {} waits for {} that never comes", name_of(request.work.opcode),
                                     has_peer ? "a receive" : "a peer")});
      break;
    }
  }
  return remarks;
}

std::vector<Remark> Execution::waiting_threads() const {
  std::vector<Remark> remarks;
  Operation operation;
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    if (!is_running(thread)) continue;
    next(thread, operation);
    remarks.push_back({site(thread), fmt::format("{} {} at {}", program_->layout().threads[i].name,
                                                 machine_.is_blocked(thread, operation) ? "waits" : "spins",
                                                 program_->where(site(thread)).text)});
  }
  return remarks;
}

Violation Execution::deadlock() const {
  const std::vector<Remark> waiting = waiting_threads();
  constexpr std::size_t most_named = 3;
  std::string message;
  for (std::size_t i = 0; i < std::min(waiting.size(), most_named); ++i)
    message += (i > 0 ? "; " : "") + waiting[i].message;
  if (waiting.size() > most_named) message += fmt::format("; and {} more", waiting.size() - most_named);
  return {ViolationKind::deadlock, message, waiting.empty() ? Site::none : waiting.front().site};
}

void Execution::describe_threads(Fingerprint& print) const {
  std::vector<ThreadState> normalised;
  SearchClock clock = clock_;
  if (has_read_clock_) program_->normalise_times(normalised = threads_, clock);
  print.add(clock.now, clock.published);
  for (std::size_t place = 0; place < threads_.size(); ++place) {
    const std::size_t thread = print.at<ThreadId>(place);
    describe(id_at<ThreadId>(thread), (has_read_clock_ ? normalised : threads_)[thread], print);
  }
}

void Execution::describe(ThreadId thread, const ThreadState& own, Fingerprint& print) const {
  const auto add = [&](const ThreadState& shown) {
    print.add(shown.position | shown.values.size() << 32);
    for (const std::int64_t value : shown.values) print.add(value);
  };
  if (!print.is_renaming()) return add(own);
  ThreadState relative = own;
  program_->make_relative(thread, relative);
  add(relative);
}

StateHash Execution::hash(Fingerprint& print) const {
  print.clear();
  describe_threads(print);
  machine_.describe(print);
  if (symbolic_clock_) symbolic_clock_->describe(print);
  return print.hash();
}

}  // namespace verbcheck::model
