// On real verbs each function has a system thread, and needs neither a fiber nor a history.
#include "real/probe.hpp"
#include "real/runner.hpp"
#include "testing/engine/reporter.hpp"
#include "testing/system.hpp"

namespace verbcheck::testing {
namespace {

class DirectChannel final : engine::Channel {
 public:
  explicit DirectChannel(Transport& transport) : transport_(transport) {}

  ThreadState run_to_end(const engine::Plan& plan, ThreadId id) {
    run(plan, id);
    return end_state_;
  }

 private:
  Reply ask(const engine::Step& step) override {
    engine::Progress progress;
    for (;;) {
      const bool is_whole = progress.bytes_done == 0;
      if (!is_whole) progress.rest(step, rest_);
      const Reply reply = transport_.perform(is_whole ? step.operation : rest_, step.site);
      if (reply.blocked) continue;
      if (const std::optional<Reply> seen = progress.take(step, reply)) return *seen;
    }
  }

  void end(const engine::Step&, const engine::Observations& observations) override {
    end_state_ = engine::Plan::ended_with(observations);
  }

  Transport& transport_;
  Operation rest_;
  ThreadState end_state_;
};

}  // namespace

Result System::run(const Verbs& mode) const {
  if (mode.runs == 0) engine::refuse(plan_->where, "runs must be at least 1");
  engine::Reporter reporter(*plan_, mode.profile, {}, {});
  const engine::Plan& plan = reporter.plan();
  const real::Workload workload{
      plan.layout,
      [&](ThreadId id, Transport& transport) { return DirectChannel(transport).run_to_end(plan, id); },
      [&](std::span<const ThreadState> threads, FinalMemory& memory) {
        return plan.finish(threads, memory);
      }};
  const real::RunOptions options{.profile = reporter.profile().device,
                                 .devices = {mode.devices, mode.port, mode.gid_index},
                                 .repeat = mode.runs,
                                 .seed = mode.seed,
                                 .time_limit = mode.time_limit};
  try {
    const real::Facts facts = real::identify(options.devices);
    return reporter.result_of(real::run(workload, options), std::nullopt,
                              facts.at("device") + " port " + facts.at("port"));
  } catch (const real::Unsupported& error) {
    throw EnvironmentError(reporter.text_of(error.reasons));
  }
}

}  // namespace verbcheck::testing
