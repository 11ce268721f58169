#include "verbcheck/real/runner.hpp"

#include "verbcheck/real/run/execution.hpp"
#include "verbcheck/real/run/judge.hpp"

namespace verbcheck::real {
namespace {

RunResult repeat(Machine& machine, const Workload& workload) {
  Judge judge(machine, workload);
  bool reuse = false;
  Nanoseconds earlier{};
  for (std::uint64_t i = 0; i < machine.options().repeat; ++i) {
    const std::optional<Finding> in_setup = machine.prepare(reuse);
    msg::Report report = Execution(machine, workload, i, earlier).run();
    if (in_setup) report.findings.insert(report.findings.begin(), *in_setup);
    const msg::Verdict verdict = judge.decide(std::move(report));
    if (verdict.finding || !verdict.cut_off.empty()) break;
    reuse = verdict.reusable;
    earlier += verdict.time;
  }
  return std::move(judge).result();
}

}  // namespace

RunResult run(const Workload& workload, const RunOptions& options) {
  Machine machine(workload.layout, options);
  machine.meet_ranks();
  try {
    return repeat(machine, workload);
  } catch (const std::exception& error) {
    machine.team().leave(error.what());
    throw;
  }
}

RunResult run(const Program& program, const RunOptions& options) {
  return run({program.layout(),
              [&](ThreadId thread, Transport& transport) { return program.drive(thread, transport); },
              [&](std::span<const ThreadState> threads, FinalMemory& memory) {
                return program.finish(threads, memory);
              }},
             options);
}

}  // namespace verbcheck::real
