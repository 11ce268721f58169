#include "probe.hpp"

#include "rdtsc_sites.hpp"
#include "steps.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr greg_t trap_flag = 0x100;

bool is_in_runtime(const ucontext_t& context) {
  return is_runtime_code(next_instruction(context)) || is_in_rdtsc_stub(next_instruction(context));
}

void set_trap_flag(ucontext_t& context) {
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = probe().is_active() ? flags | trap_flag : flags & ~trap_flag;
}

}  // namespace

void enter_from_program() {
  Thread& thread = this_thread();
  ThreadSlot& slot = *thread.slot;
  slot.entries.store(slot.entries.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  slot.effects.ran = true;
  thread.probe.failures = 0;
  if (thread.probe.is_active() && thread.probe.phase < Phase::reach_atomic) leave_cycle();
}

void cancel_probe() { probe().phase = Phase::off; }

void end_watched_turn() {
  cancel_probe();
  this_slot().activity = Activity::unknown;
}

void resume_probing(ucontext_t& context) {
  begin_granted_probe();
  set_trap_flag(context);
  if (!probe().is_active()) arm_probe_timer();
}

void look_at_locks() {
  if (!probe().is_active()) begin_search(false);
}

void on_probe_signal(ucontext_t& context, bool is_own_timer) {
  Thread& thread = this_thread();
  Probe& self = thread.probe;
  if (thread.slot->is_execing || thread.is_unscheduled) return;
  show_registers(context);
  if ((is_own_timer && !looks_like_spin(context)) || self.is_active()) return;
  if (is_in_runtime(context)) return arm_probe_timer();
  begin_search(true);
  step_in_cycle(context);
  set_trap_flag(context);
}

void on_single_step(ucontext_t& context) {
  Probe& self = probe();
  if (self.is_active() && is_in_runtime(context)) {
    self.last = {};
  } else if (self.is_active()) {
    ++self.steps;
    switch (self.phase) {
      case Phase::reach_atomic: reach_atomic(context); break;
      case Phase::check_idleness: note_code(context); break;
      default: step_in_cycle(context);
    }
  }
  if (self.is_active() && self.phase < Phase::reach_atomic) {
    this_slot().grant.check_idleness = false;
    this_slot().grant.stop_at_atomic = 0;
  }
  resume_probing(context);
}

}  // namespace verbcheck::exec::runtime
