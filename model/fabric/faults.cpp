#include "model/fabric/faults.hpp"

namespace verbcheck::model::fabric {
namespace {

constexpr double likelihood_of_short_run = 0.75;
constexpr std::uint64_t chances_in_short_run = 128;
constexpr std::uint64_t chances_in_long_run = 1 << 16;

}  // namespace

FaultPace::FaultPace(Chooser& chooser, ChoiceKind stream, std::uint64_t chances)
    : chooser_(chooser), random_(chooser.style(stream)), expected_(chances) {
  plan_next();
}

ChoiceKinds FaultPace::pick(ChoiceKinds kinds) {
  std::uint32_t bits = kinds.bits();
  for (std::uint64_t skipped = random_.below(std::popcount(bits)); skipped > 0; --skipped) bits &= bits - 1;
  return {static_cast<ChoiceKind>(std::countr_zero(bits))};
}

void FaultPace::plan_next() {
  if (chances_ < expected_) {
    next_ = chances_ + 1 + random_.below(expected_ - chances_);
  } else {
    const bool is_short = random_.chance(likelihood_of_short_run);
    next_ = chances_ + random_.scale(1, is_short ? chances_in_short_run : chances_in_long_run);
  }
}

}  // namespace verbcheck::model::fabric
