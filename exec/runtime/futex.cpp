#include "futex.hpp"

#include <linux/futex.h>

#include <climits>

#include "clocks.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr std::uint32_t contended_mutex = 2;  // As glibc writes it.
constexpr Time wake_cost_ns = 500;

template <class Matches>
ThreadSlot* longest_waiter(Matches matches) {
  ThreadSlot* longest = nullptr;
  for (std::uint32_t i = 1; i < control->slots_used; ++i) {
    ThreadSlot& slot = control->slots[i];
    if (slot.futex_address == 0 || slot.is_woken || !matches(slot)) continue;
    if (longest == nullptr || slot.futex_ticket < longest->futex_ticket) longest = &slot;
  }
  return longest;
}

// Another process has a shared word at another address, but at the same place in its page. All that may wait
// for it are woken, since a futex may always wake too many.
long wake(long address, bool is_shared, long count, std::uint32_t bits) {
  ThreadSlot& own = this_slot();
  const auto word = static_cast<std::uint64_t>(address);
  long woken = 0;
  while (ThreadSlot* waiter = longest_waiter([&](const ThreadSlot& slot) {
           if ((slot.futex_bits & bits) == 0 || slot.futex_is_shared != is_shared) return false;
           if (slot.process == own.process) return slot.futex_address == word && (is_shared || woken < count);
           return is_shared && slot.futex_address % page_size == word % page_size;
         })) {
    waiter->is_woken = own.effects.woke = true;
    // Waking the waiter of a mutex is no progress: threads that poll under one lock pass it round for ever.
    if (!waiter->futex_is_mutex) note_progress();
    ++woken;
  }
  if (is_shared)
    woken += kernel(SYS_futex, address, FUTEX_WAKE, count);  // Programs that are not under control.
  return woken < count ? woken : count;
}

// The waker hands over, so that it cannot take a lock back before the waiter has had a turn.
long after_wake(const Trap& trap, long woken) {
  if (woken <= 0) return after_plain_call(trap, woken);
  this_slot().time += wake_cost_ns;
  hand_over(trap.context, Stop::ready);
  return woken;
}

long wait(const Trap& trap, bool is_shared, Time deadline, std::uint32_t bits, bool may_be_mutex) {
  const auto* word = trap.pointer<const std::atomic<std::uint32_t>>(0);
  const auto expected = static_cast<std::uint32_t>(trap.arguments[2]);
  if (word->load() != expected) return -EAGAIN;
  ThreadSlot& slot = this_slot();
  slot.futex_address = trap.arguments[0];
  slot.futex_ticket = ++control->futex_tickets;
  slot.futex_bits = bits;
  slot.futex_is_shared = is_shared;
  slot.futex_is_mutex = may_be_mutex && expected == contended_mutex;
  slot.is_woken = false;
  const long result = wait_until(trap, {Stop::futex, deadline}, [&] {
    return slot.is_woken || word->load() != expected ? Result(0) : Result();
  });
  slot.futex_address = 0;
  if (result == 0 && !slot.futex_is_mutex) note_progress();
  return result == timed_out     ? -ETIMEDOUT
         : result == interrupted ? interruption(trap, deadline == no_deadline)
                                 : 0;
}

// The kernel only ever sees attempts, so it has no waiters to hand the lock to.
long lock_with_priority(const Trap& trap, Time deadline) {
  const long try_lock = FUTEX_TRYLOCK_PI | (trap.arguments[1] & FUTEX_PRIVATE_FLAG);
  const long result = wait_until(trap, {Stop::io, deadline}, [&]() -> Result {
    const long locked = kernel(SYS_futex, trap.arguments[0], try_lock);
    return locked == -EAGAIN ? Result() : locked;
  });
  return result == timed_out ? -ETIMEDOUT : result == interrupted ? interruption(trap, true) : result;
}

Time absolute_deadline(const Trap& trap, bool is_real_time) {
  const auto* time = trap.pointer<const timespec>(3);
  if (time == nullptr) return no_deadline;
  return deadline_in(time_left(when_clock_shows(is_real_time ? CLOCK_REALTIME : CLOCK_MONOTONIC, *time)));
}

}  // namespace

long wake_futex(long address, bool is_shared, long count) {
  return wake(address, is_shared, count, FUTEX_BITSET_MATCH_ANY);
}

Result futex_call(Trap& trap) {
  if (trap.number != SYS_futex) return {};
  const int operation = trap.integer(1);
  const bool is_shared = (operation & FUTEX_PRIVATE_FLAG) == 0;
  const bool is_real_time = (operation & FUTEX_CLOCK_REALTIME) != 0;
  const long address = trap.arguments[0];
  const auto bits = static_cast<std::uint32_t>(trap.arguments[5]);
  switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      return wait(trap, is_shared, deadline_after(trap.pointer<timespec>(3)), FUTEX_BITSET_MATCH_ANY, true);
    case FUTEX_WAIT_BITSET: return wait(trap, is_shared, absolute_deadline(trap, is_real_time), bits, false);
    case FUTEX_WAKE: return after_wake(trap, wake_futex(address, is_shared, trap.integer(2)));
    case FUTEX_WAKE_BITSET: return after_wake(trap, wake(address, is_shared, trap.integer(2), bits));
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
    case FUTEX_WAKE_OP: {
      if (const long result = trap.pass_on(); result < 0) return result;
      const bool wakes_both = (operation & FUTEX_CMD_MASK) == FUTEX_WAKE_OP;
      const long first = wake_futex(address, is_shared, INT_MAX);
      return after_wake(trap, first + (wakes_both ? wake_futex(trap.arguments[4], is_shared, INT_MAX) : 0));
    }
    case FUTEX_LOCK_PI: return lock_with_priority(trap, absolute_deadline(trap, true));
    case FUTEX_LOCK_PI2: return lock_with_priority(trap, absolute_deadline(trap, is_real_time));
    case FUTEX_UNLOCK_PI: {
      const long result = trap.pass_on();
      this_slot().effects.changed_io = true;
      after_wake(trap, 1);
      return result;
    }
    default: return trap.pass_on();
  }
}

}  // namespace verbcheck::exec::runtime
