#include "report/run_page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/html.hpp"
#include "files/quantity.hpp"
#include "report/graph.hpp"
#include "report/results.hpp"
#include "report/timing.hpp"

namespace verbcheck::report {
namespace {

using files::element;

constexpr std::size_t most_measures_drawn = 16;
constexpr std::size_t most_members_drawn = 256;
constexpr std::size_t most_bars = 6;  // Of each kind of link.
constexpr std::size_t most_bars_of_a_part = 2;

constexpr std::string_view run_style = R"(
.bottleneck { background: var(--wash); border-left: 4px solid var(--note); padding: .6rem 1rem; max-width: 66rem; }
.bar { width: 12rem; height: .8rem; background: var(--wash); }
.bar div { height: 100%; background: var(--thread); }
)";

std::string percentiles_graph(const Measure& measure, bool is_assumed) {
  Curve curve;
  for (std::size_t percent = 0; percent < measure.percentiles.size(); ++percent) {
    const Nanoseconds latency = measure.percentiles[percent];
    const bool has_dot = percent == 0 || percent == 50 || percent == 90 || percent >= 99;
    curve.points.push_back({static_cast<double>(percent), latency.count(),
                            has_dot ? fmt::format("p{}: {}", percent, files::format_time(latency)) : "",
                            is_assumed});
  }
  const GraphAxis percents{"percentile of the passes",
                           [](double percent) { return fmt::format("{}", percent); }};
  return graph_element(is_assumed ? "Latency*" : "Latency", percents, time_axis("", true), {curve});
}

// With many threads, each dot shows the slowest of a few neighbours, so that no straggler is lost.
std::string members_graph(const Measure& measure, bool is_assumed) {
  const std::vector<Measure>& members = measure.members;
  if (members.empty()) return "";
  const std::size_t together = (members.size() + most_members_drawn - 1) / most_members_drawn;
  Curve curve{.is_joined = false};
  for (std::size_t first = 0; first < members.size(); first += together) {
    const auto few = std::span(members).subspan(first, std::min(together, members.size() - first));
    const Measure& slowest = *std::ranges::max_element(few, {}, &Measure::latency_mean);
    curve.points.push_back({static_cast<double>(&slowest - members.data()), slowest.latency_mean.count(),
                            slowest.name + ": " + files::format_time(slowest.latency_mean), is_assumed});
  }
  constexpr std::size_t longest_label = 14;
  GraphAxis threads{together == 1 ? "thread" : fmt::format("the slowest of each {} threads", together),
                    [&](double place) {
                      const std::string& name = members[static_cast<std::size_t>(place)].name;
                      return name.size() <= longest_label ? name : "#" + fmt::format("{}", place);
                    }};
  for (std::size_t quarter = 0; quarter <= 4; ++quarter) {
    const std::size_t place = (members.size() - 1) * quarter / 4;
    threads.ticks.push_back(static_cast<double>(place));
  }
  return graph_element(is_assumed ? "Mean latency by thread*" : "Mean latency by thread", threads,
                       time_axis("", true), {curve});
}

std::string measures_section(const std::vector<Measure>& measures, const UndeterminedFigures& undetermined) {
  if (measures.empty()) return element("p", "The scenario has no measure, and so no latencies.");
  std::string html = files::table_element(measure_rows(measures, undetermined));
  if (const auto rows = member_rows(measures, undetermined); !rows.empty())
    html += files::table_element(rows);
  for (const Measure& measure : std::span(measures).first(std::min(measures.size(), most_measures_drawn))) {
    if (measure.passes == 0) continue;
    const bool is_assumed = std::ranges::any_of(timed_figures(), [&](const Figure& figure) {
      return figure.key.starts_with("latency") && undetermined.has(measure.name, figure.key);
    });
    html += element("h2", "Measure " + measure.name) + "<div class=\"graphs\">\n" +
            percentiles_graph(measure, is_assumed) + members_graph(measure, is_assumed) + "</div>\n";
  }
  if (measures.size() <= most_measures_drawn) return html;
  return html + element("p", fmt::format("Only the first {} measures are drawn.", most_measures_drawn));
}

std::string throughput_section(const model::Throughput& throughput, bool is_assumed) {
  Curve curve;
  double start = 0;
  for (const double rate : throughput.gigabits_per_second) {
    curve.points.push_back({start, rate});
    start += throughput.interval.count();
    curve.points.push_back({start, rate});
  }
  if (std::ranges::none_of(curve.points, &GraphPoint::y)) return "";
  return element("h2", is_assumed ? "Throughput over time*" : "Throughput over time") +
         graph_element("All requests together, with their headers", time_axis("simulated time", false),
                       bandwidth_axis(), {curve});
}

std::string bars_section(const std::string& title, const model::Usage& usage, bool of_network) {
  std::string rows;
  std::size_t count = 0;
  std::size_t shown = 0;
  std::map<model::Limiter, std::size_t> of_kind;
  bool has_queues = false;
  for (const model::ResourceUse& resource : usage.resources) {
    const bool is_network =
        resource.kind >= model::Limiter::sender_link && resource.kind <= model::Limiter::network_link;
    if (is_network != of_network) continue;
    ++count;
    // A thousand equal threads must not hide the one PCIe link.
    if (++of_kind[resource.kind] > (of_network ? most_bars : most_bars_of_a_part)) continue;
    ++shown;
    const bool has_queue = resource.queue_delay.count() > 0;
    has_queues |= has_queue;
    rows +=
        fmt::format(R"(<tr><td>{0}</td><td><div class="bar"><div style="width: {1:.1f}%"></div></div></td>)"
                    R"(<td class="number">{1:.1f}%</td><td class="number">{2}</td></tr>)"
                    "\n",
                    files::escape_markup(resource.name), 100 * resource.use,
                    has_queue ? files::format_time(resource.queue_delay) : "");
  }
  if (count == 0) return "";
  return element("h2", title) +
         fmt::format(
             R"(<div class="table"><table><tr><th>{}</th><th colspan="2">use over {}</th><th>{}</th></tr>{}</table></div>)",
             count > shown
                 ? fmt::format("the busiest of each kind: {} of {}", shown, files::format_count(count))
                 : "",
             files::format_time(usage.span), has_queues ? "longest queue" : "", rows);
}

}  // namespace

std::string run_page(const Subject& subject, const RunResult& result,
                     const std::optional<model::Usage>& usage, const TextStyle& style,
                     const UndeterminedFigures& undetermined) {
  std::string html;
  std::string settings;
  for (const harness::Setting& setting : subject.settings)
    settings += (settings.empty() ? "With " : ", ") + setting.name + "=" + setting.value;
  if (!settings.empty()) html += element("p", settings + ".");
  if (usage) {
    const Blame bottleneck = blame_of(usage->bottleneck, undetermined);
    html += fmt::format("<p class=\"bottleneck\">Bottleneck: <b>{}</b> ({})</p>\n",
                        files::escape_markup(bottleneck.name), files::escape_markup(bottleneck.reason));
  }
  if (usage && usage->recovery) html += element("pre", recovery_text(*usage, result.runs > 1));
  for (const Remark& warning : result.warnings)
    html += element("p", "Warning: " + remark_text(subject, warning));
  if (undetermined.any()) html += element("p", undetermined_note(subject.profile.device.name));
  html += measures_section(result.measures, undetermined);
  if (usage) {
    if (result.runs > 1) html += element("p", "What follows is of the last run.");
    html += throughput_section(usage->throughput, undetermined.run_time) +
            bars_section("Links of the network", *usage, true) +
            bars_section("Inside the nodes", *usage, false);
  }
  const std::string title = fmt::format("{}: {} {}: {}", subject.file(), name_of(verdict_of(result)),
                                        venue(subject, style), run_summary(result, undetermined));
  return files::html_page(title, std::string(graph_style()).append(run_style), html);
}

}  // namespace verbcheck::report
