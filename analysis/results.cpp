#include "analysis/results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/read/words.hpp"
#include "files/json.hpp"
#include "files/paths.hpp"

namespace verbcheck::analysis {
namespace {

using files::Json;

constexpr std::int64_t newest_format = 1;

Json::array_t items_at(const Json& json, const std::string& key) {
  return json.contains(key) ? files::list_at(json, key) : Json::array_t{};
}

Json members_at(const Json& json, const std::string& key) {
  return json.contains(key) ? files::object_at(json, key) : Json::object();
}

NamedOutcome integers_in(const Json& object) {
  if (!object.is_object())
    throw files::InputError(fmt::format("expected an object, but found {}", object.type_name()));
  NamedOutcome integers;
  for (const auto& member : object.items()) integers[member.key()] = files::integer_at(object, member.key());
  return integers;
}

std::uint64_t count_at(const Json& json, const std::string& key) { return files::integer_at(json, key, 0); }

Measure read_measure(const std::string& name, const Json& json) {
  return {.name = name,
          .passes = count_at(json, "passes"),
          .bytes = count_at(json, "bytes"),
          .messages = count_at(json, "messages"),
          .time = Nanoseconds(files::value_at<double>(json, "time_ns")),
          .latency_p50 = Nanoseconds(files::value_at<double>(json, "latency_p50_ns"))};
}

Settings read_link(const Json& json) {
  Settings link;
  const Json device = members_at(json, "device");
  if (device.contains("mtu"))
    link[Setting::mtu] = parse_setting(Setting::mtu, files::text_at(device, "mtu"), {});
  if (device.contains("link_layer")) {
    if (const auto layer = named<LinkLayer>(key_of(files::text_at(device, "link_layer")))) {
      link[Setting::link_layer] = static_cast<std::int64_t>(*layer);
    }
  }
  return link;
}

Result read_result(const std::string& source, const Json& json) {
  Result result{.source = source,
                .scenario = files::text_at(json, "scenario"),
                .parameters = integers_in(members_at(json, "params")),
                .verdict = files::text_at(json, "verdict")};
  if (json.contains("exhaustive")) {
    result.is_search = true;
    result.is_exhaustive = files::value_at<bool>(json, "exhaustive");
  }
  if (json.contains("backend")) result.on_hardware = files::text_at(json, "backend") == "verbs";
  if (result.on_hardware) result.link = read_link(json);
  for (const Json& violation : items_at(json, "violations")) {
    result.violation_kinds.push_back(files::text_at(violation, "kind"));
  }
  for (const Json& outcome : items_at(json, "outcomes")) result.outcomes[integers_in(outcome)] = 0;
  for (const Json& entry : items_at(json, "outcome_counts")) {
    result.outcomes[integers_in(files::object_at(entry, "outcome"))] = count_at(entry, "count");
  }
  const Json measures = members_at(json, "measures");
  for (const auto& [name, measure] : measures.items()) {
    result.measures.push_back(read_measure(name, measure));
    for (const Json& key : items_at(measure, "undetermined")) {
      if (key == "latency_p50_ns") result.undetermined.emplace(name, Metric::latency);
      if (key == "bandwidth_gbps") result.undetermined.emplace(name, Metric::bandwidth);
      if (key == "messages_per_second") result.undetermined.emplace(name, Metric::message_rate);
    }
  }
  return result;
}

std::vector<Result> read_all(const std::string& source, const Json& json) {
  if (const std::int64_t format = files::integer_at(json, "format"); format > newest_format) {
    throw files::InputError(files::too_new("format", format, newest_format));
  }
  if (json.contains("cut_off") && !json.contains("scenario") && items_at(json, "results").empty())
    throw files::InputError("this result holds nothing: " + files::text_at(json, "cut_off"));
  if (json.contains("command") && !json.contains("scenario") && !json.contains("sweep")) {
    throw files::InputError(fmt::format("this is what '{}' wrote; expected a result of run or check",
                                        files::text_at(json, "command")));
  }
  std::vector<Result> results;
  for (const Json& point : items_at(json, "results")) results.push_back(read_result(source, point));
  if (results.empty()) results.push_back(read_result(source, json));
  return results;
}

// More than a request and its reply in each pass.
bool is_stream(const Measure& measure) { return measure.bytes > 0 && measure.messages / 2 > measure.passes; }

std::vector<Metric> metrics_of(const Measure& measure, Metrics metrics) {
  if (metrics == Metrics::primary) return {is_stream(measure) ? Metric::bandwidth : Metric::latency};
  std::vector<Metric> all{Metric::latency};
  if (measure.bytes > 0) all.push_back(Metric::bandwidth);
  if (measure.messages > 0) all.push_back(Metric::message_rate);
  return all;
}

Sweep& sweep_for(const Result& result, const Measure& measure, Metric metric, std::vector<Sweep>& sweeps) {
  const auto found = std::ranges::find_if(sweeps, [&](const Sweep& sweep) {
    return sweep.scenario == result.scenario && sweep.measure == measure.name && sweep.metric == metric;
  });
  if (found != sweeps.end()) return *found;
  return sweeps.emplace_back(
      Sweep{.source = result.source,
            .title = fmt::format("{}: {}", files::stem_of(result.scenario), measure.name),
            .scenario = result.scenario,
            .measure = measure.name,
            .metric = metric,
            .is_median = true,
            .settings = result.link});
}

ByteCount size_of(const Result& result, const Measure& measure) {
  const auto size = result.parameters.find("size");
  if (size != result.parameters.end() && size->second >= 0) return size->second;
  return measure.messages == 0 ? 0 : measure.bytes / measure.messages;
}

}  // namespace

std::vector<Result> read_results(const files::TextFile& file) {
  if (!files::trimmed(file.text).starts_with('{') || !contains(file.text, "\"format\"")) return {};
  // A loop appends one result after another.
  std::vector<Result> results;
  for (std::size_t start = 0, end = 0; start < file.text.size(); start = end) {
    end = file.text.find("}\n{", start);
    end = end == file.text.npos ? file.text.size() : end + 2;
    try {
      const Json json = files::parse_json({file.name, file.text.substr(start, end - start)});
      std::ranges::move(read_all(file.name, json), std::back_inserter(results));
    } catch (const files::InputError& error) {
      const int line = files::place_in(file, start).line + std::max(error.place.line - 1, 0);
      throw files::InputError({file.name, line, error.place.column}, error.cause);
    }
  }
  return results;
}

double value_of(const Measure& measure, Metric metric) {
  if (metric == Metric::latency) return in_common_unit(measure.latency_p50.count(), Unit::ns);
  if (metric == Metric::bandwidth) return measure.gigabits_per_second();
  return in_common_unit(measure.messages_per_second(), Unit::messages);
}

Measurements measurements_in(const std::vector<Result>& results, Metrics metrics) {
  Measurements found;
  for (const Result& result : results) {
    for (const Measure& measure : result.measures) {
      const ByteCount size = size_of(result, measure);
      const auto leave_out = [&](std::string_view cause) {
        found.unread.push_back(
            {{result.source}, fmt::format("'{}' at {} bytes was left out: {}", measure.name, size, cause)});
      };
      if (result.verdict != "pass") {
        leave_out("its run ended as " + result.verdict);
        continue;
      }
      for (const Metric metric : metrics_of(measure, metrics)) {
        if (const double value = value_of(measure, metric); is_plausible(value)) {
          sweep_for(result, measure, metric, found.sweeps)
              .rows.push_back(
                  {0, size, value, result.parameters, result.undetermined.contains({measure.name, metric})});
        } else {
          leave_out(fmt::format("it has no {}", name_of(metric)));
        }
      }
    }
    if (result.measures.empty() && result.verdict != "pass" && !result.is_search) {
      found.unread.push_back({{result.source}, "a run was left out: it ended as " + result.verdict});
    }
  }
  return found;
}

}  // namespace verbcheck::analysis
