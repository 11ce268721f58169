#include "testing/engine/reporter.hpp"

#include "model/check/remedies.hpp"
#include "model/profiles/catalog.hpp"
#include "testing/engine/schedule_file.hpp"
#include "testing/engine/searching.hpp"
#include "testing/engine/streaming_program.hpp"
#include "transport/support.hpp"

namespace verbcheck::testing::engine {
namespace {

template <class Read>
auto reading(Read read) {
  try {
    return read();
  } catch (const files::InputError& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

Reporter::Reporter(const Plan& plan, const std::string& profile, Guarantees assume, Guarantees without)
    : plan_(plan.completed()) {
  const SourceLocation home = plan.sites->where(plan.sites->of(plan.where));
  const files::Place place{home.file, home.line};
  const model::Profile found = reading([&] { return model::find_profile(profile, {}, place); });
  subject_.declared = found.device.guarantees;
  subject_.profile = model::adjusted(found, assume, without);
  // Reports use it only for names and source lines.
  subject_.scenario.program = std::make_shared<StreamingProgram>(plan_);
  subject_.scenario.sources.push_back({place.file, ""});
  const std::vector<Remark> refusals = unsupported(plan_.layout, subject_.profile.device);
  if (!refusals.empty()) throw UsageError(text_of(refusals));
}

std::optional<Result> Reporter::replay() {
  const std::optional<SavedSchedule> saved = reading([&] { return schedule_to_replay(title()); });
  if (!saved) return std::nullopt;
  MemoisedProgram program(plan_);
  if (!model::ends_in_violation(program, profile().device, saved->schedule)) {
    preface_ = "The execution in " + saved->path + " does not fail here, so this was run as usual.\n";
    return std::nullopt;
  }
  const model::Story story = model::replay(program, profile().device, saved->schedule);
  program.audit();
  const report::Findings findings{
      {.violation = story.violation.value(), .story = story, .trace = saved->path}};
  const report::TextStyle every_scene{.most_scenes = story.scenes.size()};
  return result_with(findings, report::replay_text(subject_, story, findings, every_scene));
}

Result Reporter::result_of(MemoisedProgram& program, const model::SearchResult& search) {
  program.audit();
  report::Findings findings;
  for (const auto& [violation, schedule] : search.findings.counterexamples) {
    findings.push_back(explain(program, violation, schedule));
  }
  Result result = result_with(findings, report::check_text(subject_, search, findings, {}));
  result.exhaustive = search.exhaustive;
  result.passed = report::verdict_of(search) == report::Verdict::pass;
  result.not_modelled = search.not_modelled;
  result.states = search.covered.states;
  for (const Outcome& outcome : search.findings.outcomes) {
    if (!outcome.empty()) result.outcomes.insert(named(outcome));
  }
  return result;
}

Result Reporter::result_of(const RunResult& run, const std::optional<model::Schedule>& schedule,
                           const std::string& where) {
  report::Findings findings;
  if (run.violation)
    findings.push_back(schedule ? explain_timed(*run.violation, *schedule) : report::Finding{*run.violation});
  Result result = result_with(findings, report::run_text(subject_, run, findings, {.where = where}));
  result.passed = report::verdict_of(run) == report::Verdict::pass;
  result.time = run.time;
  result.measures = run.measures;
  for (const auto& [outcome, count] : run.outcome_counts) {
    if (!outcome.empty()) result.outcomes.insert(named(outcome));
  }
  return result;
}

std::string Reporter::text_of(const std::vector<Remark>& remarks) const {
  std::string text;
  for (const Remark& remark : remarks)
    text += (text.empty() ? "" : "\n") + report::remark_text(subject_, remark);
  return text;
}

report::Finding Reporter::explain(const Program& program, const Violation& violation,
                                  const model::Schedule& schedule) const {
  const model::Story story = model::replay(program, profile().device, schedule);
  report::Finding finding{story.violation.value_or(violation), story};
  const auto search = [&](const DeviceTraits& device, const model::SearchOptions& options) {
    try {
      MemoisedProgram fresh(plan_);
      return search_with_true_may_accesss(fresh, device, options, Deadline(options.time_limit.value()));
    } catch (const UsageError&) {
      return model::SearchResult{};  // Some other execution is too long for a search, or the like.
    }
  };
  for (const Guarantees set : model::proven_remedies(program, profile().device, schedule, search))
    finding.remedies.push_back({set});
  finding.trace = save_schedule(title(), schedule);
  if (!finding.trace.empty()) finding.replay_command = replay_command(finding.trace);
  return finding;
}

// A timed run may do what a search may not, such as spin unannounced. Its violation is then reported without
// a story.
report::Finding Reporter::explain_timed(const Violation& violation, const model::Schedule& schedule) const {
  try {
    return explain(MemoisedProgram(plan_), violation, schedule);
  } catch (const UsageError& error) {
    return {violation, {.details = {std::string("The steps cannot be shown: ") + error.what()}}};
  } catch (const model::ScheduleMismatch&) {
    return {violation, {.details = {"The steps cannot be shown, since the functions did not repeat them."}}};
  }
}

Result Reporter::result_with(const report::Findings& findings, std::string report) const {
  Result result{.report = preface_ + std::move(report)};
  for (const report::Finding& finding : findings) {
    const files::Place place = subject_.place(finding.violation.site);
    result.failures.push_back(
        {finding.violation.kind, place.file, place.line, finding.violation.what(), finding.trace});
  }
  return result;
}

Result::Outcome Reporter::named(const Outcome& outcome) const {
  Result::Outcome values;
  for (std::size_t i = 0; i < outcome.size(); ++i) values[plan_.layout.observed[i]] = outcome[i];
  return values;
}

}  // namespace verbcheck::testing::engine
