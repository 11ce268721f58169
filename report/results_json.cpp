#include "report/results.hpp"
#include "report/version.hpp"

namespace verbcheck::report {
namespace {

using files::Json;

Json remark_json(const Subject& subject, const Remark& remark) {
  const files::Place place = subject.place(remark.site);
  return Json::object(
      {{"file", place.file}, {"line", place.line}, {"column", place.column}, {"message", remark.message}});
}

Json remarks_json(const Subject& subject, const std::vector<Remark>& remarks) {
  return files::list_of(remarks, [&](const Remark& remark) { return remark_json(subject, remark); });
}

Json finding_json(const Subject& subject, const Finding& finding) {
  const Violation& violation = finding.violation;
  Json json = Json::object({{"kind", name_of(violation.kind)}});
  json.update(remark_json(subject, {violation.site, violation.what()}));
  json["details"] = finding.story.details;
  if (!finding.trace.empty()) json["trace"] = finding.trace;
  if (!finding.remedies.empty()) {
    json["passes_with"] = names_in(finding.remedies.front().guarantees);
  }
  return json;
}

Json outcome_json(const Subject& subject, const Outcome& outcome) {
  Json json = Json::object();
  for (std::size_t i = 0; i < outcome.size(); ++i) json[subject.program().layout().observed[i]] = outcome[i];
  return json;
}

template <class Outcomes>
Json scenario_json(std::string_view command, Verdict verdict, const Subject& subject,
                   const Findings& findings, const std::vector<Remark>& warnings, const Outcomes& outcomes) {
  Json params = Json::object();
  for (const harness::Parameter& parameter : subject.scenario.params)
    params[parameter.name] = parameter.value;
  Json distinct = Json::array();
  for (const Outcome& outcome : outcomes) {
    if (!outcome.empty()) distinct.push_back(outcome_json(subject, outcome));
  }
  Json json = result_json(command, verdict);
  json["scenario"] = subject.file();
  json["params"] = params;
  json["profile"] = subject.profile.device.name;
  json["guarantees"] = names_in(subject.profile.device.guarantees);
  json["violations"] =
      files::list_of(findings, [&](const Finding& finding) { return finding_json(subject, finding); });
  json["warnings"] = remarks_json(subject, warnings);
  json["outcomes"] = std::move(distinct);
  return json;
}

Json member_json(const Measure& member) {
  Json json = Json::object({{"thread", member.name}, {"passes", member.passes}});
  for (const Figure& figure : timed_figures()) json[figure.key] = figure.of(member);
  return json;
}

Json measure_json(const Measure& measure, const UndeterminedFigures& undetermined) {
  Json json =
      Json::object({{"passes", measure.passes}, {"bytes", measure.bytes}, {"messages", measure.messages}});
  files::Names marked;
  for (const Figure& figure : timed_figures()) {
    json[figure.key] = figure.of(measure);
    if (undetermined.has(measure.name, figure.key)) marked.push_back(figure.key);
  }
  if (!marked.empty()) json["undetermined"] = marked;
  if (measure.members.empty()) return json;
  json["members"] = files::list_of(measure.members, member_json);
  return json;
}

Json outcome_counts_json(const Subject& subject, const RunResult& result) {
  return files::list_of(result.outcome_counts, [&](const auto& counted) {
    return Json::object({{"outcome", outcome_json(subject, counted.first)}, {"count", counted.second}});
  });
}

}  // namespace

Json result_json(std::string_view command, Verdict verdict, const Json& rest) {
  Json json = {{"format", 1}, {"command", command}, {"version", version()}, {"verdict", name_of(verdict)}};
  json.update(rest);
  return json;
}

Json check_json(const Subject& subject, const model::SearchResult& result, const Findings& findings) {
  Json json = scenario_json("check", verdict_of(result), subject, findings, result.warnings,
                            result.findings.outcomes);
  json["states"] = result.covered.states;
  json["steps"] = result.covered.steps;
  json["exhaustive"] = result.exhaustive;
  json["collision_chance"] = result.collision_chance;
  if (verdict_of(result) == Verdict::pass) json["not_modelled"] = result.not_modelled;
  if (result.covered.random_runs > 0) json["random_runs"] = result.covered.random_runs;
  if (result.cut_off) json["cut_off"] = *result.cut_off;
  return json;
}

Json run_json(const Subject& subject, const RunResult& result, const RunFacts& facts, Findings findings,
              const UndeterminedFigures& undetermined) {
  if (findings.empty() && result.violation) findings.push_back({*result.violation});
  std::vector<Outcome> outcomes;
  for (const auto& counted : result.outcome_counts) outcomes.push_back(counted.first);
  Json measures = Json::object();
  for (const Measure& measure : result.measures) measures[measure.name] = measure_json(measure, undetermined);

  Json json = scenario_json("run", verdict_of(result), subject, findings, result.warnings, outcomes);
  json["backend"] = facts.backend;
  json["seed"] = facts.seed;
  json["runs"] = result.runs;
  json["time_ns"] = result.time.count();
  json["requests"] = result.requests;
  json["measures"] = measures;
  if (undetermined.run_time) json["undetermined"] = Json::array({"time_ns"});
  if (facts.repeated) json["outcome_counts"] = outcome_counts_json(subject, result);
  if (result.cut_off) json["cut_off"] = *result.cut_off;
  if (!result.waiting.empty()) json["waiting"] = remarks_json(subject, result.waiting);
  return json;
}

Json replay_json(const Subject& subject, const model::Story& story, const Findings& findings) {
  const std::vector<Outcome> outcomes{story.outcome.value_or(Outcome{})};
  return scenario_json("replay", verdict_of(story), subject, findings, story.warnings, outcomes);
}

Json portability_json(const Subject& subject, const Portability& portability) {
  const Json profiles = files::list_of(portability.profiles, [&](const ProfileVerdict& profile) {
    const Json kinds = files::list_of(profile.violations,
                                      [](const Violation& violation) { return name_of(violation.kind); });
    return Json::object({{"profile", profile.profile},
                         {"verdict", profile.verdict()},
                         {"kinds", kinds},
                         {"refusals", remarks_json(subject, profile.refusals)}});
  });
  const Json needs = files::list_of(portability.smallest_sets, [](Guarantees set) { return names_in(set); });
  return Json::object(
      {{"profiles", profiles}, {"needs", needs}, {"needs_complete", portability.sets_complete}});
}

}  // namespace verbcheck::report
