#include "model/check/portability.hpp"

#include <bit>

#include "model/check/story.hpp"

namespace verbcheck::model {
namespace {

// Whether every guarantee of the set has an effect beside the others.
bool is_lean(Guarantees set) {
  return (!set.has(Guarantee::write_order) || set.has(Guarantee::delivery_order)) &&
         !set.has_all({Guarantee::line_order, Guarantee::block_order});
}

Guarantees with_implied(Guarantees set) {
  if (set.has(Guarantee::line_order)) set.add(Guarantee::block_order);
  return set;
}

}  // namespace

// Guarantees only remove executions. So a counterexample rules out every set under which it can still happen,
// and most sets need no search of their own.
NeededGuarantees needed_guarantees(const Program& program, const DeviceTraits& device,
                                   const SearchOptions& options) {
  std::vector<Guarantees> sets;
  for (std::uint32_t bits = 0; bits < 1U << all_of<Guarantee>().size(); ++bits) {
    if (is_lean(Guarantees::from_bits(bits))) sets.push_back(Guarantees::from_bits(bits));
  }
  std::stable_sort(sets.begin(), sets.end(), [](Guarantees a, Guarantees b) {
    return std::popcount(with_implied(a).bits()) < std::popcount(with_implied(b).bits());
  });

  SearchOptions until_violation = options;
  until_violation.enough = {};
  NeededGuarantees needed;
  std::vector<Schedule> counterexamples;
  DeviceTraits varied = device;
  for (const Guarantees set : sets) {
    varied.guarantees = set;
    const auto suffices = [set](Guarantees known) { return with_implied(set).has_all(known); };
    const auto still_happens = [&](const Schedule& schedule) {
      return ends_in_violation(program, varied, schedule);
    };
    if (std::any_of(needed.smallest_sets.begin(), needed.smallest_sets.end(), suffices) ||
        std::any_of(counterexamples.begin(), counterexamples.end(), still_happens)) {
      continue;
    }
    SearchResult result = search(program, varied, until_violation);
    if (!result.findings.counterexamples.empty()) {
      counterexamples.push_back(std::move(result.findings.counterexamples.front().schedule));
    } else if (result.exhaustive) {
      needed.smallest_sets.push_back(set);
    } else {
      needed.complete = false;
      if (options.interrupted != nullptr && *options.interrupted) break;
    }
    // The time limit is for all the searches together.
    if (until_violation.time_limit) *until_violation.time_limit -= result.covered.elapsed;
  }
  return needed;
}

}  // namespace verbcheck::model
