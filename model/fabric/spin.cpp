#include "model/fabric/spin.hpp"

namespace verbcheck::model::fabric {
namespace {

constexpr std::size_t longest_pass = 1 << 17;

}  // namespace

// Brent's search for a cycle: the anchor moves on after ever longer stretches.
SpinFinder::Verdict SpinFinder::note(const Glance& glance, const ThreadState& after) {
  if (phase_ == Phase::idle) return anchor_at(after, 3);
  if (phase_ == Phase::replaying) {
    if (glance.reply != pass_[replayed_].reply) return anchor_at(after, 3);
    if (++replayed_ < pass_.size()) return Verdict::repeats;
    replayed_ = 0;
    return after == anchor_ ? Verdict::spins : anchor_at(after, 3);
  }
  pass_.push_back(glance);
  if (after == anchor_) return found_loop();
  if (pass_.size() < patience_) return Verdict::runs;
  return anchor_at(after, std::min(2 * patience_ + 1, longest_pass - 1));
}

SpinFinder::Verdict SpinFinder::anchor_at(const ThreadState& state, std::size_t patience) {
  phase_ = Phase::searching;
  anchor_ = state;
  pass_.clear();
  patience_ = patience;
  return Verdict::runs;
}

SpinFinder::Verdict SpinFinder::found_loop() {
  period_ = 0;
  bool reads_clock = false;
  for (const Glance& glance : pass_) {
    period_ += glance.cost;
    false_work_ += glance.work;
    reads_clock |= glance.reads_clock;
  }
  phase_ = reads_clock ? Phase::idle : Phase::replaying;
  replayed_ = 0;
  if (reads_clock) return Verdict::dozes;
  // A longer pass took time, in which something that it had read may have changed. So it is made once more.
  return pass_.size() == 1 ? Verdict::spins : Verdict::repeats;
}

}  // namespace verbcheck::model::fabric
