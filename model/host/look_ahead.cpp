#include "model/host/look_ahead.hpp"

#include <utility>

#include "model/host/cpu_step.hpp"

namespace verbcheck::model {
namespace {

constexpr std::uint64_t most_choices_ahead = 64;

bool is_among(const std::vector<CqId>& cqs, CqId cq) { return std::ranges::count(cqs, cq) != 0; }

bool is_release_swap(const Operation& operation) {
  const auto* atomic = std::get_if<op::CpuAtomic>(&operation);
  return atomic != nullptr && atomic->kind == op::CpuAtomicKind::compare_swap &&
         atomic->order == MemoryOrder::release;
}

}  // namespace

std::uint64_t count_values(const Machine& machine, const Cpu& cpu, const ThreadStep& step,
                           const Operation& operation, const OperandDependencies& operands) {
  const ArmOrder& order = *cpu.weak();
  Dependency earliest = operands.source;
  if (const auto* atomic = std::get_if<op::CpuAtomic>(&operation)) {
    if (step.manner != Manner::split) return 1;
    if (acquires(atomic->order)) earliest |= Dependency::on_load(order.releases_done(cpu.queue));
  }
  return 1 + order.missable(machine.loaded_by(step, operation), earliest);
}

// Passing a post to a send queue adds no outcome, since the NIC may begin the request late anyway. The same
// is true of a receive, if every sender waits for one.
bool LookAhead::is_worth_passing(const Operation& operation) const {
  if (!std::holds_alternative<op::PostReceive>(operation)) return !is_post(operation) && !passed_.empty();
  const Device& device = machine_.device();
  return std::ranges::any_of(device.qps(), [&](const QueuePair& pair) {
    return pair.state != QpState::absent && !device.waits_for_receives(pair);
  });
}

std::vector<LookAhead::Offer> LookAhead::list_offers(const Operation& operation) {
  passed_ = machine_.loaded_by({thread_, true}, operation);
  if (!is_worth_passing(operation) || machine_.cpu(thread_).promise_of(operation) != nullptr) return {};
  collect_behind(operation);
  if (has_met_release_swap_ && !std::exchange(assumes_failures_, true)) {
    const std::size_t certain = offers_.size();
    collected_.clear();
    collect_behind(operation);
    for (Offer& offer : std::span(offers_).subspan(certain)) offer.promise.is_speculative = true;
  }
  return std::move(offers_);
}

void LookAhead::collect_behind(const Operation& operation) {
  has_met_release_swap_ |= is_release_swap(operation);
  const Place start{state_, machine_.cpu(thread_)};
  const std::vector<ThreadStep> ways = steps_at(start, operation);
  for (const ThreadStep& way : ways) {
    // What it loads is unknown, so one value stands for all, unless it makes a compare-and-swap fail.
    if (way.choice > 0 && way.manner != Manner::split) continue;
    Place place = start;
    if (advance(place, way, operation, true)) collect(place, Reach{}.after(ways.size()));
  }
}

std::optional<Machine::Extents> LookAhead::consulted(const Operation& operation) {
  if (!list_offers(operation).empty()) return std::nullopt;
  // A store in the queue may be all that keeps an offer back.
  if (depends_on_more_ || (is_worth_passing(operation) && !machine_.store_queue(thread_).empty()))
    return std::nullopt;
  return consulted_;
}

// A value that was stored after the last promise cannot justify any. Leaving those out keeps the look-ahead
// within its limit.
bool LookAhead::keeps_promises(const ThreadStep& step, const Operation& operation) {
  if (std::holds_alternative<op::Fail>(operation)) return true;
  Place place{state_, machine_.cpu(thread_)};
  Visits visits;
  const Moment last_promise = place.cpu.promises().back().made;
  return advance(place, step, operation) && fulfils(place, {}, last_promise, visits);
}

void LookAhead::collect(const Place& place, Reach reach) {
  Operation operation;
  if (reach.is_spent() || place.cpu.weak()->store_floor() == not_yet || !read_next(place, operation) ||
      !is_new(place, reach, collected_))
    return;
  const auto* poll = std::get_if<op::Poll>(&operation);
  const Device& device = machine_.device();
  for (const Extent& extent : machine_.loaded_by({thread_, true}, operation)) consulted_.push_back(extent);
  depends_on_more_ |= (poll != nullptr && !poll->wait) || std::holds_alternative<op::CpuAtomic>(operation);
  has_met_release_swap_ |= is_release_swap(operation);
  const std::vector<ThreadStep> steps = steps_at(place, operation);
  const Reach rest = reach.after(steps.size());
  for (const ThreadStep& step : steps) {
    Place after = place;
    std::vector<CqId>& empty_cqs = after.cpu.weak()->empty_cqs;
    if (poll != nullptr && device.exists(poll->cq) && device.cq(poll->cq).entries.empty() &&
        !is_among(empty_cqs, poll->cq))
      empty_cqs.push_back(poll->cq);
    if (place.cpu.promise_of(operation) == nullptr) {
      offer(place, step, operation, false, rest);
      if (std::holds_alternative<op::CpuAtomic>(operation) && machine_.may_reserve_ahead(thread_))
        offer(place, step, operation, true, rest);
    }
    if (!advance(after, step, operation)) continue;
    // A further promise must remember the polls before those that are fulfilled on its way.
    for (const CqId cq : place.cpu.weak()->empty_cqs) {
      if (!is_among(empty_cqs, cq)) empty_cqs.push_back(cq);
    }
    collect(after, rest);
  }
}

void LookAhead::offer(const Place& place, const ThreadStep& step, const Operation& operation, bool only_loads,
                      Reach reach) {
  Cpu cpu = place.cpu;
  Tracking tracking = tracking_at(place);
  std::optional<std::pair<Promise, Moment>> sketch;
  try {
    CpuStep own(machine_, cpu, step, tracking);
    sketch = only_loads ? own.sketch_load(std::get<op::CpuAtomic>(operation)) : own.sketch(operation);
  } catch (const Violation&) {
    return;
  }
  if (!sketch || sketch->second == not_yet || !cpu.weak()->may_keep_promises()) return;
  Promise& promise = sketch->first;
  const auto is_target = [&](const Extent& extent) { return extent.overlaps(promise.target); };
  const auto is_same = [&](const Offer& known) {
    return known.promise.only_loads == only_loads && known.promise.is_of(operation) &&
           known.promise.has_loaded_the_same(promise);
  };
  depends_on_more_ |= machine_.is_reserved(promise.target, thread_);
  if (std::ranges::any_of(passed_, is_target) || machine_.is_reserved(promise.target, thread_) ||
      std::ranges::any_of(offers_, is_same))
    return;
  if (place.cpu.has_promises()) {
    // The older promises must still be kept, and for them this step counts as made in program order.
    Place after = place;
    Visits visits;
    if (!advance(after, step, operation) || !fulfils(after, reach, not_yet, visits)) return;
  }
  promise.site = program_.site(thread_, place.state);
  offers_.push_back({std::move(promise), place.cpu.weak()->empty_cqs});
}

bool LookAhead::fulfils(const Place& place, Reach reach, Moment until, Visits& visits) {
  if (!place.cpu.has_promises()) return true;
  Operation operation;
  if (reach.is_spent() || !read_next(place, operation) || !is_new(place, reach, visits)) return false;
  const std::vector<ThreadStep> steps = steps_at(place, operation, until);
  return std::ranges::any_of(steps, [&](const ThreadStep& step) {
    Place after = place;
    return advance(after, step, operation) && fulfils(after, reach.after(steps.size()), until, visits);
  });
}

bool LookAhead::is_new(const Place& place, Reach reach, Visits& visits) {
  print_.clear();
  print_.add(place.state.position, place.state.values.size());
  for (const std::int64_t value : place.state.values) print_.add(value);
  place.cpu.describe(print_);
  const auto [known, is_first] = visits.try_emplace(print_.hash(), reach);
  if (!is_first && known->second.steps >= reach.steps && known->second.ways >= reach.ways) return false;
  known->second = reach;
  return true;
}

bool LookAhead::read_next(const Place& place, Operation& operation) const {
  if (place.state.ended()) return false;
  try {
    program_.next(thread_, place.state, operation);
    return true;
  } catch (const std::runtime_error&) {
    return false;  // Bad input is reported if the thread ever gets there.
  }
}

Tracking LookAhead::tracking_at(const Place& place) const {
  return {program_.operand_dependencies(thread_, place.state, place.cpu.weak()->dependencies)};
}

std::vector<ThreadStep> LookAhead::steps_at(const Place& place, const Operation& operation,
                                            Moment until) const {
  std::vector<ThreadStep> steps;
  const ThreadStep whole{thread_, true};
  const std::uint64_t too_late =
      place.cpu.weak()->stale.missable(machine_.loaded_by(whole, operation), until - 1);
  const auto add_all = [&](ThreadStep step, std::uint64_t count) {
    for (step.choice = std::min(too_late, count - 1); step.choice < count; ++step.choice)
      steps.push_back(step);
  };
  if (const auto* choose = std::get_if<op::Choose>(&operation)) {
    add_all(whole, std::min(choose->count, most_choices_ahead));
    return steps;
  }
  const OperandDependencies operands = tracking_at(place).operands;
  add_all(whole, count_values(machine_, place.cpu, whole, operation, operands));
  const auto* atomic = std::get_if<op::CpuAtomic>(&operation);
  if (atomic != nullptr && atomic->kind == op::CpuAtomicKind::compare_swap &&
      place.cpu.promise_of(operation) == nullptr) {
    const ThreadStep failing{thread_, true, 0, Manner::split};
    add_all(failing, count_values(machine_, place.cpu, failing, operation, operands));
    if (assumes_failures_ && is_release_swap(operation))
      steps.push_back({thread_, true, 0, Manner::speculate});
  }
  return steps;
}

bool LookAhead::advance(Place& place, const ThreadStep& step, const Operation& operation,
                        bool is_passed) const {
  ArmOrder& order = *place.cpu.weak();
  Tracking tracking = tracking_at(place);
  tracking.is_passed = is_passed;
  std::optional<Reply> reply;
  try {
    const Promise* promise = place.cpu.promise_of(operation);
    reply = promise != nullptr ? CpuStep(machine_, place.cpu, step, tracking).fulfil(*promise, operation)
                               : pretend(place.cpu, step, operation, tracking);
  } catch (const Violation&) {
    return false;
  }
  if (!reply || !order.may_keep_promises() || order.store_floor() == not_yet) return false;
  program_.resume_tracking(thread_, place.state, *reply, tracking.reply, order.dependencies, nullptr);
  return order.may_keep_promises();
}

// Stores stay in the queue, since they come after every promise.
std::optional<Reply> LookAhead::pretend(Cpu& cpu, const ThreadStep& step, const Operation& operation,
                                        Tracking& tracking) const {
  using Answer = std::optional<Reply>;
  CpuStep own(machine_, cpu, step, tracking);
  const auto nothing_if = [](bool passes) { return passes ? Answer{Reply{}} : std::nullopt; };
  return std::visit(
      Overloaded{
          [&](const op::Load& load) -> Answer { return own.load(load); },
          [&](const op::Compare& compare) -> Answer { return own.compare(compare); },
          [&](const op::Store& store) -> Answer {
            if (store.order == MemoryOrder::full) return std::nullopt;
            return own.store(store, machine_.reach_or_throw(store.at, store.size, step.all_lines));
          },
          [&](const op::Copy& copy) -> Answer {
            const auto sides = machine_.reach(copy, step);
            return sides ? Answer{own.copy(copy, sides->first, sides->second)} : std::nullopt;
          },
          [&](const op::CpuAtomic& atomic) { return pretend_update(cpu, step, atomic, tracking); },
          [&](const op::Fence& fence) {
            own.fence(fence.order);
            return nothing_if(fence.order != MemoryOrder::full);
          },
          [&](const op::Poll& poll) {
            return nothing_if(!poll.wait && is_among(cpu.weak()->empty_cqs, poll.cq));
          },
          [&](const op::Choose&) -> Answer { return Reply{.value = static_cast<std::int64_t>(step.choice)}; },
          [&](const op::ReadClock&) {
            tracking.reply = Dependency::on_load(not_yet);
            return nothing_if(program_.takes_any_reply());
          },
          [&](const op::Post auto&) { return pretend_post(cpu, step, operation, tracking); },
          [](const op::Inert auto&) { return Answer{Reply{}}; },
          [](const op::Call auto&) { return Answer{}; },
      },
      operation);
}

// A compare-and-swap that fails is a load. Any other atomic finds what the word holds by then, which is
// unknown.
std::optional<Reply> LookAhead::pretend_update(Cpu& cpu, const ThreadStep& step, const op::CpuAtomic& atomic,
                                               Tracking& tracking) const {
  const Extent word = machine_.memory().locate(atomic.at, word_size);
  const bool fails =
      step.manner == Manner::split && !updated(atomic, cpu.load(machine_.memory(), word, step.choice).value);
  if (!fails && !program_.takes_any_reply()) return std::nullopt;
  tracking.is_passed |= !fails;
  const CpuStep::Update update = CpuStep(machine_, cpu, step, tracking).update(atomic, word);
  if (fails || step.manner == Manner::speculate) return update.reply;
  cpu.weak()->issue(word);
  // What a swap stores is known all the same, and the thread can load it.
  const QueuedStore unknown{
      .extent = word, .release = releases(atomic.order), .origin = {tracking.reply, not_yet}};
  cpu.queue.push(atomic.kind == op::CpuAtomicKind::swap ? update.store.value_or(unknown) : unknown);
  return update.reply;
}

std::optional<Reply> LookAhead::pretend_post(Cpu& cpu, const ThreadStep& step, const Operation& post,
                                             Tracking& tracking) const {
  const auto may_fail = [](const auto& request) {
    if constexpr (requires { request.may_fail; }) return request.may_fail;
    return false;
  };
  CpuStep(machine_, cpu, step, tracking).begin_post(machine_.loaded_by(step, post));
  cpu.weak()->note_visible(not_yet, false);
  if (std::visit(may_fail, post)) {
    if (!program_.takes_any_reply()) return std::nullopt;
    tracking.reply = Dependency::on_load(not_yet);
  }
  return Reply{.value = std::max<std::int64_t>(1, std::ssize(requests_of(post)))};
}

}  // namespace verbcheck::model
