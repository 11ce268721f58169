#include "report/timing.hpp"

#include <fmt/core.h>

#include <span>

#include "files/quantity.hpp"
#include "files/table.hpp"

namespace verbcheck::report {
namespace {

using files::Json;

constexpr std::size_t most_resources = 8;
constexpr std::size_t most_queues = 4;
constexpr std::size_t most_faults = 8;

// The busiest of each kind come first, so that a thousand equal links do not hide the threads.
std::vector<const model::ResourceUse*> selection(const std::vector<model::ResourceUse>& resources, bool all) {
  std::vector<bool> chosen(resources.size(), all);
  EnumSet<model::Limiter> kinds;
  std::size_t count = 0;
  for (std::size_t i = 0; i < resources.size(); ++i) {
    if (kinds.has(resources[i].kind)) continue;
    kinds.add(resources[i].kind);
    chosen[i] = true;
    ++count;
  }
  std::vector<const model::ResourceUse*> shown;
  for (std::size_t i = 0; i < resources.size(); ++i) {
    if (chosen[i] || count++ < most_resources) shown.push_back(&resources[i]);
  }
  return shown;
}

std::string queue_title(const model::QueueMark& queue) {
  constexpr const char* kinds[] = {"send queue", "receive queue", "SRQ", "CQ"};
  return fmt::format("{} {}", kinds[index_of(queue.kind)], queue.name);
}

}  // namespace

Blame blame_of(const model::Bottleneck& bottleneck, const UndeterminedFigures& undetermined) {
  if (!undetermined.bottleneck) return {name_of(bottleneck.kind), bottleneck.name, bottleneck.reason};
  return {"undetermined", "undetermined", "the profile's measurements do not tell which part sets this pace"};
}

std::string recovery_text(const model::Usage& usage, bool has_repeats) {
  if (!usage.recovery) return {};
  const model::Recovery& recovery = *usage.recovery;
  if (recovery.faults.empty()) {
    return "\n  No fault happened: nothing that the scenario's faults can touch was there at their time.\n";
  }
  std::string text = "\n";
  if (has_repeats && recovery.cost) text += fmt::format("  The costliest run had seed {}.\n", recovery.seed);
  for (const model::InjectedFault& fault :
       std::span(recovery.faults).first(std::min(recovery.faults.size(), most_faults)))
    text += fmt::format("  Fault at {}: {}\n", files::format_time(fault.time), fault.message);
  if (recovery.faults.size() > most_faults)
    text += fmt::format("  And {} more.\n", files::format_count(recovery.faults.size() - most_faults));
  if (!recovery.cost || !recovery.time_without_faults) return text;
  return text + fmt::format("  {} {}: without faults the run takes {}.\n",
                            recovery.cost->count() < 0 ? "The run ended sooner by" : "Recovery cost",
                            files::format_time(std::chrono::abs(*recovery.cost)),
                            files::format_time(*recovery.time_without_faults));
}

Json recovery_json(const model::Usage& usage) {
  Json json = Json::object();
  if (!usage.recovery) return json;
  const model::Recovery& recovery = *usage.recovery;
  Json faults = Json::array();
  for (const model::InjectedFault& fault : recovery.faults)
    faults.push_back(
        Json::object({{"kind", fault.kind}, {"time_ns", fault.time.count()}, {"message", fault.message}}));
  json["faults"] = std::move(faults);
  json["faults_seed"] = recovery.seed;
  if (recovery.cost && recovery.time_without_faults) {
    json["recovery_ns"] = recovery.cost->count();
    json["time_without_faults_ns"] = recovery.time_without_faults->count();
  }
  return json;
}

std::string usage_text(const model::Usage& usage, bool all, const UndeterminedFigures& undetermined) {
  const Blame bottleneck = blame_of(usage.bottleneck, undetermined);
  std::string text = fmt::format("\n  Bottleneck: {} ({})\n", bottleneck.name, bottleneck.reason);
  std::vector<const model::ResourceUse*> resources = selection(usage.resources, all);
  const auto blamed = std::ranges::find(resources, bottleneck.name, &model::ResourceUse::name);
  const model::ResourceUse* first = blamed != resources.end() ? *blamed : nullptr;
  if (first != nullptr) std::rotate(resources.begin(), blamed, blamed + 1);
  const auto is_tied_pcie = [&](const model::ResourceUse* resource) {
    return first != nullptr && first->kind != model::Limiter::pcie &&
           resource->kind == model::Limiter::pcie && resource->use > first->use;
  };
  std::vector<files::Row> rows{
      {"over " + files::format_time(usage.span) + (undetermined.run_time ? "*" : ""), "use", "busy"}};
  for (const model::ResourceUse* resource : resources) {
    rows.push_back({resource->name + (is_tied_pcie(resource) ? " (tied)" : ""),
                    fmt::format("{:.1f}%", 100 * resource->use), files::format_time(resource->busy)});
    if (resource->queue_delay.count() == 0) continue;
    rows.back().push_back(files::format_time(resource->queue_delay));
    rows.front().resize(rows.back().size(), "longest queue");
  }
  if (!resources.empty()) text += "\n" + files::format_table(rows, "  ");
  if (std::ranges::any_of(resources, is_tied_pcie))
    text +=
        "  Tied: this profile's PCIe is about as fast as the bottleneck, so a faster one would gain "
        "little.\n";

  const std::size_t queues = all ? usage.queues.size() : std::min(usage.queues.size(), most_queues);
  rows = {{"queue", "high water", "depth"}};
  for (std::size_t i = 0; i < queues; ++i) {
    const model::QueueMark& queue = usage.queues[i];
    rows.push_back(
        {queue_title(queue), files::format_count(queue.high_water), files::format_count(queue.depth)});
  }
  if (queues != 0) text += "\n" + files::format_table(rows, "  ");

  if (const std::size_t hidden = usage.resources.size() - resources.size() + usage.queues.size() - queues) {
    text += fmt::format("\n  --usage shows {} more.\n", files::format_count(hidden));
  }
  return text;
}

Json usage_json(const model::Usage& usage, const UndeterminedFigures& undetermined) {
  Json resources = Json::array();
  for (const model::ResourceUse& resource : usage.resources) {
    Json json = Json::object({{"kind", name_of(resource.kind)},
                              {"name", resource.name},
                              {"use", resource.use},
                              {"busy_ns", resource.busy.count()}});
    if (resource.queue_delay.count() > 0) json["queue_delay_ns"] = resource.queue_delay.count();
    resources.push_back(std::move(json));
  }
  Json queues = Json::array();
  for (const model::QueueMark& queue : usage.queues) {
    queues.push_back(Json::object({{"kind", name_of(queue.kind)},
                                   {"name", queue.name},
                                   {"high_water", queue.high_water},
                                   {"depth", queue.depth}}));
  }
  const Blame bottleneck = blame_of(usage.bottleneck, undetermined);
  Json json = Json::object(
      {{"bottleneck",
        Json::object({{"kind", bottleneck.kind}, {"name", bottleneck.name}, {"reason", bottleneck.reason}})},
       {"exact_sharing", true},
       {"usage_span_ns", usage.span.count()}});
  json["usage"] = std::move(resources);
  json["queues"] = std::move(queues);
  return json;
}

}  // namespace verbcheck::report
