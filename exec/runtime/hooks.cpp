#include "hooks.hpp"

#include <utility>

#include "files.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr Time lock_cost_ns = 20;
constexpr Time failed_call_cost_ns = 1000;
// An argument of hand_over_call that is no Stop: it starts a probe instead.
constexpr long look_for_lock_spin = -1;
constexpr std::uint32_t locks_before_first_look = 4096;

void stop_if(std::optional<Stop> why) {
  if (why) trapped(hand_over_call, word_of(*why));
}

void pass_point(std::string_view call, bool is_lock) {
  const std::optional<Stop> why = note_point(1, is_lock ? lock_cost_ns : 0, is_lock);
  if (!why) return;
  copy_text(call, this_slot().call_at_point);
  stop_if(why);
  this_slot().call_at_point[0] = '\0';
}

void switch_point(const char* call) {
  enter_from_program();
  pass_point(call, false);
}

void journaled() {
  enter_from_program();
  note_progress();
  this_slot().effects.posted = true;
}

void found_nothing() {
  enter_from_program();
  stop_if(note_idle(idle_work::poll));
}

void polled_empty_cq(std::uint32_t cq) {
  this_slot().empty_polls.add(cq);
  found_nothing();
}

void begin_call() { this_thread().is_calling_device = true; }

void end_call(bool changed_something) {
  this_thread().is_calling_device = false;
  if (!changed_something) return stop_if(note_idle(idle_work::turn, failed_call_cost_ns));
  note_progress();
  expect_spins();
}

void describe_wait(const char* text) { copy_text(text, this_slot().waits_for); }

// ---- Locks

enum class Role : std::uint8_t { lock, try_lock, unlock };

struct Wrapped {
  std::string_view name;
  Role role;
};

constexpr std::array<Wrapped, 11> lock_functions{{
    {"pthread_mutex_lock", Role::lock},
    {"pthread_mutex_trylock", Role::try_lock},
    {"pthread_mutex_unlock", Role::unlock},
    {"pthread_rwlock_rdlock", Role::lock},
    {"pthread_rwlock_wrlock", Role::lock},
    {"pthread_rwlock_tryrdlock", Role::try_lock},
    {"pthread_rwlock_trywrlock", Role::try_lock},
    {"pthread_rwlock_unlock", Role::unlock},
    {"pthread_spin_lock", Role::lock},
    {"pthread_spin_trylock", Role::try_lock},
    {"pthread_spin_unlock", Role::unlock},
}};
std::array<std::uintptr_t, lock_functions.size()> originals;

// A loop that only takes locks may be a spin. The timer cannot be used to find out, since the count of locks
// would then depend on it; so the thread is stepped from a certain lock on, and counts none meanwhile.
void at_lock(std::string_view call) {
  Thread& thread = this_thread();
  if (thread.probe.is_looking_at_locks() || thread.is_unscheduled) return;
  enter_from_program();
  ThreadSlot& slot = *thread.slot;
  if (slot.idle_streak > 0 && slot.grant.idle_budget <= 0 && thread.locks_held == 0 &&
      !thread.probe.is_active())
    return stop_if(Stop::idle);
  pass_point(call, true);
  const std::uint32_t count = ++thread.locks_in_a_row;
  const bool is_power_of_four = (count & (count - 1)) == 0 && (count & 0x5555'5555) != 0;
  if (count >= locks_before_first_look && is_power_of_four) trapped(hand_over_call, look_for_lock_spin);
}

template <std::size_t Index>
int wrapper(void* lock) {
  constexpr Role role = lock_functions[Index].role;
  if (role != Role::unlock) at_lock(lock_functions[Index].name);
  const int error = reinterpret_cast<int (*)(void*)>(originals[Index])(lock);
  std::uint32_t& held = this_thread().locks_held;
  if (role == Role::unlock) {
    held -= held > 0 ? 1 : 0;
    at_lock(lock_functions[Index].name);
  } else if (error == 0) {
    ++held;
  } else if (role == Role::try_lock) {
    found_nothing();
  }
  return error;
}

template <std::size_t... Indexes>
std::uintptr_t wrapper_at(std::size_t index, std::index_sequence<Indexes...>) {
  static constexpr std::array wrappers{&wrapper<Indexes>...};
  return word_of(wrappers[index]);
}

// It would use rdseed, which cannot be trapped.
unsigned random_device_value() { return static_cast<unsigned>(random_word()); }

}  // namespace

const Hooks hooks{switch_point, journaled, polled_empty_cq, begin_call, end_call, describe_wait};

long hand_over_for_hook(const Trap& trap) {
  if (trap.arguments[0] == look_for_lock_spin) {
    look_at_locks();
  } else {
    hand_over(trap.context, static_cast<Stop>(trap.arguments[0]));
  }
  return 0;
}

std::uintptr_t wrapper_of(std::string_view function, std::uintptr_t original) {
  if (function == "_ZNSt13random_device9_M_getvalEv") return word_of(random_device_value);
  for (std::size_t i = 0; i < lock_functions.size(); ++i) {
    if (function != lock_functions[i].name) continue;
    if (originals[i] == 0) originals[i] = original;
    if (originals[i] == original) return wrapper_at(i, std::make_index_sequence<lock_functions.size()>());
  }
  return original;
}

}  // namespace verbcheck::exec::runtime
