#include "conformance/backend.hpp"

#include <fmt/core.h>

#include <future>

#include "harness/scenario.hpp"
#include "model/fabric/simulated_transport.hpp"
#include "model/profiles/catalog.hpp"
#include "real/runner.hpp"
#include "support/scratch.hpp"
#include "transport/support.hpp"

namespace verbcheck::tests {
namespace {

constexpr std::uint64_t repeats = 2;

std::string argument(int index, const char* fallback) {
  const auto& suite = boost::unit_test::framework::master_test_suite();
  return index < suite.argc ? suite.argv[index] : fallback;
}

const model::Profile& profile() {
  static const model::Profile chosen = model::find_profile(argument(2, "rc"));
  return chosen;
}

std::string scenario_text(const Case& program) {
  std::string observed;
  for (std::size_t i = 0; i < program.observe.size(); ++i)
    observed += fmt::format("v{}: '{}', ", i, program.observe[i]);
  return fmt::format(R"({{version: 1,
nodes: {{
  a: {{buffers: {{data: {{size: 8KiB, fill: 1}}, inbox: 8KiB, word: 8}}, {0}}},
  b: {{buffers: {{data: {{size: 8KiB, fill: 2}}, inbox: 8KiB, word: 8}}, {0}}}}},
connections: {{ab: {{between: [a, b], {1}}}, {2}}},
threads: {{a: {{node: a, steps: [{3}]}}, b: {{node: b, steps: [{4}]}}, {5}}},
observe: {{{6}}},
allow: [{7}]}})",
                     program.node, program.connection, program.connections, program.a, program.b,
                     program.threads, observed, program.allows_errors ? "completion-error" : "");
}

harness::Scenario load(const Case& program) {
  return harness::load_scenario(std::vector<files::TextFile>{{"case.yaml", scenario_text(program)}});
}

RunResult run_as_ranks(const Program& program, real::RunOptions options) {
  const Scratch scratch;
  options.ranks = {.size = 2, .file = scratch.path("rendezvous"), .host = "127.0.0.1"};
  real::RunOptions second = options;
  second.ranks.rank = 1;
  std::future<RunResult> other = std::async(std::launch::async, [&] { return real::run(program, second); });
  RunResult result = real::run(program, options);
  const RunResult others = other.get();
  BOOST_TEST(others.runs == result.runs);
  BOOST_TEST(others.violation.has_value() == result.violation.has_value());
  return result;
}

}  // namespace

const DeviceTraits& device() { return profile().device; }

std::string with(Features needed, const std::string& expected) {
  return device().features.has_all(needed) ? expected : "refused";
}

std::string raise_flag(const std::string& target, const std::string& keys) {
  const char* source = device().features.has(Feature::inline_writes) ? "value: 1" : "local: data, size: 1";
  return fmt::format("{{write: {{qp: ab, {}, remote: {}{}}}}}", source, target, keys);
}

RunResult run(const Case& program) {
  const harness::Scenario scenario = load(program);
  std::string backend = argument(1, "sim");
  if (backend == "sim") {
    return model::simulate_through_transport(*scenario.program, device(), profile().costs,
                                             {.repeat = repeats, .time_limit = program.time_limit})
        .result;
  }
  real::RunOptions options{.profile = device(), .repeat = repeats, .time_limit = program.time_limit};
  for (int i = 3; !argument(i, "").empty(); ++i) options.devices.names.push_back(argument(i, ""));
  if (backend.ends_with("-cm")) {
    options.devices.connect = real::ConnectMode::cm;
    backend.erase(backend.rfind('-'));
  }
  if (backend == "verbs") return real::run(*scenario.program, options);
  BOOST_REQUIRE_MESSAGE(backend == "ranks", "the backend is sim, verbs, ranks, verbs-cm or ranks-cm");
  return run_as_ranks(*scenario.program, options);
}

std::string text_of(const Outcome& outcome) {
  std::string text;
  for (const std::int64_t value : outcome) text += (text.empty() ? "" : " ") + std::to_string(value);
  return text;
}

std::string result_of(const Case& program) {
  if (!unsupported(load(program).program->layout(), device()).empty()) return "refused";
  const RunResult result = run(program);
  if (result.violation) {
    BOOST_TEST_INFO(result.violation->what());
    if (std::string_view(result.violation->what())
            .starts_with("profile " + device().name + " does not support"))
      return "refused";
  }
  // A device cannot tell a deadlock from a long wait.
  if (result.cut_off || (result.violation && result.violation->kind == ViolationKind::deadlock))
    return "hangs";
  if (result.violation) return std::string(name_of(result.violation->kind));
  BOOST_TEST(result.runs == repeats);
  std::string text;
  for (const auto& [outcome, count] : result.outcome_counts)
    text += (text.empty() ? "" : " or ") + text_of(outcome);
  return text;
}

}  // namespace verbcheck::tests
