#include "model/fabric/simulation.hpp"
#include "report/timing.hpp"
#include "testing/engine/reporter.hpp"
#include "testing/engine/streaming_program.hpp"
#include "testing/system.hpp"

namespace verbcheck::testing {

Result System::run(const Timed& mode) const {
  if (mode.runs == 0) engine::refuse(plan_->where, "runs must be at least 1");
  engine::Reporter reporter(*plan_, mode.profile, mode.assume, mode.without);
  if (std::optional<Result> replayed = reporter.replay()) return std::move(*replayed);

  const engine::StreamingProgram program(reporter.plan());
  const model::Simulation simulation =
      model::simulate(program, reporter.profile().device, reporter.profile().costs,
                      {.seed = mode.seed, .repeat = mode.runs, .time_limit = mode.time_limit});
  program.require_sound();
  Result result = reporter.result_of(simulation.result, simulation.schedule, "");
  result.report += report::recovery_text(simulation.usage, mode.runs > 1);
  if (result.passed) result.report += report::usage_text(simulation.usage, false);
  return result;
}

}  // namespace verbcheck::testing
