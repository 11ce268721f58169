#include "real/runner.hpp"

#include "real/run/execution.hpp"
#include "real/run/judge.hpp"

namespace verbcheck::real {
namespace {

RunResult repeat(LocalNodes& local, const Workload& workload) {
  Judge judge(local, workload);
  bool reuse = false;
  Nanoseconds earlier{};
  for (std::uint64_t i = 0; i < local.options().repeat; ++i) {
    const std::optional<Finding> in_setup = local.prepare(reuse);
    msg::Report report = Execution(local, workload, i, earlier).run();
    if (in_setup) report.findings.insert(report.findings.begin(), *in_setup);
    const msg::Verdict verdict = judge.decide(std::move(report));
    if (verdict.finding || !verdict.cut_off.empty()) break;
    reuse = verdict.reusable;
    earlier += verdict.time;
  }
  return std::move(judge).result();
}

}  // namespace

RunResult run(const Workload& workload, const RunOptions& options, const Agreement& agree) {
  LocalNodes local(workload.layout, options);
  local.meet_ranks();
  try {
    if (agree) agree(local.team());
    local.open_devices();
    local.test_paths();
    return repeat(local, workload);
  } catch (const Unsupported& refusal) {
    local.team().leave_refused(refusal.reasons.front());
    throw;
  } catch (const std::exception& error) {
    local.team().leave(error.what());
    throw;
  }
}

RunResult run(const Program& program, const RunOptions& options, const Agreement& agree) {
  return run({program.layout(),
              [&](ThreadId thread, Transport& transport) { return program.drive(thread, transport); },
              [&](std::span<const ThreadState> threads, FinalMemory& memory) {
                return program.finish(threads, memory);
              }},
             options, agree);
}

}  // namespace verbcheck::real
