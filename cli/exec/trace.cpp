#include "cli/exec/trace.hpp"

#include <fmt/ranges.h>

#include <sstream>

#include "cli/exec/cluster.hpp"
#include "files/members.hpp"
#include "model/profiles/reader.hpp"
#include "model/profiles/writer.hpp"
#include "report/results.hpp"
#include "report/version.hpp"

namespace verbcheck::cli {
namespace {

using files::InputError;
using files::Json;
using files::members_named;

constexpr int exec_trace_format = 1;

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
  decision.key.kind = files::member_named<model::ChoiceKind>(kind, "kind of decision");
  return decision;
}

ExecTrace trace_from(const Json& json) {
  const Json& run = files::object_at(json, "exec");
  model::Profile profile =
      model::parse_standalone_profile(files::decode_text("profile", files::text_at(json, "profile")));
  profile.device.guarantees = members_named<Guarantee>(files::texts_at(json, "guarantees"), "guarantee");
  ExecTrace trace{{.device = profile.device,
                   .costs = profile.costs,
                   .cluster = cluster_from(files::object_at(run, "cluster")),
                   .allowed = members_named<ViolationKind>(files::texts_at(run, "allow"), "kind to allow"),
                   .faults = members_named<model::ChoiceKind>(files::texts_at(run, "faults"), "fault"),
                   .seed = static_cast<std::uint64_t>(files::integer_at(run, "seed", 0)),
                   .friendly = run.contains("friendly") && files::value_at<bool>(run, "friendly"),
                   .script = std::vector<model::Decision>(),
                   .stall_limit = Nanoseconds(files::value_at<double>(run, "stall_limit_ns")),
                   .real_time = files::value_at<bool>(run, "real_time")}};
  trace.trial.command = files::texts_at(run, "words");
  if (trace.trial.command.empty()) throw InputError("it has no command");
  if (!(trace.trial.stall_limit.count() > 0)) throw InputError("its stall limit is no time");
  for (const std::string& decision : files::texts_at(json, "decisions"))
    trace.trial.script->push_back(decision_from(decision));
  std::istringstream checkpoints(files::text_at(json, "checkpoints"));
  for (std::uint32_t checkpoint = 0; checkpoints >> std::hex >> checkpoint;)
    trace.checkpoints.push_back(checkpoint);
  if (!checkpoints.eof() || trace.checkpoints.empty()) throw InputError("its checkpoints cannot be read");
  trace.blamed_status = static_cast<int>(files::integer_at(run, "blamed_status", 0, 255));
  trace.is_shrunk = files::value_at<bool>(run, "shrunk");
  trace.is_minimal = files::value_at<bool>(run, "minimal");
  trace.guarantees = members_named<Guarantee>(files::texts_at(run, "ruled_out_by"), "guarantee");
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
  return files::json_text({{"format", exec_trace_format},
                           {"version", report::version()},
                           {"ends_in", ending},
                           {"exec", Json::object({{"words", trial.command},
                                                  {"seed", trial.seed},
                                                  {"cluster", cluster_json(trial.cluster)},
                                                  {"allow", report::names_in(trial.allowed)},
                                                  {"faults", report::names_in(trial.faults)},
                                                  {"stall_limit_ns", trial.stall_limit.count()},
                                                  {"friendly", trial.friendly},
                                                  {"real_time", trial.real_time},
                                                  {"blamed_status", result.blamed_status},
                                                  {"shrunk", is_shrunk},
                                                  {"minimal", is_minimal},
                                                  {"ruled_out_by", report::names_in(guarantees)}})},
                           {"decisions", files::list_of(result.decisions, decision_text)},
                           {"profile", model::to_yaml({.device = trial.device, .costs = trial.costs})},
                           {"guarantees", report::names_in(trial.device.guarantees)},
                           {"digest", fmt::format("{:016x}", result.digest)},
                           {"checkpoints", fmt::format("{:x}", fmt::join(result.checkpoints, " "))}});
}

std::optional<ExecTrace> read_exec_trace(const files::TextFile& file) {
  if (!files::trimmed(file.text).starts_with('{')) return std::nullopt;
  const Json json = files::parse_json(file);
  if (!json.contains("exec")) return std::nullopt;
  try {
    const std::int64_t format = files::integer_at(json, "format", 1);
    if (format > exec_trace_format)
      throw InputError({file.name}, files::too_new("format", format, exec_trace_format));
    return trace_from(json);
  } catch (const InputError& error) {
    if (error.place.file == file.name) throw;
    throw InputError({file.name}, std::string("the trace is damaged: ") + error.what());
  }
}

}  // namespace verbcheck::cli
