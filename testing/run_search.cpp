// The exhaustive search and the seeded one.
#include <bit>

#include "testing/engine/reporter.hpp"
#include "testing/engine/searching.hpp"
#include "testing/system.hpp"

namespace verbcheck::testing {

using engine::Deadline;
using engine::MemoisedProgram;
using engine::Reporter;

Result System::run(const Exhaustive& mode) const {
  Reporter reporter(*plan_, mode.profile, mode.assume, mode.without);
  if (std::optional<Result> replayed = reporter.replay()) return std::move(*replayed);

  model::SearchOptions options{.reduce = mode.reduce, .memory_limit = mode.memory_limit};
  if (mode.all) options.enough = [](const model::Findings&) { return false; };
  MemoisedProgram program(reporter.plan());
  return reporter.result_of(program, search_with_true_may_accesss(program, reporter.profile().device, options,
                                                                  Deadline(mode.time_limit)));
}

// Each run may add its own branch to the histories, so they are made anew whenever they have grown large.
Result System::run(const Seeded& mode) const {
  constexpr std::uint64_t runs_in_a_batch = 16;
  constexpr std::size_t large_history = 100'000;
  if (mode.runs == 0) engine::refuse(plan_->where, "runs must be at least 1");
  Reporter reporter(*plan_, mode.profile, mode.assume, mode.without);
  if (std::optional<Result> replayed = reporter.replay()) return std::move(*replayed);

  const Deadline deadline(mode.time_limit);
  std::optional<MemoisedProgram> program(std::in_place, reporter.plan());
  model::SearchResult all;
  std::uint64_t& runs = all.covered.random_runs;
  bool is_in_time = true;
  while (runs < mode.runs && all.findings.counterexamples.empty() && is_in_time) {
    if (program->largest_history() > large_history) {
      program->audit();
      program.emplace(reporter.plan());
    }
    const model::SearchOptions options{.random_runs = std::min(runs_in_a_batch, mode.runs - runs),
                                       .seed = std::rotl(mode.seed, 32) + runs};
    model::SearchResult batch =
        search_with_true_may_accesss(*program, reporter.profile().device, options, deadline);
    is_in_time = !deadline.has_passed() && batch.covered.random_runs > 0;
    runs += batch.covered.random_runs;
    all.findings.counterexamples = std::move(batch.findings.counterexamples);
    all.findings.outcomes.merge(batch.findings.outcomes);
    if (all.warnings.empty()) all.warnings = std::move(batch.warnings);
    all.cut_off = all.findings.counterexamples.empty() ? batch.cut_off : std::nullopt;
  }
  all.covered.elapsed = deadline.elapsed();
  Result result = reporter.result_of(*program, all);
  result.passed = result.failures.empty() && is_in_time;
  return result;
}

}  // namespace verbcheck::testing
