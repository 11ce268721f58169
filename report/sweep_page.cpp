#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "files/html.hpp"
#include "files/quantity.hpp"
#include "report/graph.hpp"
#include "report/run_page.hpp"

namespace verbcheck::report {
namespace {

using files::element;
using files::Json;

// The values that one parameter takes, each with its spelling.
using SweptValues = std::map<double, std::string>;

double value_in(const SweepRun& run, std::size_t parameter) {
  return run.result.at("params").at(run.point[parameter].name).get<double>();
}

SweptValues values_of(const std::vector<SweepRun>& runs, std::size_t parameter) {
  SweptValues values;
  for (const SweepRun& run : runs) {
    const harness::Setting& setting = run.point[parameter];
    const double value = value_in(run, parameter);
    const bool is_size =
        setting.name.ends_with("size") && value >= 0 && setting.value == fmt::format("{:.0f}", value);
    values.emplace(value, is_size ? files::format_size(static_cast<ByteCount>(value)) : setting.value);
  }
  return values;
}

class SweepGraphs {
 public:
  explicit SweepGraphs(const std::vector<SweepRun>& runs) {
    for (std::size_t parameter = 0; parameter < runs.front().point.size(); ++parameter) {
      SweptValues values = values_of(runs, parameter);
      if (values.size() <= values_.size()) continue;
      values_ = std::move(values);
      along_ = parameter;
    }
    name_ = runs.front().point[along_].name;
    for (const SweepRun& run : runs) {
      if (run.result.at("verdict").get<std::string>() != "pass") continue;
      add(whole_runs_, run, run.result);
      for (const auto& [name, figures] : run.result.at("measures").items()) {
        if (figures.at("passes").get<double>() > 0) add(measures_[name], run, figures);
      }
    }
  }

  std::string html() const {
    const GraphAxis rates{"", [](double rate) { return rate == 0 ? "0" : files::format_frequency(rate); }};
    std::string text;
    for (const auto& [name, series] : measures_) {
      text += element("h2", "Measure " + name) + "<div class=\"graphs\">\n" +
              graph(series, "Mean latency", "latency_ns", time_axis("", true)) +
              graph(series, "Latency, 99th percentile", "latency_p99_ns", time_axis("", true)) +
              graph(series, "Bandwidth", "bandwidth_gbps", bandwidth_axis()) +
              graph(series, "Message rate", "messages_per_second", rates) + "</div>\n";
    }
    if (measures_.empty()) text += graph(whole_runs_, "Time of the run", "time_ns", time_axis("", true));
    if (whole_runs_.size() <= most_curves) return text;
    return text + element("p", fmt::format("Only the first {} of {} curves are drawn.", most_curves,
                                           whole_runs_.size()));
  }

 private:
  // The runs that agree in all other parameters.
  struct Series {
    std::string name;
    std::map<double, Json> figures;
  };
  using SeriesByValues = std::map<std::vector<double>, Series>;

  void add(SeriesByValues& all, const SweepRun& run, const Json& figures) const {
    std::vector<double> others;
    std::string name;
    for (std::size_t parameter = 0; parameter < run.point.size(); ++parameter) {
      if (parameter == along_) continue;
      others.push_back(value_in(run, parameter));
      name += (name.empty() ? "" : ", ") + run.point[parameter].name + "=" + run.point[parameter].value;
    }
    Json kept = Json::object();
    for (const char* key : {"time_ns", "latency_ns", "latency_p99_ns", "bandwidth_gbps",
                            "messages_per_second", "undetermined"}) {
      if (figures.contains(key)) kept[key] = figures.at(key);
    }
    all.try_emplace(others, Series{name})
        .first->second.figures.emplace(value_in(run, along_), std::move(kept));
  }

  std::string graph(const SeriesByValues& all, const std::string& title, const std::string& key,
                    const GraphAxis& y) const {
    std::vector<Curve> curves;
    bool has_assumed = false;
    for (const auto& [others, series] : all) {
      if (curves.size() == most_curves) break;
      Curve& curve = curves.emplace_back(Curve{series.name});
      for (const auto& [x, figures] : series.figures) {
        const double value = figures.at(key).get<double>();
        const bool is_assumed =
            std::ranges::count(figures.value("undetermined", std::vector<std::string>{}), key) != 0;
        has_assumed |= is_assumed;
        curve.points.push_back(
            {x, value,
             fmt::format("{}={}: {}{}", name_, values_.at(x), y.label(value), is_assumed ? "*" : ""),
             is_assumed});
      }
    }
    GraphAxis x{name_, [&](double value) { return values_.at(value); }, {}, true};
    for (const auto& value : values_) x.ticks.push_back(value.first);
    return graph_element(has_assumed ? title + " (* where hollow)" : title, x, y, curves);
  }

  std::size_t along_ = 0;
  std::string name_;
  SweptValues values_;
  SeriesByValues whole_runs_;
  std::map<std::string, SeriesByValues> measures_;
};

}  // namespace

std::string sweep_page(const std::string& title, const std::vector<SweepRun>& runs,
                       const std::vector<files::Row>& table, const std::string& notes) {
  return files::html_page(title, graph_style(),
                          (notes.empty() ? "" : element("pre", notes)) +
                              (runs.empty() ? "" : SweepGraphs(runs).html()) + element("h2", "All runs") +
                              files::table_element(table));
}

}  // namespace verbcheck::report
