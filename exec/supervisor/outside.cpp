// Real time, and what is not under control. While anything outside can have a say, the run is open: simulated
// time goes no faster than the real clock, and nothing counts as a deadlock.
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>

#include "exec/supervisor/supervisor.hpp"

namespace verbcheck::exec {
namespace {

using namespace std::chrono_literals;

constexpr auto between_looks = 2ms;
// For a command that has been told to stop.
constexpr auto time_to_stop = 500ms;
// A real sleep takes longer than the stages of a request, so the clock may be this far ahead.
constexpr Time lead_ns = 10'000;
// Before a deadlock is declared, the kernel gets this long to deliver what it may still have.
constexpr auto last_chance = 50ms;

}  // namespace

bool Supervisor::must_stop() {
  static std::array<char, 1 << 16> unread;
  while (conditions_.drain >= 0 && read(conditions_.drain, unread.data(), unread.size()) > 0) {
  }
  const bool was_interrupted = processes_->interruption().has_value();
  processes_->handle_signals();
  if (!was_interrupted && processes_->interruption())
    deadline_ = std::min(deadline_, RealClock::now() + time_to_stop);
  return RealClock::now() >= deadline_;
}

// Nothing here changes a run that is under control.
void Supervisor::poll_real_world() {
  const RealClock::time_point real_now = RealClock::now();
  if (real_now < next_look_) return;
  next_look_ = real_now + between_looks;
  must_stop();
  if (is_open()) handle_outside_changes();
}

void Supervisor::await_other_runs(const Thread& thread) {
  const RealClock::time_point asked_at = RealClock::now();
  if (thread.slot.stop == Stop::loaded) {
    if (!conditions_.before_start) return;
    // The kernel then wakes the supervisor on a core that is free.
    control_.unpin(0);
    conditions_.before_start();
    control_.pin_with(thread.slot.real_id);
  } else if (thread.slot.stop == Stop::listing) {
    if (conditions_.before_listing) conditions_.before_listing();
  } else {
    while (flock(conditions_.port_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      processes_->handle_signals();
      if (processes_->interruption()) break;
      has_ended(thread.process, 1ms);
    }
  }
  if (deadline_ != RealClock::time_point::max()) deadline_ += RealClock::now() - asked_at;
}

bool Supervisor::is_open() {
  return why_uncontrolled_ || has_uncontrolled_processes_ || processes_->interruption() ||
         std::ranges::any_of(threads_.active(),
                             [](const Thread* any) { return any->is_detached || any->slot.waits_outside; });
}

void Supervisor::detach(Thread& thread, Escape escape) {
  const bool is_new_program = escape == Escape::uncontrolled_program;
  note_escape(escape, is_new_program ? text_in(thread.slot.program) : thread.process.program);
  if (is_new_program) threads_.remove_others(thread);
  thread.is_detached = thread.slot.detached = true;
  thread.is_runnable = false;
  control_.unpin(thread.slot.real_id);
  watch_.is_impatient |= escape == Escape::long_turn;
  handle_outside_changes();
}

void Supervisor::note_escape(Escape escape, const std::string& program) {
  if (escape == Escape::uncontrolled_program && conditions_.before_listing) conditions_.before_listing();
  control_->note(escape);
  escaped_programs_.try_emplace(escape, program);
}

Time Supervisor::keep_pace(Time time) {
  const auto reachable = [this] {
    const auto elapsed = std::chrono::nanoseconds(RealClock::now() - *paced_at_);
    return paced_time_ + static_cast<Time>(elapsed.count()) + lead_ns;
  };
  // Time that the run has not used is not saved up.
  if (!paced_at_ || reachable() > now() + std::chrono::nanoseconds(10 * between_looks).count()) {
    paced_at_ = RealClock::now();
    paced_time_ = now();
  }
  const double next_alarm = device_.event_queue().next_time();
  if (next_alarm < static_cast<double>(time)) time = static_cast<Time>(std::ceil(next_alarm));
  if (const Time reached = reachable(); time > reached) {
    device_.flush();
    const Time wait_ns = std::min<Time>(time - reached, std::chrono::nanoseconds(between_looks).count());
    const timespec timeout{.tv_nsec = static_cast<long>(wait_ns)};
    std::array files{pollfd{device_.doorbell().get(), POLLIN}, pollfd{server_.events().get(), POLLIN},
                     pollfd{processes_->signals().get(), POLLIN}};
    // A process that appends to the journal after the look at it here sees the flag, and rings.
    Board& board = device_.board();
    board.server_asleep = true;
    if (board.journal.empty()) ppoll(files.data(), files.size(), &timeout, nullptr);
    board.server_asleep = false;
    if (eventfd_t rings = 0; files[0].revents != 0) eventfd_read(files[0].fd, &rings);
  }
  return reachable();
}

// Nothing says what the outside has changed, so every thread that waits looks again.
void Supervisor::handle_outside_changes() {
  must_stop();
  device_.read_journal();
  for (Thread& thread : threads_.all()) {
    if (!thread.is_detached || thread.slot.turn != ThreadSlot::supervisors_turn) continue;
    thread.is_detached = false;
    answers_question(thread);
    return end_turn(thread);
  }
  server_.collect();
  if (server_.answer_uncontrolled()) has_uncontrolled_processes_ = true;
  handle_device_changes();
  device_.flush();
  quiet_since_ = std::max(quiet_since_, now());
  if (RealClock::now() < next_retry_) return;
  next_retry_ = RealClock::now() + between_looks;
  remove_ended_processes();
  if (has_uncontrolled_processes_ && !server_.uncontrolled_client())
    has_uncontrolled_processes_ = uncontrolled_process().has_value();
  wake(now(), [](const Thread& thread) { return !thread.unanswered; });
}

std::optional<pid_t> Supervisor::uncontrolled_process() {
  for (const pid_t process : descendants()) {
    if (threads_.find(process) == nullptr) return process;
  }
  return std::nullopt;
}

// A process may have been killed from outside, a signal may have come, or an uncontrolled process may be at
// work.
bool Supervisor::finds_outside_activity() {
  if (const std::optional<pid_t> process = uncontrolled_process()) {
    note_escape(Escape::uncontrolled_program, program_name(*process));
    return has_uncontrolled_processes_ = true;
  }
  pollfd signals{processes_->signals().get(), POLLIN};
  if (!trial_.script) poll(&signals, 1, last_chance.count());
  if (must_stop() || processes_->interruption() || processes_->status()) return true;
  const std::uint64_t before = progress_count_;
  remove_ended_processes();
  ++signal_chances_;
  std::vector<Thread*> blocked;
  for (Thread& thread : threads_.all()) {
    const Stop stop = thread.slot.stop;
    const bool may_hear = stop == Stop::io || stop == Stop::futex || stop == Stop::sleep ||
                          (stop == Stop::spin && thread.slot.spin_words.count > 0);
    if (may_hear && !thread.process.is_stopped) blocked.push_back(&thread);
  }
  const std::size_t count = threads_.all().size();
  bool has_gone_on = progress_count_ != before;
  for (auto next = blocked.begin(); !has_gone_on && next != blocked.end(); ++next) {
    const ThreadSlot& slot = (*next)->slot;
    // A thread whose clock is ahead may have fired a timer for this one.
    const bool is_due = slot.deadline <= std::max(now(), slot.time) ||
                        (slot.deadline != no_deadline && control_->slots[slot.process].has_used_timers);
    give_turn(**next);
    has_gone_on =
        progress_count_ != before || threads_.all().size() != count || (slot.effects.ran && !is_due);
  }
  if (!has_gone_on) return false;
  note_escape(Escape::late_input, "");
  return true;
}

}  // namespace verbcheck::exec
