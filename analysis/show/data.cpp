// JSON and CSV.
#include <fmt/core.h>

#include "analysis/show/show.hpp"
#include "files/escape.hpp"

namespace verbcheck::analysis {
namespace {

using files::csv_field;
using files::Json;

Json errors_json(const Errors& errors) {
  if (errors.rows == 0) return Json::object({{"rows", 0}});
  return Json::object(
      {{"rows", errors.rows}, {"median", errors.median}, {"p90", errors.p90}, {"max", errors.max}});
}

Json summary_json(std::span<const ComparedRow> rows) {
  return Json::object({{"all", errors_json(errors_of(rows))},
                       {"predicted", errors_json(errors_of(rows, Standing::predicted))},
                       {"fitted", errors_json(errors_of(rows, Standing::fitted))}});
}

Json row_json(const ComparedSweep& sweep, const ComparedRow& row) {
  Json json = Json::object({{"source", sweep.source},
                            {"line", row.line},
                            {"benchmark", sweep.title},
                            {"size", row.size},
                            {"metric", name_of(sweep.metric)},
                            {"unit", name_of(unit_of(sweep.metric))},
                            {"measured", row.measured},
                            {"simulated", row.simulated},
                            {"error", row.error()},
                            {"standing", name_of(row.standing)}});
  if (!row.bottleneck.empty()) json["bottleneck"] = row.bottleneck;
  if (row.is_undetermined) json["undetermined"] = true;
  if (!row.variant.empty()) json["with"] = row.variant;
  return json;
}

Json sweep_json(const ComparedSweep& sweep) {
  const auto assumption_json = [](const Assumption& assumption) {
    return Json::object(
        {{"name", assumption.name}, {"value", assumption.value}, {"from", name_of(assumption.reason)}});
  };
  return Json::object({{"source", sweep.source},
                       {"benchmark", sweep.title},
                       {"metric", name_of(sweep.metric)},
                       {"assumed", files::list_of(sweep.assumptions, assumption_json)},
                       {"caveats", sweep.caveats},
                       {"errors", summary_json(sweep.rows)}});
}

Json notice_json(const Notice& notice) {
  return Json::object({{"file", notice.place.file}, {"line", notice.place.line}, {"message", notice.text}});
}

Json outcome_json(const ComparedOutcome& outcome) {
  return Json::object(
      {{"outcome", outcome.outcome}, {"count", outcome.count}, {"finding", name_of(outcome.finding)}});
}

Json limit_json(const ComparedLimit& limit) {
  return Json::object({{"source", limit.source},
                       {"device", limit.device},
                       {"name", limit.name},
                       {"reported", limit.reported},
                       {"profile", limit.in_profile}});
}

Json estimate_json(const Estimate& estimate) {
  Json json = Json::object({{"name", estimate.name},
                            {"value", estimate.value},
                            {"unit", name_of(estimate.unit)},
                            {"determined", estimate.is_determined}});
  json.update(estimate.is_determined ? Json{{"uncertainty", estimate.uncertainty}}
                                     : Json{{"remark", estimate.remark}});
  return json;
}

Json rows_json(const Comparison& comparison) {
  Json rows = Json::array();
  for (const ComparedSweep& sweep : comparison.sweeps) {
    for (const ComparedRow& row : sweep.rows) rows.push_back(row_json(sweep, row));
  }
  return Json::object({{"errors", summary_json(comparison.rows())},
                       {"sweeps", files::list_of(comparison.sweeps, sweep_json)},
                       {"rows", std::move(rows)},
                       {"unread", files::list_of(comparison.unread, notice_json)},
                       {"notes", files::list_of(comparison.notes, notice_json)}});
}

}  // namespace

Json comparison_json(const Comparison& comparison, const Judgement& judgement) {
  Json json = Json::object({{"simulated", comparison.simulated_name},
                            {"measured", comparison.measured_name},
                            {"failures", judgement.failures},
                            {"doubts", judgement.doubts}});
  if (judgement.gate) {
    json["tolerance"] = judgement.gate->tolerance;
    json["gate"] = name_of(judgement.gate->statistic);
  }
  json.update(rows_json(comparison));
  json["outcomes"] = files::list_of(comparison.outcomes, outcome_json);
  json["limits"] = files::list_of(comparison.limits, limit_json);
  return json;
}

std::string comparison_csv(const Comparison& comparison) {
  std::string csv =
      "source,benchmark,size,metric,unit,measured,simulated,error,standing,bottleneck,with,undetermined\n";
  for (const ComparedSweep& sweep : comparison.sweeps) {
    for (const ComparedRow& row : sweep.rows) {
      csv += fmt::format("{},{},{},{},{},{:.7g},{:.7g},{:.6f},{},{},{},{}\n", csv_field(sweep.source),
                         csv_field(sweep.title), row.size, name_of(sweep.metric),
                         name_of(unit_of(sweep.metric)), row.measured, row.simulated, row.error(),
                         name_of(row.standing), csv_field(row.bottleneck), csv_field(row.variant),
                         row.is_undetermined ? "simulated" : "");
    }
  }
  return csv;
}

Json calibration_json(const Calibration& calibration) {
  Json json = Json::object({{"profile", calibration.profile.device.name},
                            {"figures", files::list_of(calibration.figures, estimate_json)},
                            {"costs", files::list_of(calibration.costs, estimate_json)}});
  if (const auto sizes = calibration.eager_limit) {
    json["eager_limit"] = Json::object({{"at_least", sizes->first}, {"below", sizes->second}});
  }
  json.update(rows_json(calibration.comparison));
  return json;
}

}  // namespace verbcheck::analysis
