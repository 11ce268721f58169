#include "testing/engine/searching.hpp"

#include "model/check/omissions.hpp"

namespace verbcheck::testing::engine {
namespace {

bool is_deadlock(const model::Counterexample& found) {
  return found.violation.kind == ViolationKind::deadlock;
}

}  // namespace

// Under bounds on access that were too narrow, a search has left executions out. So its pass is not valid,
// and neither is a deadlock, whose way out it may have missed. Any other violation is a real execution.
model::SearchResult search_with_true_may_accesss(MemoisedProgram& program, const DeviceTraits& device,
                                                 model::SearchOptions options, const Deadline& deadline) {
  for (;;) {
    options.time_limit = deadline.left();
    model::SearchResult result = model::search(program, device, options);
    program.require_sound();
    const bool is_sound = !program.widen_bounds() || !options.reduce;
    if (!is_sound) {
      result.exhaustive = false;
      std::erase_if(result.findings.counterexamples, is_deadlock);
    }
    const bool stands = !result.findings.counterexamples.empty() && !options.enough;
    if (!is_sound && !stands && !deadline.has_passed()) continue;
    if (!result.exhaustive && !stands && deadline.has_passed()) result.cut_off = deadline.reason();
    // The bounds now cover all accesses that the search has seen.
    if (result.exhaustive && result.findings.counterexamples.empty())
      result.not_modelled = model::omissions_touched(program, device, result.has_wide_race);
    result.covered.elapsed = deadline.elapsed();
    return result;
  }
}

}  // namespace verbcheck::testing::engine
