// A trace, with the replay of its moves, which the device model must refuse or follow.
#include "report/trace.hpp"

#include "files/json.hpp"
#include "fuzz/own_files.hpp"
#include "model/check/search.hpp"
#include "model/profiles/catalog.hpp"
#include "support/scratch.hpp"

namespace verbcheck::fuzz {
namespace {

bool run_trace(std::string_view bytes) {
  return unless_refused([&] { return report::replay_trace(files::decode_text("fuzz.json", bytes)); })
      .has_value();
}

// The whole profile would be most of the text, and has a target of its own.
std::string with_short_profile(const std::string& trace) {
  files::Json json = files::parse_json({"seed", trace});
  json["profile"] = "version: 1";
  return files::json_text(json);
}

// The bugs that a few random executions find on a device that guarantees nothing.
Inputs trace_seeds() {
  Inputs seeds{tests::content_of("tests/cli/samples/trace-1.json")};
  report::Subject subject{.profile = model::read_profile("version: 1", "seed")};
  subject.profile.device.guarantees = {};
  for (const harness::Scenario& scenario : own_scenarios()) {
    subject.scenario = scenario;
    if (!subject.file().starts_with("scenarios/litmus/") && !subject.file().starts_with("scenarios/bugs/"))
      continue;
    const auto result = unless_refused([&] {
      return model::search(subject.program(), subject.profile.device, {.shrink = false, .random_runs = 3});
    });
    if (!result || result->findings.counterexamples.empty()) continue;
    const model::Counterexample& bug = result->findings.counterexamples.front();
    seeds.push_back(with_short_profile(report::trace_text(subject, bug.schedule, bug.violation)));
  }
  return seeds;
}

}  // namespace

const Target trace_target{"trace", run_trace, trace_seeds};

}  // namespace verbcheck::fuzz
