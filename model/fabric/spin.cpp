#include "model/fabric/spin.hpp"

namespace verbcheck::model::fabric {
namespace {

constexpr std::size_t longest_pass = 1 << 17;

}  // namespace

// Brent's search for a cycle: the anchor moves on after ever longer stretches.
SpinFinder::Verdict SpinFinder::note(const IdleStep& idle_step, const ThreadState& after) {
  if (phase_ == Phase::idle) return anchor_at(after, 3);
  if (phase_ == Phase::replaying) {
    if (idle_step.reply != pass_[replayed_].reply) return anchor_at(after, 3);
    if (++replayed_ < pass_.size()) return Verdict::repeats;
    replayed_ = 0;
    return after == anchor_ ? Verdict::spins : anchor_at(after, 3);
  }
  pass_.push_back(idle_step);
  if (after == anchor_) return found_loop();
  if (pass_.size() < anchor_limit_) return Verdict::runs;
  return anchor_at(after, std::min(2 * anchor_limit_ + 1, longest_pass - 1));
}

SpinFinder::Verdict SpinFinder::anchor_at(const ThreadState& state, std::size_t limit) {
  phase_ = Phase::searching;
  anchor_ = state;
  pass_.clear();
  anchor_limit_ = limit;
  return Verdict::runs;
}

SpinFinder::Verdict SpinFinder::found_loop() {
  period_ = 0;
  bool reads_clock = false;
  for (const IdleStep& idle_step : pass_) {
    period_ += idle_step.cost;
    spin_work_ += idle_step.work;
    reads_clock |= idle_step.reads_clock;
  }
  phase_ = reads_clock ? Phase::idle : Phase::replaying;
  replayed_ = 0;
  if (reads_clock) return Verdict::waits_for_clock;
  // A longer pass took time, in which something that it had read may have changed. So it is made once more.
  return pass_.size() == 1 ? Verdict::spins : Verdict::repeats;
}

}  // namespace verbcheck::model::fabric
