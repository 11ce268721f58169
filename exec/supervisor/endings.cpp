// Deadlocks, and the result of a run.
#include <fmt/core.h>
#include <sys/file.h>

#include <thread>

#include "exec/supervisor/supervisor.hpp"
#include "exec/supervisor/unwinder.hpp"
#include "files/quantity.hpp"

namespace verbcheck::exec {
namespace {

using End = TrialResult::End;

// For the processes that still use the library when the command ends: on the simulated clock, and on the
// real.
constexpr std::chrono::seconds time_to_finish{2};
// A polling loop's periodic work can fall on the first passes of a turn by chance, but not this often in a
// row.
constexpr int rounds_of_work_to_believe = 3;
constexpr std::size_t most_waits_noted = 8;

std::string state_of(const Thread& thread, const std::string& called) {
  const ThreadSlot& slot = thread.slot;
  const std::string place = called.empty() ? "" : " in " + called;
  if (thread.process.is_stopped) return "is stopped by SIGSTOP";
  if (slot.is_execing) return "is not under control";
  if (slot.turn == ThreadSlot::threads_turn) return "is running" + place;
  if (slot.waits_for[0] != '\0') return fmt::format("waits{}: {}", place, text_in(slot.waits_for));
  if (slot.polls_cq() && thread.loops()) return "polls for a completion that does not come";
  switch (slot.stop) {
    case Stop::spin: return "spins on memory" + place;
    case Stop::idle: return (slot.spins ? "spins on memory" : "polls") + place;
    case Stop::sleep: return (slot.idle_streak > 0 ? "naps again and again" : "sleeps") + place;
    case Stop::futex: return (slot.futex_is_mutex ? "waits for a mutex" : "waits for another thread") + place;
    case Stop::io: return "waits" + place;
    default: return thread.unanswered ? "waits for the device" + place : "is ready to run" + place;
  }
}

std::string escape_text(Escape escape, const std::string& program) {
  const std::string who = program.empty() ? "a program" : program;
  switch (escape) {
    case Escape::counting_spin:
      return "a thread counts its passes while it spins on memory, so a real timer had to interrupt it";
    case Escape::outside_input: return who + " talks to something outside the command's processes";
    case Escape::cpu_timer: return who + " uses a timer that is not simulated, such as one on its CPU time";
    case Escape::uncontrolled_program:
      return who + " runs outside control, since it is linked statically or is being traced";
    case Escape::long_turn:
      return who + " ran for long without a call, so other threads were let run beside it";
    case Escape::blocked_in_kernel:
      return who + " waited in a system call that is not simulated, such as opening a FIFO";
    case Escape::late_input: return "a wait was ended by something outside the command's processes";
    case Escape::random_addresses:
      return "addresses are random, since this system forbids personality(ADDR_NO_RANDOMIZE)";
    case Escape::ids_in_use: return "another run of this command and seed has its process ids";
    case Escape::real_clock: return "a process was still at work when the real clock ended the run";
    case Escape::tcp_backlog:
      return "a TCP connection was given more than its window, which the kernel opens by real timers";
  }
  return "";
}

}  // namespace

bool Supervisor::is_over() {
  if (has_verdict_ || RealClock::now() >= deadline_) return true;
  if (!processes_->status()) return false;
  if (!command_ended_at_) {
    command_ended_at_ = now();
    deadline_ = std::min(deadline_, RealClock::now() + time_to_finish);
  }
  return !server_.has_clients() || now() >= *command_ended_at_ + Nanoseconds(time_to_finish).count();
}

// When the run is over, if nothing makes progress until then.
Time Supervisor::stall_deadline() {
  if (command_ended_at_) return *command_ended_at_ + static_cast<Time>(Nanoseconds(time_to_finish).count());
  if (device_.in_flight() || connections_.in_flight()) return no_deadline;
  Time since = quiet_since_;
  for (const Thread* thread : threads_.active()) {
    if (thread->sleeps_long() || (thread->is_busy() && thread->wake_at != no_deadline))
      since = std::max(since, thread->wake_at);
  }
  return since + static_cast<Time>(std::min(trial_.stall_limit.count(), static_cast<double>(farthest_time)));
}

bool Supervisor::are_loops_working() {
  const std::uint64_t before = progress_count_;
  for (int round = 0; round < rounds_of_work_to_believe; ++round) {
    bool has_worked = false;
    std::vector<Thread*> looping;
    for (Thread& thread : threads_.all()) {
      if (thread.loops() && !thread.process.is_stopped && thread.wake_at != no_deadline)
        looping.push_back(&thread);
    }
    for (Thread* thread : looping) {
      const std::size_t count = threads_.all().size();
      while (thread->slot.stop == Stop::sleep && progress_count_ == before && !advance_to(thread->wake_at)) {
      }
      if (progress_count_ == before) give_turn(*thread, true);
      if (progress_count_ != before || running_ != nullptr || threads_.all().size() != count || is_open())
        return true;
      has_worked |= thread->slot.effects.worked_first;
    }
    if (!has_worked) return false;
  }
  idleness_.note_working_loops();
  return true;
}

void Supervisor::look_for_deadlock() {
  if (command_ended_at_) return;
  if (are_loops_working() || finds_outside_activity()) return note_progress(now());
  has_verdict_ = true;
  result_.end = End::violation;
  result_.kind = ViolationKind::deadlock;
  const bool is_for_ever = threads_.next_due() == nullptr;
  result_.failure = waiting_threads(
      is_for_ever ? "every thread waits, and nothing is in flight"
                  : fmt::format("for {} threads have only waited or polled, with nothing in flight",
                                files::format_time(trial_.stall_limit)));
  const auto uses_library = [](const Thread& thread) { return thread.process.uses_library; };
  const auto blamed = std::ranges::find_if(threads_.all(), uses_library);
  pause_at(blamed != threads_.all().end() ? &*blamed : nullptr);
}

Caller Supervisor::caller_of(const Thread& thread, std::string* called) {
  const ThreadStack stack =
      thread.slot.is_execing ? ThreadStack() : unwind(thread.slot, conditions_.library_folder);
  if (called != nullptr) *called = stack.called;
  const Process& process = thread.process;
  const std::string program = thread.slot.is_execing ? text_in(thread.slot.program) : process.program;
  return {result_.findings.add_thread({program, process.shown_id, thread.shown_id}),
          result_.findings.add_stack(stack.frames)};
}

// Those that use the library come first, and of them those that the library has something to say about.
Report Supervisor::waiting_threads(std::string message) {
  std::vector<const Thread*> sorted;
  for (const Thread& thread : threads_.all()) {
    sorted.push_back(&thread);
    if (thread.slot.turn != ThreadSlot::threads_turn) continue;
    probe(thread);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  std::ranges::stable_sort(sorted, std::greater(), [](const Thread* thread) {
    return std::tuple(thread->process.uses_library, thread->slot.waits_for[0] != '\0',
                      thread->slot.polls_cq());
  });
  Report report{std::move(message)};
  for (const Thread* thread : sorted) {
    std::string called;
    const Caller caller = caller_of(*thread, &called);
    report.clues.push_back({state_of(*thread, called), caller, true});
  }
  std::vector<VerbsDevice::Waiting> waiting = device_.what_waits();
  const std::size_t more = waiting.size() - std::min(waiting.size(), most_waits_noted);
  waiting.resize(waiting.size() - more);
  for (auto& [what, clues] : waiting) result_.notes.push_back({std::move(what), std::move(clues)});
  if (more > 0) result_.notes.push_back({fmt::format("{} more like that", files::counted(more, "queue"))});
  return report;
}

void Supervisor::note_survivors() {
  for (const pid_t survivor : descendants()) {
    const Process* known = threads_.find(survivor);
    result_.notes.push_back(
        {fmt::format("{} (process {}) was still there after the command had ended, and was killed",
                     program_name(survivor), known != nullptr ? known->shown_id : survivor)});
  }
  if (server_.has_clients() && RealClock::now() >= deadline_) control_->note(Escape::real_clock);
}

// A launcher passes on the status of the process that failed first.
void Supervisor::blame_process() {
  auto blamed = std::ranges::find(failed_processes_, result_.status, &FailedProcess::status);
  if (blamed == failed_processes_.end())
    blamed = std::ranges::find(failed_processes_, true, &FailedProcess::has_crashed);
  if (blamed == failed_processes_.end()) blamed = failed_processes_.begin();
  result_.failure.message = fmt::format("the command exited with status {}", result_.status);
  if (blamed == failed_processes_.end()) return;
  if (blamed->has_crashed) result_.failure.message += ": " + blamed->report.message;
  result_.failure.clues = blamed->report.clues;
  result_.blamed_status = blamed->status;
  failed_processes_.erase(blamed);
}

void Supervisor::pause_at(const Thread* thread) {
  if (!conditions_.at_failure || std::exchange(has_paused_, true)) return;
  if (thread == nullptr && !threads_.all().empty()) thread = &threads_.all().back();
  if (thread == nullptr) return;
  control_.unpin(0);
  conditions_.at_failure(thread->slot.real_id);
  deadline_ = RealClock::time_point::max();
}

void Supervisor::conclude() {
  result_.status = processes_->status().value_or(0);
  if (const std::optional<int> signal = processes_->interruption(); signal && !has_verdict_) {
    result_.end = End::interrupted;
    result_.status = status_of_signal(*signal);
    result_.failure = {"interrupted"};
  } else if (!has_verdict_ && !processes_->status()) {
    result_.end = End::time_limit;
    result_.failure = waiting_threads("the command was stopped at its time limit of " +
                                      files::format_time(*conditions_.time_limit));
  } else if (!has_verdict_) {
    if (result_.status != 0) blame_process();
    note_survivors();
  }
  for (FailedProcess& failed : failed_processes_) {
    if (failed.has_crashed || result_.end != End::exited) result_.notes.push_back(std::move(failed.report));
  }
  for (const auto& note : control_->missing_symbols.items) {
    if (note[0] != '\0')
      result_.notes.push_back({std::string(note.data(), strnlen(note.data(), note.size()))});
  }
  std::ranges::copy(result_.findings.notes(), std::back_inserter(result_.notes));

  if (why_uncontrolled_)
    result_.escapes.push_back("threads run freely and on real time, since " + *why_uncontrolled_);
  for (unsigned bits = control_->escapes; bits != 0; bits &= bits - 1) {
    const auto escape = static_cast<Escape>(std::countr_zero(bits));
    result_.escapes.push_back(escape_text(escape, escaped_programs_[escape]));
  }

  for (const std::uint64_t word :
       {control_->random_digest, std::uint64_t{index_of(result_.end)}, device_.requests()})
    digest_.add(word);
  digest_.add(result_.status);
  if (!server_.was_used()) digest_.add(now());
  digest_.add_checkpoint();
  result_.digest = digest_.value();
  result_.checkpoints = digest_.checkpoints();
  if (!conditions_.expected_checkpoints.empty() && !result_.divergence &&
      result_.checkpoints != conditions_.expected_checkpoints)
    result_.divergence = Report{"the run ends otherwise than its trace"};
  result_.used_library = server_.was_used();
  result_.contexts = device_.contexts();
  result_.requests = device_.requests();
  result_.time_ns = device_.event_queue().now();
  result_.decisions = chooser_.decisions();
  for (const model::Cause& cause : chooser_.causes()) {
    Report& report = result_.causes.emplace_back(ExplainedCause{cause.key.kind, {cause.message}}).report;
    for (const auto& [role, node, site] : cause.sites) report.clues.push_back({role, {node, site}});
  }
  result_.request_steps.assign(device_.history().begin(), device_.history().end());
  std::ranges::copy(connections_.late_events(), std::back_inserter(result_.thread_steps));

  const bool kills_any = !threads_.all().empty() || result_.status != 0;
  processes_.reset();
  if (kills_any) control_.remove_shared_memory_files();
  if (conditions_.port_lock >= 0) flock(conditions_.port_lock, LOCK_UN);
}

}  // namespace verbcheck::exec
