#include "exec/supervisor/supervisor.hpp"

#include <fmt/core.h>

#include <random>

namespace verbcheck::exec {
namespace {

std::string unguessable_name() {
  std::random_device random;
  return fmt::format("verbcheck-{:08x}{:08x}{:08x}", random(), random(), random());
}

model::Chooser chooser_for(const Trial& trial, bool explains) {
  const model::ChoiceKinds disorder =
      trial.friendly ? model::ChoiceKinds{} : model::every_choice - model::fault_choices;
  model::Chooser chooser =
      trial.script ? model::Chooser::scripted(*trial.script)
                   : model::Chooser::seeded(trial.seed, trial.fault_budget, disorder | trial.faults);
  if (explains) chooser.start_explaining();
  return chooser;
}

}  // namespace

Supervisor::Supervisor(const Trial& trial, const Conditions& conditions, TrialResult& result)
    : trial_(trial),
      conditions_(conditions),
      result_(result),
      why_uncontrolled_(trial.real_time ? "--real-time was given"
                                        : why_no_control(conditions.library_folder)),
      socket_name_(unguessable_name()),
      chooser_(chooser_for(trial, conditions.explains)),
      device_({trial.device, trial.costs, trial.allowed, trial.cluster, trial.faults,
               conditions.keeps_timeline ? &result.timeline : nullptr},
              result.findings, chooser_),
      connections_(device_, trial.cluster, chooser_, result.findings),
      control_(trial, conditions, socket_name_, !why_uncontrolled_),
      threads_(control_),
      server_(socket_name_, trial.cluster.nodes.size(), device_, connections_, result.findings, threads_),
      processes_(std::in_place, trial, conditions, control_.variables(), [this] { control_.enter(); }),
      watch_{[this] { return must_stop(); },
             [this] {
               const auto is_due = [this](const Thread& any) {
                 return &any != running_ && (any.wake_at != no_deadline || any.slot.stop == Stop::spin);
               };
               const bool has_alarm = control_->slots[running_->slot.process].has_used_timers;
               const Effects& effects = running_->slot.effects;
               return effects.posted || effects.changed_io || device_.in_flight() ||
                      connections_.in_flight() || std::ranges::any_of(threads_.all(), is_due) || has_alarm ||
                      is_open();
             }} {
  const auto real_now = std::chrono::nanoseconds(RealClock::now().time_since_epoch());
  device_.board().clock_offset_ns = why_uncontrolled_ ? real_now.count() : uptime_at_start_ns;
  // A year is as good as no limit, and more could overflow the clock.
  if (conditions.time_limit && *conditions.time_limit < std::chrono::years(1))
    deadline_ = RealClock::now() + std::chrono::ceil<RealClock::duration>(*conditions.time_limit);
}

void Supervisor::run() {
  try {
    if (!why_uncontrolled_) {
      Thread& command = threads_.add(ControlMemory::command_slot, nullptr);
      command.process.program = trial_.command.front();
      switches_.begin(command);
      await_end_of_turn(command);
    }
    while (!is_over()) step();
    device_.read_journal();
  } catch (Caught& caught) {
    result_.end = TrialResult::End::violation;
    result_.kind = caught.kind;
    result_.failure = {std::move(caught.message), std::move(caught.clues)};
    has_verdict_ = true;
    pause_at(latest_);
  }
  conclude();
}

void Supervisor::step() {
  poll_real_world();
  // A command that is not under control can end at any moment. That is no deadlock, and is_over must see it
  // first.
  if (processes_->status() && !command_ended_at_) return;
  note_decisions();
  if (std::exchange(must_check_loops_, false) && are_loops_working()) return note_progress(now());
  if (device_.in_flight() || connections_.in_flight()) quiet_since_ = std::max(quiet_since_, now());
  if (threads_.any_aside() != nullptr && !is_anybody_working()) bring_all_back();

  const auto next_due = [this] {
    const Thread* next = threads_.next_due();
    return next != nullptr ? next->wake_at : no_deadline;
  };
  Time limit = no_deadline;
  if (is_open()) {
    limit = keep_pace(next_due());
  } else {
    paced_at_.reset();
    limit = stall_deadline();
  }
  const Time due = next_due();
  if (!advance_to(std::min(due, limit))) return;
  if (due == no_deadline || due > limit) return paced_at_ ? handle_outside_changes() : look_for_deadlock();
  Thread& next = *threads_.next_due();
  next.unanswered ? answer_call(next) : give_turn(next);
}

bool Supervisor::advance_to(Time time) {
  model::fabric::EventQueue& event_queue = device_.event_queue();
  const std::uint64_t tickets = tickets_;
  const std::size_t count = threads_.all().size();
  const bool was_in_flight = device_.in_flight() || connections_.in_flight();
  while (!event_queue.empty() && event_queue.next_time() <= static_cast<double>(time)) {
    event_queue.run_next();
    note_decisions();
    handle_device_changes();
    if (tickets_ != tickets || threads_.all().size() != count) return false;
    if (was_in_flight && !device_.in_flight() && !connections_.in_flight()) {
      quiet_since_ = std::max(quiet_since_, now());
      return false;
    }
  }
  if (time != no_deadline && time > now()) event_queue.skip_to(static_cast<double>(time));
  return true;
}

// Wakes the threads that may be waiting for what the device has changed.
void Supervisor::handle_device_changes() {
  const std::uint64_t notices = device_.notices() + connections_.notices();
  if (device_.changes() == changes_seen_ && notices == notices_seen_) return;
  changes_seen_ = device_.changes();
  const Time time = now();
  note_progress(time);
  if (std::exchange(notices_seen_, notices) != notices) wake_for_io(time);
  wake_for_filled_cqs(time);
  for (const NodeId context : device_.take_changed()) {
    const pid_t process = server_.process_of(context);
    for (Thread* thread : threads_.active()) {
      if (thread->process.real_id != process) continue;
      thread->note_news(time);
      if (thread->naps() && !thread->is_detached && thread->wake_at > std::max(time, thread->slot.deadline))
        schedule(*thread, std::max(time, thread->slot.deadline), false);
    }
    // The memory may be shared, so threads of any process may spin on it.
    wake_active(time, [&](const Thread& thread) {
      return thread.slot.stop == Stop::spin ||
             (thread.process.real_id == process && (thread.is_idle() || thread.unanswered));
    });
  }
  kill_victims();
}

// A story shows the requests that were in flight when the device was made to do something unusual.
void Supervisor::note_decisions() {
  using model::ChoiceKind;
  for (; chooser_.is_explaining() && decisions_seen_ < chooser_.decisions().size(); ++decisions_seen_) {
    const ChoiceKind kind = chooser_.decisions()[decisions_seen_].key.kind;
    if (kind != ChoiceKind::thread_switch && kind != ChoiceKind::nic)
      result_.decision_times.push_back(device_.event_queue().now());
  }
}

// A thread that polled on while another has news would be late for the answer, and would make that one late
// in turn.
bool Supervisor::is_anybody_working(const Thread* but) const {
  if (device_.in_flight() || connections_.in_flight() || paced_at_) return true;
  const auto works = [&](const Thread* any) {
    return any != nullptr && any != but && (any->is_busy() || (any->has_news && !any->process.is_stopped));
  };
  return works(threads_.next_due_aside()) || std::ranges::any_of(threads_.active(), works);
}

void Supervisor::schedule(Thread& thread, Time time, bool is_runnable) {
  threads_.bring_back(thread);
  thread.wake_at = time;
  thread.is_runnable = is_runnable;
  thread.ticket = ++tickets_;
}

void Supervisor::wake(Thread& thread, Time time) {
  const Time due = std::max(time, thread.busy_until);
  if (!thread.is_detached && due < thread.wake_at) schedule(thread, due, thread.is_runnable);
}

void Supervisor::wake_for_io(Time time) {
  ++signal_chances_;
  wake_active(time, [](const Thread& thread) { return thread.slot.stop == Stop::io || thread.is_idle(); });
}

void Supervisor::note_progress(Time time) {
  quiet_since_ = std::max(quiet_since_, time);
  idleness_.reset();
  must_check_loops_ = false;
  ++progress_count_;
}

TrialResult run_trial(const Trial& trial, const Conditions& conditions) try {
  TrialResult result;
  Supervisor(trial, conditions, result).run();
  return result;
} catch (const std::system_error& failure) {
  throw EnvironmentError(std::string("the supervisor has failed: ") + failure.what());
}

}  // namespace verbcheck::exec
