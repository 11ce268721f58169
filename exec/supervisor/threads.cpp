#include "exec/supervisor/threads.hpp"

#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <utility>

#include "exec/supervisor/digest.hpp"

namespace verbcheck::exec {
namespace {

bool may_run(const Thread* thread) { return thread->wake_at != no_deadline && !thread->process.is_stopped; }

}  // namespace

Thread& Threads::add(std::uint32_t slot_index, Thread* parent) {
  if (slot_index >= Control::max_threads)
    throw EnvironmentError("a process has overwritten the memory that it shares with verbcheck");
  ThreadSlot& slot = control_->slots[slot_index];
  const int shown_id = control_->first_id + static_cast<int>(slot_index);
  const bool is_process = parent == nullptr || slot.process == slot_index;
  if (is_process) {
    const int handle = static_cast<int>(syscall(SYS_pidfd_open, slot.real_id, 0));
    processes_.push_back({slot.real_id, shown_id, births_++, parent == nullptr ? "" : parent->process.program,
                          Descriptor(checked(handle, "pidfd_open"))});
  }
  if (is_process && parent != nullptr) processes_.back().uses_library = parent->process.uses_library;
  Digest key;
  if (parent != nullptr) {
    key.add(parent->key);
    key.add(++parent->children);
  }
  threads_.push_back(
      {slot, is_process ? processes_.back() : parent->process, shown_id, key.value(), thread_births_++});
  return *active_.emplace_back(&threads_.back());
}

template <class Predicate>
void Threads::remove_if(Predicate is_chosen) {
  threads_.remove_if([&](Thread& thread) {
    if (!is_chosen(thread)) return false;
    bring_back(thread);
    std::erase(active_, &thread);
    thread.process.pollers -= thread.polling.has_polled ? 1 : 0;
    thread.slot.futex_address = 0;
    thread.slot.is_execing = false;
    return true;
  });
}

void Threads::remove(Thread& thread) {
  remove_if([gone = &thread](const Thread& any) { return &any == gone; });
}

void Threads::remove_others(const Thread& thread) {
  remove_if([&](const Thread& any) { return &any.process == &thread.process && &any != &thread; });
}

void Threads::remove(const Process& process) {
  remove_if([&](const Thread& any) { return &any.process == &process; });
  processes_.remove_if([gone = &process](const Process& any) { return &any == gone; });
}

Process* Threads::find(pid_t real_id) {
  const auto found = std::ranges::find(processes_, real_id, &Process::real_id);
  return found == processes_.end() ? nullptr : &*found;
}

std::size_t Threads::count_in(const Process& process) const {
  return std::ranges::count_if(threads_, [&](const Thread& any) { return &any.process == &process; });
}

void Threads::set_aside(Thread& thread, std::span<const std::uint32_t> cqs) {
  std::erase(active_, &thread);
  aside_.insert(&thread);
  thread.polling.is_aside = true;
  for (const std::uint32_t cq : cqs)
    aside_by_cq_[{thread.polling.awaited.emplace_back(Handle{cq}), thread.ordinal}] = &thread;
}

void Threads::bring_back(Thread& thread) {
  if (!std::exchange(thread.polling.is_aside, false)) return;
  for (const Handle cq : thread.polling.awaited) aside_by_cq_.erase({cq, thread.ordinal});
  thread.polling.awaited.clear();
  aside_.erase(&thread);
  active_.insert(std::ranges::upper_bound(active_, thread.ordinal, {}, &Thread::ordinal), &thread);
}

Thread* Threads::first_awaiting(Handle cq) const {
  const auto found = aside_by_cq_.lower_bound({cq, 0});
  return found != aside_by_cq_.end() && found->first.first == cq ? found->second : nullptr;
}

Thread* Threads::next_due_aside() const {
  const auto found = std::ranges::find_if(aside_, may_run);
  return found != aside_.end() ? *found : nullptr;
}

Thread* Threads::next_due() const {
  Thread* next = next_due_aside();
  for (Thread* thread : active_) {
    if (may_run(thread) && (next == nullptr || IsDueEarlier()(thread, next))) next = thread;
  }
  return next;
}

bool has_ended(const Process& process, std::chrono::milliseconds patience) {
  pollfd ended{process.handle.get(), POLLIN};
  return poll(&ended, 1, static_cast<int>(patience.count())) > 0;
}

}  // namespace verbcheck::exec
