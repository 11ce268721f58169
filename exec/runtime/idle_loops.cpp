// What the supervisor asks of a thread that polls: where to stop it, and whether it does any work.
#include <algorithm>
#include <utility>

#include "steps.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr std::uint32_t atomic_step_limit = 1024;
// Steps are slow, so a loop without atomic instructions is searched more and more rarely.
constexpr std::uint32_t most_skip_doublings = 6;
// A pass that takes more instructions than this is a computation.
constexpr std::uint32_t idle_pass_step_limit = 20'000;
constexpr std::uint32_t first_passes = 8;
constexpr std::uint32_t all_passes = 32;

// A loop that only yields or reads a clock, and tests a counter but no word that stays the same, waits for
// nobody.
bool is_bounded_work() {
  const Probe& self = probe();
  bool tests_counter = false;
  for (const Probe::InstructionLog& log : self.logs) {
    if (log.visits < 2 || log.address != 0) continue;
    if (log.follows_shared_load && !log.value_changes) return false;
    tests_counter |= log.value_changes;
  }
  return tests_counter && self.bare_passes >= self.passes;
}

}  // namespace

void begin_granted_probe() {
  Probe& self = probe();
  Grant& grant = this_slot().grant;
  if (std::exchange(grant.check_idleness, false)) {
    begin(Phase::check_idleness);
    self.passes = self.bare_passes = 0;
    self.last = {};
    self.has_shared_load = false;
    memset(self.logs.data(), 0, sizeof self.logs);
    memset(self.code_seen.data(), 0, sizeof self.code_seen);
  } else if (grant.stop_at_atomic != 0 && self.searches_to_skip > 0) {
    --self.searches_to_skip;
    grant.stop_at_atomic = 0;
  } else if (grant.stop_at_atomic != 0) {
    begin(Phase::reach_atomic);
    self.atomics_to_pass = std::exchange(grant.stop_at_atomic, 0);
  }
}

// A thread that polls under a lock of its own making always holds it when it hands over.
void reach_atomic(const ucontext_t& context) {
  Probe& self = probe();
  if (self.steps > atomic_step_limit) {
    self.searches_to_skip = (1U << std::min(self.vain_searches++, most_skip_doublings)) - 1;
    return cancel_probe();
  }
  if (!instruction_at(context).is_atomic) return;
  self.vain_searches = 0;
  if (--self.atomics_to_pass > 0) return;
  self.phase = Phase::off;
  this_slot().effects.idle_work += idle_work::single_steps;
  this_slot().effects.may_have_unlocked = true;
  hand_over(context, Stop::idle);
  this_slot().effects.ran = true;
}

// Threads that pass work through shared memory, and poll in between, look idle from outside. But each then
// does something at the start of its turn that it does not do later.
void note_code(const ucontext_t& context) {
  Probe& self = probe();
  if (self.steps > idle_pass_step_limit) return note_progress();
  auto& seen = self.code_seen[self.passes < first_passes ? 0 : 1];
  const std::uint64_t bit = mix(next_instruction(context), 0) % (64 * seen.size());
  seen[bit / 64] |= std::uint64_t{1} << bit % 64;
  if (self.passes < first_passes || self.bare_passes < self.passes) return;

  // The C library tests its stack guard and its pointers to functions, which no other thread will change.
  constexpr std::uint64_t top_of_library_address = 0x7f;
  const bool is_thread_local = self.last.is_thread_local;
  const Step step = observe(context);
  self.has_shared_load |= step.operand_address != 0 && is_off_stack(context, step.operand_address) &&
                          !is_thread_local && step.operand >> 40 != top_of_library_address;
  log_instruction(context, step);
}

bool after_probed_pass() {
  Probe& self = probe();
  if (self.phase != Phase::check_idleness) return false;
  self.steps = 0;
  if (++self.passes < all_passes) return false;
  for (std::size_t i = 0; i < self.code_seen[0].size(); ++i)
    this_slot().effects.worked_first |= (self.code_seen[0][i] & ~self.code_seen[1][i]) != 0;
  this_slot().effects.worked_first |= is_bounded_work();
  self.phase = Phase::off;
  return true;
}

}  // namespace verbcheck::exec::runtime
