// Threads that wait for nothing but their CQs.
//
// A loop that polls may also read memory or try a system call, so any change in its process wakes it. With
// many such threads, each request would cost a turn of each. So a thread that has long done nothing while its
// CQs were empty is set aside: an entry in one of them wakes it, and other changes do not. That is a guess,
// and a wrong one costs only a delay. The nap still ends, and no thread stays aside once nobody works.
#include "exec/supervisor/supervisor.hpp"

namespace verbcheck::exec {
namespace {

// With fewer in a process, there is little to save.
constexpr std::uint32_t fewest_pollers = 8;
constexpr std::uint64_t vain_turns_to_believe = 128;
// Each surprise multiplies that by eight, so a thread that does wait for something else is seldom late.
constexpr unsigned doublings_for_a_surprise = 3;
constexpr unsigned most_surprises = 16;

// Empty unless it has stopped in a loop that polls CQs, all of which are known.
std::span<const std::uint32_t> cqs_of(const Thread& thread) {
  const EmptyPolls& polls = thread.slot.empty_polls;
  if (!thread.is_idle() || thread.spins() || polls.may_lack_some()) return {};
  return std::span(polls.cqs).first(polls.count);
}

}  // namespace

bool Supervisor::polls_empty_cqs(const Thread& thread) const {
  const std::span cqs = cqs_of(thread);
  return !cqs.empty() &&
         std::ranges::all_of(cqs, [this](std::uint32_t cq) { return device_.is_empty(Handle{cq}); });
}

void Supervisor::begin_polling_turn(Thread& thread) {
  threads_.bring_back(thread);
  thread.polling.is_unprompted = polls_empty_cqs(thread);
}

void Supervisor::judge_polling_turn(Thread& thread) {
  Polling& polling = thread.polling;
  if (thread.slot.polls_cq() && !std::exchange(polling.has_polled, true)) ++thread.process.pollers;
  // It may be waiting for a store of one of them, which would never count as a surprise.
  if (thread.spins()) bring_all_back();
  if (!std::exchange(polling.is_unprompted, false)) return;
  if (thread.slot.effects.progressed) {
    polling.vain_turns = 0;
    polling.surprises = std::min(polling.surprises + 1, most_surprises);
  } else {
    ++polling.vain_turns;
  }
}

void Supervisor::consider_setting_aside(Thread& thread, Time end) {
  // A delay would spoil the times that a friendly run predicts.
  if (trial_.friendly || thread.process.pollers < fewest_pollers) return;
  const std::uint64_t needed = vain_turns_to_believe << (doublings_for_a_surprise * thread.polling.surprises);
  if (thread.polling.vain_turns < needed || !polls_empty_cqs(thread)) return;
  if (!is_anybody_working(&thread) || std::ranges::any_of(threads_.active(), &Thread::spins)) return;
  thread.wake_at = std::max(thread.wake_at, std::min(end + Idleness::longest_nap_ns, thread.slot.deadline));
  threads_.set_aside(thread, cqs_of(thread));
}

void Supervisor::wake_for_filled_cqs(Time time) {
  device_.take_filled(filled_cqs_);
  for (const Handle cq : filled_cqs_) {
    while (Thread* thread = threads_.first_awaiting(cq)) {
      bring_back(*thread, time);
      thread->note_news(time);
      // Nothing can wake it earlier now, so other changes may go on passing it by.
      threads_.set_aside(*thread, {});
    }
  }
}

void Supervisor::bring_back(Thread& thread, Time time) {
  threads_.bring_back(thread);
  wake(thread, time);
}

void Supervisor::bring_all_back() {
  while (Thread* thread = threads_.any_aside()) bring_back(*thread, now());
}

}  // namespace verbcheck::exec
