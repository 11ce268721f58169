#include "cli/exec/trace.hpp"

#include <fmt/core.h>

#include <sstream>

#include "cli/exec/cluster.hpp"
#include "model/profiles/reader.hpp"
#include "model/profiles/writer.hpp"
#include "report/results.hpp"
#include "report/version.hpp"

namespace verbcheck::cli {
namespace {

using files::InputError;
using files::Json;

constexpr int exec_trace_format = 1;

template <class Enum>
Enum member_named(const std::string& name, std::string_view what) {
  const std::optional<Enum> member = named<Enum>(name);
  if (!member) throw InputError(files::unknown_name(what, name, spellings(Enum{})));
  return *member;
}

template <class Enum>
EnumSet<Enum> members_named(const Json& list, std::string_view what) {
  EnumSet<Enum> set;
  for (const Json& item : list.items()) set.add(member_named<Enum>(item.text(), what));
  return set;
}

template <class Enum>
Json names_of(EnumSet<Enum> set) {
  return report::names_json(report::names_in(set));
}

std::uint64_t count_at(const Json& json, const std::string& key, std::int64_t least = 0,
                       std::int64_t most = std::numeric_limits<std::int64_t>::max()) {
  const std::int64_t count = json.at(key).integer();
  if (count < least || count > most) throw InputError(fmt::format("{} is {}", key, count));
  return count;
}

// As text, since many readers of JSON lose the low bits of a large number.
std::string decision_text(const model::Decision& decision) {
  const auto& [first, second, third] = decision.key.numbers;
  return fmt::format("{} {} {} {} {}", name_of(decision.key.kind), first, second, third, decision.answer);
}

model::Decision decision_from(const std::string& text) {
  std::istringstream words(text);
  std::string kind;
  model::Decision decision;
  auto& [first, second, third] = decision.key.numbers;
  if (!(words >> kind >> first >> second >> third >> decision.answer) || !words.eof() || decision.answer == 0)
    throw InputError(files::in_quotes(text) + " is no decision");
  decision.key.kind = member_named<model::ChoiceKind>(kind, "kind of decision");
  return decision;
}

ExecTrace trace_from(const Json& json) {
  const Json run = json.at("exec");
  model::Profile profile =
      model::parse_standalone_profile(files::decode_text("profile", json.at("profile").text()));
  profile.device.guarantees = members_named<Guarantee>(json.at("guarantees"), "guarantee");
  ExecTrace trace{{.device = profile.device,
                   .costs = profile.costs,
                   .cluster = cluster_from(run.at("cluster")),
                   .allowed = members_named<ViolationKind>(run.at("allow"), "kind to allow"),
                   .faults = members_named<model::ChoiceKind>(run.at("faults"), "fault"),
                   .seed = count_at(run, "seed"),
                   .script = std::vector<model::Decision>(),
                   .stall_limit = Nanoseconds(run.at("stall_limit_ns").number()),
                   .real_time = run.at("real_time").boolean()}};
  for (const Json& word : run.at("words").items()) trace.trial.command.push_back(word.text());
  if (trace.trial.command.empty()) throw InputError("it has no command");
  if (!(trace.trial.stall_limit.count() > 0)) throw InputError("its stall limit is no time");
  for (const Json& decision : json.at("decisions").items())
    trace.trial.script->push_back(decision_from(decision.text()));
  std::istringstream checkpoints(json.at("checkpoints").text());
  for (std::uint32_t checkpoint = 0; checkpoints >> std::hex >> checkpoint;)
    trace.checkpoints.push_back(checkpoint);
  if (!checkpoints.eof() || trace.checkpoints.empty()) throw InputError("its checkpoints cannot be read");
  trace.blamed_status = static_cast<int>(count_at(run, "blamed_status", 0, 255));
  trace.is_shrunk = run.at("shrunk").boolean();
  trace.is_minimal = run.at("minimal").boolean();
  trace.guarantees = members_named<Guarantee>(run.at("ruled_out_by"), "guarantee");
  return trace;
}

}  // namespace

std::string exec_trace_text(const exec::Investigation& run) {
  using End = exec::TrialResult::End;
  const auto& [trial, result, is_shrunk, is_minimal, guarantees] = run;
  const std::string_view ending = result.end == End::violation ? name_of(result.kind)
                                  : result.end != End::exited  ? name_of(report::Verdict::incomplete)
                                  : result.passed()            ? name_of(report::Verdict::pass)
                                                               : name_of(ViolationKind::assertion);
  std::string checkpoints;
  for (const std::uint32_t checkpoint : result.checkpoints)
    checkpoints += fmt::format("{}{:x}", checkpoints.empty() ? "" : " ", checkpoint);
  return Json::object({{"format", exec_trace_format},
                       {"version", report::version()},
                       {"ends_in", ending},
                       {"exec", Json::object({{"words", Json::list_of(trial.command)},
                                              {"seed", trial.seed},
                                              {"cluster", cluster_json(trial.cluster)},
                                              {"allow", names_of(trial.allowed)},
                                              {"faults", names_of(trial.faults)},
                                              {"stall_limit_ns", trial.stall_limit.count()},
                                              {"real_time", trial.real_time},
                                              {"blamed_status", result.blamed_status},
                                              {"shrunk", is_shrunk},
                                              {"minimal", is_minimal},
                                              {"ruled_out_by", names_of(guarantees)}})},
                       {"decisions", Json::list_of(result.decisions, decision_text)},
                       {"profile", model::to_yaml({.device = trial.device, .costs = trial.costs})},
                       {"guarantees", names_of(trial.device.guarantees)},
                       {"digest", fmt::format("{:016x}", result.digest)},
                       {"checkpoints", checkpoints}})
      .dump();
}

std::optional<ExecTrace> read_exec_trace(const files::TextFile& file) {
  if (!files::trimmed(file.text).starts_with('{')) return std::nullopt;
  const Json json = Json::parse(file);
  if (!json.find("exec")) return std::nullopt;
  try {
    const std::uint64_t format = count_at(json, "format", 1);
    if (format > exec_trace_format)
      throw InputError({file.name}, files::too_new("format", format, exec_trace_format));
    return trace_from(json);
  } catch (const InputError& error) {
    if (error.place.file == file.name) throw;
    throw InputError({file.name}, std::string("the trace is damaged: ") + error.what());
  }
}

}  // namespace verbcheck::cli
