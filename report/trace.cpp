#include "report/trace.hpp"

#include <fmt/core.h>

#include <climits>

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
  if (!json.find("moves")) throw InputError({name}, "this is not a trace; --trace OUT saves one");
  const std::int64_t format = json.at("format").integer();
  if (format < 1) throw InputError(fmt::format("there is no format {}", format));
  if (format > trace_format) throw InputError({name}, files::too_new("format", format, trace_format));
}

Guarantees guarantees_of(const Json& list) {
  Guarantees guarantees;
  for (const Json& item : list.items()) {
    const std::optional<Guarantee> guarantee = named<Guarantee>(item.text());
    if (!guarantee) throw InputError(files::unknown_name("guarantee", item.text(), spellings(Guarantee{})));
    guarantees.add(*guarantee);
  }
  return guarantees;
}

harness::Edition edition_of(const Json& json) {
  const std::optional<Json> edition = json.find("edition");
  if (!edition) return harness::Edition::first;
  if (edition->integer() != static_cast<int>(harness::Edition::current))
    throw InputError(fmt::format("there is no edition {}", edition->integer()));
  return harness::Edition::current;
}

Subject subject_of(const Json& json) {
  std::vector<files::TextFile> sources;
  for (const Json& source : json.at("sources").items()) {
    std::string name = source.at("name").text();
    if (name.empty() || name.size() > PATH_MAX)
      throw InputError(files::in_quotes(name) + " is not the name of a file");
    sources.push_back(files::decode_text(std::move(name), source.at("text").text()));
  }
  if (sources.empty()) throw InputError("it holds no scenario");
  Subject subject;
  for (const auto& [name, value] : json.at("params").members()) {
    subject.settings.push_back({name, value.text(), {"params"}});
  }
  subject.scenario =
      harness::load_scenario(sources, subject.settings, harness::Threads::required, edition_of(json));
  subject.profile = model::parse_standalone_profile(files::decode_text("profile", json.at("profile").text()));
  subject.declared = subject.profile.device.guarantees;
  subject.profile.device.guarantees = guarantees_of(json.at("guarantees"));
  return subject;
}

model::Schedule schedule_of(const Json& moves) {
  const std::vector<Json> items = moves.items();
  if (items.size() > trace_move_limit)
    throw InputError("it has more than " + files::counted(trace_move_limit, "move"));
  model::Schedule schedule;
  schedule.reserve(items.size());
  for (const Json& item : items) {
    const std::optional<model::Move> move = model::move_from_text(item.text());
    if (!move)
      throw InputError(fmt::format("move {} is {}", schedule.size() + 1, files::in_quotes(item.text())));
    schedule.push_back(*move);
  }
  return schedule;
}

Replay replay(const Json& json) {
  Replay result{subject_of(json), schedule_of(json.at("moves"))};
  result.story = model::replay(result.subject.program(), result.subject.profile.device, result.schedule);
  const std::string promised = json.at("ends_in").text();
  if (promised != ending_of(result.story.violation)) {
    throw InputError("its moves do not end in " + files::in_quotes(promised) + ", as it says");
  }
  return result;
}

}  // namespace

std::string trace_text(const Subject& subject, const model::Schedule& schedule,
                       const std::optional<Violation>& violation) {
  Json sources = Json::list();
  for (const files::TextFile& source : subject.scenario.sources) {
    sources.add(Json::object({{"name", source.name}, {"text", source.text}}));
  }
  Json params = Json::object();
  for (const harness::Setting& setting : subject.settings) params.set(setting.name, setting.value);
  Json moves = Json::list();
  for (const model::Move& move : schedule) moves.add(model::to_text(move));
  model::Profile declared = subject.profile;
  declared.device.guarantees = subject.declared;

  Json json =
      Json::object({{"format", trace_format}, {"version", version()}, {"ends_in", ending_of(violation)}});
  json.set("edition", static_cast<int>(harness::Edition::current));
  json.set("sources", std::move(sources)).set("params", params).set("profile", model::to_yaml(declared));
  json.set("guarantees", names_json(names_in(subject.profile.device.guarantees)))
      .set("moves", std::move(moves));
  return json.dump();
}

Replay replay_trace(const files::TextFile& trace) {
  if (!trace.text.empty() && !files::trimmed(trace.text).starts_with('{')) {
    throw InputError({trace.name, 1, 1},
                     "this is not a trace, which is a JSON object; --trace OUT saves one");
  }
  const Json json = Json::parse(trace);
  const auto damaged = [&](const char* cause) {
    const char* other_cause =
        json.find("edition")
            ? ""
            : "; or it needs a rule of 0.1.0 that has been corrected, as CHANGELOG.md lists them";
    return InputError({trace.name}, fmt::format("the trace is damaged: {}{}", cause, other_cause));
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
