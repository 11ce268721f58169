// When a seed's faults come. Each request gives a chance for one as it is about to arrive, and another as its
// acknowledgement is.
#pragma once

#include "model/fabric/reordering.hpp"

namespace verbcheck::model::fabric {

inline constexpr ChoiceKinds network_faults = fault_choices - ChoiceKinds{ChoiceKind::failed_call};

struct FaultTiming {
  ChoiceKinds kinds;               // Those whose chances are counted. The chooser may allow fewer.
  std::vector<bool> exposed;       // By queue pair. If it is empty, all are.
  std::optional<double> at;        // In place of a time by seed.
  std::optional<double> duration;  // Of a link or a port being down.
  std::uint64_t chances = 0;       // How many a run without faults has, if that is known.
};

// Picks the chances at which faults happen.
class FaultPace {
 public:
  // With `chances` known they are spread evenly. Otherwise early ones are likelier, since every run has
  // those.
  FaultPace(Chooser& chooser, ChoiceKind stream, std::uint64_t chances = 0);

  // Counts a chance for any of `kinds`, and returns the fault that takes it, if one does. `is_forced`: the
  // seed only picks which. `draw(kind, Random&)` gives the answer, which must not be 0.
  template <class Draw>
  std::optional<Decision> offer(ChoiceKinds kinds, const std::array<std::uint64_t, 3>& numbers,
                                bool is_forced, Draw draw) {
    if (kinds.empty()) return std::nullopt;
    const ChoiceKinds picked = ++chances_ >= next_ || is_forced ? pick(kinds) : ChoiceKinds{};
    for (std::uint32_t bits = kinds.bits(); bits != 0; bits &= bits - 1) {
      const ChoiceKey key{static_cast<ChoiceKind>(std::countr_zero(bits)), numbers};
      const std::uint64_t answer = chooser_.choose(
          key, [&](Random& random) { return picked.has(key.kind) ? draw(key.kind, random) : 0; });
      if (answer == 0) continue;
      plan_next();
      return Decision{key, answer};
    }
    return std::nullopt;
  }
  std::uint64_t chances() const { return chances_; }

 private:
  ChoiceKinds pick(ChoiceKinds kinds);
  void plan_next();

  Chooser& chooser_;
  Random random_;
  std::uint64_t expected_;
  std::uint64_t chances_ = 0;
  std::uint64_t next_ = 0;
};

}  // namespace verbcheck::model::fabric
