// One turn of a thread, and what follows from it.
#include <fmt/core.h>

#include "exec/supervisor/supervisor.hpp"
#include "files/quantity.hpp"

namespace verbcheck::exec {
namespace {

// Each turn takes a little time, so that no thread can keep the clock from moving.
constexpr Time shortest_turn_ns = 1;

Time whole_ns(double time) { return static_cast<Time>(std::ceil(time)); }

}  // namespace

void Supervisor::give_turn(Thread& thread, bool checks_idleness) {
  ThreadSlot& slot = thread.slot;
  if (!thread.is_detached && (slot.stop == Stop::exit || slot.stop == Stop::death))
    return finish_exit(thread);
  begin_polling_turn(thread);
  device_.flush();
  slot.time = std::max(slot.time, now());
  slot.effects = {};
  slot.grant = grant_for(thread);
  if (checks_idleness) slot.grant = {no_deadline, 0, 0, 0, true};
  slot.detached = thread.has_news = false;
  thread.wake_at = no_deadline;
  if (!checks_idleness && would_spin_on(thread)) {
    // All that the runtime would do in that turn.
    slot.effects.idle_work = idle_work::turn;
    ++slot.idle_streak;
    latest_ = &thread;
    return end_turn(thread);
  }
  begin_turn(thread);
  await_end_of_turn(thread);
}

// A thread that spins gets a turn after each turn of another, and most find nothing. Looking at its words
// from here saves two context switches.
bool Supervisor::would_spin_on(const Thread& thread) {
  return thread.slot.stop == Stop::spin && thread.signal_chances_seen == signal_chances_ &&
         !control_->slots[thread.slot.process].has_used_timers && !is_open() && has_same_spin_words(thread);
}

Grant Supervisor::grant_for(Thread& thread) {
  Time horizon = no_deadline;
  bool has_idle_sibling = false;
  bool is_only_one_idle = threads_.any_aside() == nullptr;
  for (const Thread* active : threads_.active()) {
    const Thread& other = *active;
    if (&other == &thread) continue;
    if (!other.is_idle()) horizon = std::min(horizon, other.wake_at);
    is_only_one_idle &= !other.is_idle() && other.slot.stop != Stop::spin;
    has_idle_sibling |= &other.process == &thread.process &&
                        (other.loops() || other.is_idle() || other.slot.stop == Stop::spin);
  }
  Grant grant = idleness_.grant(thread, is_anybody_working(&thread), is_only_one_idle,
                                std::min(horizon, stall_deadline()));
  if (thread.is_idle() && !thread.slot.spins && has_idle_sibling && grant.unit_ns != 0)
    grant.stop_at_atomic = Idleness::atomic_to_stop_at(++thread.idle_turns);
  return grant;
}

void Supervisor::await_end_of_turn(Thread& thread) {
  latest_ = running_ = &thread;
  TurnEnd end = await_turn_end(thread, watch_);
  for (; end.kind == TurnEnd::Kind::handed_over && answers_question(thread);
       end = await_turn_end(thread, watch_))
    begin_turn(thread);
  if (end.kind != TurnEnd::Kind::stopped) running_ = nullptr;
  switch (end.kind) {
    case TurnEnd::Kind::handed_over: return end_turn(thread);
    case TurnEnd::Kind::escaped: return detach(thread, end.escape);
    case TurnEnd::Kind::stopped: return;
    case TurnEnd::Kind::died:
      if (thread.slot.is_execing) note_escape(Escape::uncontrolled_program, text_in(thread.slot.program));
      return remove_ended_processes();
  }
}

// Returns true if the thread has only asked something, and its turn goes on as if it had not.
bool Supervisor::answers_question(Thread& thread) {
  ThreadSlot& slot = thread.slot;
  if (!is_question(slot.stop)) return false;
  if (slot.stop != Stop::point) {
    await_other_runs(thread);
    return true;
  }
  const std::optional<Switch> taken = switches_.at_point(thread);
  if (!taken) return true;
  if (chooser_.is_explaining()) {
    std::string called;
    const Caller caller = caller_of(thread, &called);
    if (slot.call_at_point[0] != '\0') called = text_in(slot.call_at_point);
    const std::string delay = files::format_time(Nanoseconds(taken->delay_ns));
    chooser_.explain(
        {taken->key,
         fmt::format("a thread is switched out for {}{}", delay, called.empty() ? "" : " at " + called),
         {{"switched out", caller.context, caller.site}}});
    result_.thread_steps.push_back(
        {static_cast<double>(slot.time), caller, called, "<- switched out for " + delay});
  }
  slot.time += taken->delay_ns;
  return false;
}

void Supervisor::end_turn(Thread& thread) {
  ThreadSlot& slot = thread.slot;
  const Time start = now();
  const Time posting = whole_ns(device_.read_journal());
  const Time end = thread.busy_until =
      std::max(slot.time, start + (slot.effects.ran ? shortest_turn_ns : 0)) + posting;
  // What a launcher does depends on where its output goes, and shows in the times of the others if it
  // matters.
  if (slot.effects.ran && thread.process.uses_library) {
    digest_.add(end);
    record(thread, index_of(slot.stop));
  }
  if (slot.effects.progressed) {
    thread.idle_since = end;
    thread.idle_turns = 0;
  }
  if (slot.effects.progressed || slot.effects.moved_data) {
    note_progress(slot.stop == Stop::idle ? start : end);
  } else if (slot.stop != Stop::ready || slot.idle_streak > 0) {
    must_check_loops_ |= idleness_.add(slot.effects.idle_work + idle_work::turn);
  }
  // A switch comes after what the thread has done, and holds back none of it.
  wake_affected_threads(thread, slot.stop == Stop::point ? start + posting : end);
  thread.signal_chances_seen = signal_chances_;
  judge_polling_turn(thread);
  const bool is_idle = thread.is_idle();
  schedule_after_stop(thread, end);  // It may remove a thread that is not idle.
  if (is_idle) consider_setting_aside(thread, end);
  handle_device_changes();
}

void Supervisor::wake_affected_threads(const Thread& thread, Time end) {
  const Effects& effects = thread.slot.effects;
  const auto is_sibling = [&](const Thread& other) {
    return &other != &thread && &other.process == &thread.process;
  };
  if (effects.woke) {
    for (Thread* other : threads_.active()) {
      if (other->slot.stop == Stop::futex && other->slot.is_woken && !other->is_runnable &&
          !other->is_detached)
        schedule(*other, std::max(end, other->busy_until), true);
    }
  }
  if (effects.changed_io) wake_for_io(end);
  if (effects.fired_timer)
    wake(end, [&](const Thread& other) { return is_sibling(other) && !other.unanswered; });
  if (!effects.ran) return;
  wake_active(end, [&](const Thread& other) {
    return &other != &thread &&
           (other.slot.stop == Stop::spin || (effects.progressed && other.is_idle() && is_sibling(other)));
  });
}

void Supervisor::schedule_after_stop(Thread& thread, Time end) {
  ThreadSlot& slot = thread.slot;
  switch (slot.stop) {
    case Stop::idle: {
      const bool naps = is_anybody_working(&thread) || slot.grant.unit_ns == 0;
      const Time nap = naps ? idleness_.nap(end - std::min(end, thread.idle_since)) : 0;
      Time due = std::max(end, std::min(end + nap, slot.deadline));
      for (const Thread* other : threads_.active()) {
        const bool goes_first =
            slot.effects.may_have_unlocked && other != &thread && &other->process == &thread.process;
        if (goes_first && other->is_idle()) due = std::max(due, other->wake_at);
      }
      return schedule(thread, due, false);
    }
    case Stop::sleep:
      if (thread.naps() && slot.deadline < farthest_time && is_anybody_working(&thread))
        return schedule(
            thread,
            std::max(slot.deadline, end + idleness_.oversleep(end - std::min(end, thread.idle_since))),
            false);
      [[fallthrough]];
    case Stop::futex:
    case Stop::io:
    case Stop::spin:
      if (slot.waits_outside) note_escape(Escape::outside_input, thread.process.program);
      return schedule(thread, slot.deadline >= farthest_time ? no_deadline : std::max(end, slot.deadline),
                      false);
    case Stop::call:
      thread.unanswered = server_.collect();
      if (std::exchange(thread.process.uses_library, true)) break;
      for (Thread& any : threads_.all()) {
        if (&any.process == &thread.process) switches_.begin(any);
      }
      break;
    case Stop::spawned: return add_child(thread, end);
    case Stop::started:
      threads_.remove_others(thread);
      thread.process.program = program_name(thread.process.real_id);
      server_.collect();
      note_progress(end);
      wake_for_io(end);
      break;
    case Stop::signaled: schedule(thread, end, true); return deliver_signal(thread, end);
    case Stop::exit:
    case Stop::death: return begin_exit(thread, end);
    // Its joiner may free its stack, so no other thread runs until it has gone.
    case Stop::thread_exit: return finish_exit(thread);
    case Stop::ready:
    case Stop::point:
    case Stop::fixed_port:
    case Stop::loaded:
    case Stop::listing: break;
  }
  schedule(thread, end, true);
}

void Supervisor::answer_call(Thread& thread) {
  latest_ = &thread;
  const std::optional<Server::Answered> answered =
      server_.answer(*thread.unanswered, [&] { return caller_of(thread); });
  if (answered) {
    thread.unanswered.reset();
    thread.busy_until = now() + whole_ns(answered->cost_ns);
    record(thread, answered->summary);
  }
  schedule(thread, answered ? thread.busy_until : no_deadline, true);
  handle_device_changes();
}

void Supervisor::record(const Thread& thread, std::uint64_t what) {
  for (const std::uint64_t word : {thread.key, what, device_.requests(), device_.changes()})
    digest_.add(word);
  const std::vector<std::uint32_t>& expected = conditions_.expected_checkpoints;
  if (!digest_.end_step() || expected.empty() || result_.divergence) return;
  const std::size_t index = digest_.checkpoints().size() - 1;
  if (index < expected.size() && expected[index] == digest_.checkpoints().back()) return;
  result_.divergence = Report{fmt::format("the run has left its trace by {} of simulated time",
                                          files::format_time(Nanoseconds(now()))),
                              {{"had come this far", caller_of(thread), true}}};
}

}  // namespace verbcheck::exec
