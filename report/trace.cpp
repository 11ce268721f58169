#include "report/trace.hpp"

#include <fmt/core.h>

#include <climits>

#include "files/members.hpp"
#include "files/quantity.hpp"
#include "model/profiles/reader.hpp"
#include "model/profiles/writer.hpp"
#include "report/results.hpp"
#include "report/version.hpp"

namespace verbcheck::report {
namespace {

using files::InputError;
using files::Json;

constexpr int trace_format = 1;

std::string_view ending_of(const std::optional<Violation>& violation) {
  return violation ? name_of(violation->kind) : name_of(Verdict::pass);
}

void require_trace(const Json& json, const std::string& name) {
  if (!json.contains("moves")) throw InputError({name}, "this is not a trace; --trace OUT saves one");
  const std::int64_t format = files::integer_at(json, "format");
  if (format < 1) throw InputError(fmt::format("there is no format {}", format));
  if (format > trace_format) throw InputError({name}, files::too_new("format", format, trace_format));
}

harness::Edition edition_of(const Json& json) {
  if (!json.contains("edition")) return harness::Edition::first;
  const std::int64_t edition = files::integer_at(json, "edition");
  if (edition != static_cast<int>(harness::Edition::current))
    throw InputError(fmt::format("there is no edition {}", edition));
  return harness::Edition::current;
}

Subject subject_of(const Json& json) {
  std::vector<files::TextFile> sources;
  for (const Json& source : files::list_at(json, "sources")) {
    std::string name = files::text_at(source, "name");
    if (name.empty() || name.size() > PATH_MAX)
      throw InputError(files::in_quotes(name) + " is not the name of a file");
    sources.push_back(files::decode_text(std::move(name), files::text_at(source, "text")));
  }
  if (sources.empty()) throw InputError("it holds no scenario");
  Subject subject;
  const Json& params = files::object_at(json, "params");
  for (const auto& param : params.items()) {
    subject.settings.push_back({param.key(), files::text_at(params, param.key()), {"params"}});
  }
  subject.scenario =
      harness::load_scenario(sources, subject.settings, harness::Threads::required, edition_of(json));
  subject.profile =
      model::parse_standalone_profile(files::decode_text("profile", files::text_at(json, "profile")));
  subject.declared = subject.profile.device.guarantees;
  subject.profile.device.guarantees =
      files::members_named<Guarantee>(files::texts_at(json, "guarantees"), "guarantee");
  return subject;
}

model::Story story_of(const Replay& saved, const std::string& promised, model::ModelRules rules) {
  model::Story story =
      model::replay(saved.subject.program(), saved.subject.profile.device, saved.schedule, rules);
  if (promised != ending_of(story.violation))
    throw model::ScheduleMismatch("its moves do not end in " + files::in_quotes(promised) + ", as it says");
  return story;
}

Replay replay(const Json& json) {
  Replay result{subject_of(json), schedule_from(json)};
  if (result.schedule.size() > trace_move_limit)
    throw InputError("it has more than " + files::counted(trace_move_limit, "move"));
  const std::string promised = files::text_at(json, "ends_in");
  try {
    result.story = story_of(result, promised, model::ModelRules::current);
  } catch (const model::ScheduleMismatch&) {
    if (edition_of(json) != harness::Edition::first) throw;
    result.story = story_of(result, promised, model::ModelRules::first_release);
    result.story.details.emplace_back(
        "version 0.1.0 saved this execution, and the corrected rules do not allow it; check the scenario "
        "again");
  }
  return result;
}

}  // namespace

Json schedule_json(const model::Schedule& schedule) {
  return files::list_of(schedule, [](const model::Move& move) { return model::to_text(move); });
}

model::Schedule schedule_from(const Json& json) {
  const std::vector<std::string> moves = files::texts_at(json, "moves");

  model::Schedule schedule;
  schedule.reserve(moves.size());
  for (const std::string& text : moves) {
    const std::optional<model::Move> move = model::move_from_text(text);
    if (!move) throw InputError(fmt::format("move {} is {}", schedule.size() + 1, files::in_quotes(text)));
    schedule.push_back(*move);
  }
  return schedule;
}

std::string trace_text(const Subject& subject, const model::Schedule& schedule,
                       const std::optional<Violation>& violation) {
  Json sources = Json::array();
  for (const files::TextFile& source : subject.scenario.sources) {
    sources.push_back(Json::object({{"name", source.name}, {"text", source.text}}));
  }
  Json params = Json::object();
  for (const harness::Setting& setting : subject.settings) params[setting.name] = setting.value;

  model::Profile declared = subject.profile;
  declared.device.guarantees = subject.declared;

  Json json =
      Json::object({{"format", trace_format}, {"version", version()}, {"ends_in", ending_of(violation)}});
  json["edition"] = static_cast<int>(harness::Edition::current);
  json["sources"] = std::move(sources);
  json["params"] = params;
  json["profile"] = model::to_yaml(declared);
  json["guarantees"] = names_in(subject.profile.device.guarantees);
  json["moves"] = schedule_json(schedule);
  return files::json_text(json);
}

Replay replay_trace(const files::TextFile& trace) {
  if (!trace.text.empty() && !files::trimmed(trace.text).starts_with('{')) {
    throw InputError({trace.name, 1, 1},
                     "this is not a trace, which is a JSON object; --trace OUT saves one");
  }
  const Json json = files::parse_json(trace);
  const auto damaged = [&](const char* cause) {
    return InputError({trace.name}, fmt::format("the trace is damaged: {}", cause));
  };
  try {
    require_trace(json, trace.name);
    return replay(json);
  } catch (const InputError& error) {
    if (error.place.file == trace.name) throw;
    throw damaged(error.what());
  } catch (const model::ScheduleMismatch& error) {
    throw damaged(error.what());
  }
}

}  // namespace verbcheck::report
