// Finds the cycle of a thread that spins on plain memory, and parks it there.
#include <algorithm>
#include <bit>
#include <utility>

#include "steps.hpp"

namespace verbcheck::exec::runtime {
namespace {

// A step takes as long as some ten thousand instructions. So of the probes that a computation suffers, only
// every second is longer than this, every fourth longer still, and so on.
constexpr std::uint32_t first_step_limit = 128;
constexpr int most_doublings = 8;
// A thread that has spent this many steps on long cycles is too slow to keep under control.
constexpr std::uint32_t long_cycle = 256;
constexpr std::uint64_t long_cycle_step_budget = 100'000;
constexpr std::uint32_t lock_step_limit = 1024;

bool is_too_slow() { return probe().steps_in_long_cycles > long_cycle_step_budget; }

std::uint32_t step_limit() {
  return first_step_limit << std::min(std::countr_zero(probe().failures + 1), most_doublings);
}

void forget_operands() {
  memset(probe().operands.data(), 0, sizeof probe().operands);
  probe().operand_sum = 0;
}

// ---- Loops whose state does not repeat

enum class Loop : std::uint8_t { computing, may_be_waiting, endless };

// A loop that counts its passes has a counter that changes, and a word that it waits for. If no jump tests
// the counter, only that word can end it.
Loop kind_of_loop(const ucontext_t& context) {
  constexpr std::uint16_t visits_to_be_sure = 4;
  const Probe& self = probe();
  bool reads_constant = false;
  bool reads_constant_off_stack = false;
  bool jumps_alike = true;
  for (const Probe::InstructionLog& log : self.logs) {
    if (log.visits == 0) continue;
    if (log.visits < visits_to_be_sure) jumps_alike = false;
    if (log.address == 0) {
      jumps_alike &= !log.value_changes;
    } else if (!log.value_changes && log.visits >= visits_to_be_sure) {
      reads_constant = true;
      reads_constant_off_stack |= is_off_stack(context, log.address);
    }
  }
  if (self.is_irregular || !reads_constant) return Loop::computing;
  return jumps_alike ? Loop::endless : reads_constant_off_stack ? Loop::may_be_waiting : Loop::computing;
}

void give_up_search(const ucontext_t& context) {
  Probe& self = probe();
  ThreadSlot& slot = this_slot();
  self.phase = Phase::off;
  if (!self.is_by_timer) return;
  const Loop loop = kind_of_loop(context);
  if (is_too_slow() && loop != Loop::endless) {
    self.timer_period_ns = 0;
    slot.activity = Activity::waiting;
    return;
  }
  // With a longer look, the state may yet be seen to repeat.
  if (loop != Loop::endless || (self.failures < 2 && !self.has_counted_passes)) {
    ++self.failures;
    if (loop != Loop::endless) self.timer_period_ns = 0;
    slot.activity = loop == Loop::computing ? Activity::computing : Activity::may_be_waiting;
    return;
  }
  control->note(Escape::counting_spin);
  self.has_counted_passes = slot.spins = true;
  self.failures = 0;
  ++slot.idle_streak;
  slot.effects.idle_work += idle_work::single_steps;
  slot.time += idle_work::single_steps * slot.grant.unit_ns;
  hand_over(context, Stop::idle);
  slot.effects.ran = true;
  note_spin(context);
}

// ---- Cycles

void measure_cycle(const ucontext_t& context, const Step& step) {
  Probe& self = probe();
  self.has_atomics |= self.last.is_atomic;
  self.note_if_lowest(next_instruction(context), step.state);
  if (self.steps < self.period) return;
  self.cycle_sum = self.sum;
  begin(Phase::reach_lowest);
}

// A loop with atomic instructions may take and release a lock, which another thread needs. So it does not
// stay in one place: it naps, and each time moves on to the next of them.
void hand_over_in_cycle(const ucontext_t& context) {
  Probe& self = probe();
  ThreadSlot& slot = this_slot();
  self.failures = 0;
  self.has_counted_passes = false;
  self.phase = Phase::off;
  const std::uint64_t work = self.has_atomics ? idle_work::single_steps : idle_work::turn;
  slot.effects.idle_work += work;
  if (self.has_atomics) {
    slot.time += work * slot.grant.unit_ns;
    slot.effects.ran = slot.effects.may_have_unlocked = true;
  }
  ++slot.idle_streak;
  slot.spins = self.has_atomics;
  show_spin_words();
  hand_over(context, self.has_atomics ? Stop::idle : Stop::spin);
  self.is_parked = true;
  note_spin(context);
}

void park(ucontext_t& context) {
  std::optional<bool> has_changed;
  do {
    hand_over_in_cycle(context);
    if (next_signal(mask_of(context)) != 0) {
      this_slot().effects.ran = true;
      return;
    }
    has_changed = has_read_loop_changed();
    if (!has_changed) return begin(Phase::confirm_cycle);
  } while (!*has_changed);
  leave_cycle();
}

// Brent's method: the state is compared with one from a power of two steps before.
void find_period(ucontext_t& context, const Step& step) {
  Probe& self = probe();
  log_instruction(context, step);
  if (closes_read_loop(context, step))
    return move_to_lowest(context, step) ? park(context) : begin(Phase::reach_lowest);
  if (step.state == self.mark) {
    self.period = self.steps - self.marked_at;
    self.lowest_address = self.lowest_state = ~std::uint64_t{0};
    forget_operands();
    return begin(Phase::learn_operands);
  }
  if ((self.steps & (self.steps - 1)) == 0) {
    self.mark = step.state;
    self.marked_at = self.steps;
  }
  if (self.steps >= (self.is_by_timer ? step_limit() : lock_step_limit)) give_up_search(context);
}

void confirm_cycle(ucontext_t& context) {
  Probe& self = probe();
  if (self.steps < self.period) return;
  if (self.period > long_cycle) self.steps_in_long_cycles += self.period;
  if (self.sum != self.cycle_sum && self.period > long_cycle) self.steps_in_long_cycles += 4 * self.period;
  if (self.sum != self.cycle_sum) return leave_cycle();
  self.has_atomics ? begin(Phase::reach_next_atomic) : park(context);
}

}  // namespace

void begin_search(bool is_by_timer) {
  Probe& self = probe();
  begin(Phase::find_period);
  self.is_by_timer = is_by_timer;
  self.is_parked = self.is_irregular = self.has_atomics = self.is_read_loop = false;
  self.last = {};
  self.mark = self.marked_at = 0;
  forget_operands();
  memset(self.logs.data(), 0, sizeof self.logs);
}

void leave_cycle() {
  Probe& self = probe();
  self.phase = Phase::off;
  if (!std::exchange(self.is_parked, false)) return;
  this_slot().effects.ran = true;
  note_progress();
}

void step_in_cycle(ucontext_t& context) {
  Probe& self = probe();
  const Step step = observe(context);
  const std::uint64_t state = self.is_read_loop ? state_in_read_loop(step) : step.state;
  self.sum += state;
  switch (self.phase) {
    case Phase::find_period: return find_period(context, step);
    case Phase::learn_operands: return self.steps < self.period ? void() : begin(Phase::measure_cycle);
    case Phase::measure_cycle: return measure_cycle(context, step);
    case Phase::confirm_cycle: return confirm_cycle(context);
    default: break;
  }
  if (self.phase == Phase::reach_lowest ? state == self.lowest_state : self.last.is_atomic)
    return park(context);
  if (self.steps > self.period) leave_cycle();
}

}  // namespace verbcheck::exec::runtime
