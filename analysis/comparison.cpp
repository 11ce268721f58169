#include "analysis/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/device_limits.hpp"
#include "analysis/undetermined.hpp"
#include "files/quantity.hpp"
#include "model/profiles/settings.hpp"

namespace verbcheck::analysis {
namespace {

// An older profile has only the residual, which stays the same as long as the simulated value does.
bool has_same_value(const model::FittedRow& fitted, const ComparedRow& row) {
  constexpr double printed_precision = 2e-5;
  return std::abs(fitted.measured ? *fitted.measured / row.measured - 1 : fitted.residual - row.error()) <
         printed_precision;
}

// A file that was cut or extended has another digest, but a fitted row in it still has its value.
bool was_fitted(const model::CalibrationInput& input, const std::string& digest, const Sweep& sweep,
                const ComparedRow& row) {
  const bool is_same_benchmark =
      sweep.job ? input.benchmark.starts_with(*sweep.job) : input.benchmark == sweep.title;
  return std::ranges::any_of(input.rows, [&](const model::FittedRow& fitted) {
    return fitted.size == row.size && fitted.metric == name_of(sweep.metric) &&
           (input.digest == digest || (is_same_benchmark && has_same_value(fitted, row)));
  });
}

Standing standing_of(const model::Profile& profile, const std::string& digest, const Sweep& sweep,
                     const ComparedRow& row) {
  const bool fitted = std::ranges::any_of(profile.calibration, [&](const model::CalibrationInput& input) {
    return was_fitted(input, digest, sweep, row);
  });
  return fitted ? Standing::fitted : Standing::predicted;
}

void note_profile_values(const Sweep& sweep, const model::Profile& profile, ComparedSweep& compared) {
  if (!sweep.settings.contains(Setting::mtu)) {
    compared.assumptions.push_back(
        {std::string(name_of(Setting::mtu)), fmt::format("{}", profile.costs.mtu), Reason::profile});
  }
  const Parameters& asked = sweep.rows.front().parameters;
  for (const auto& [name, value] : within_limits(sweep, asked, profile.device)) {
    if (value == asked.at(name)) continue;
    compared.caveats.push_back(
        fmt::format("{} is {} in the simulation, not {}: no more is allowed", name, value, asked.at(name)));
  }
}

// Predicts each distinct row of a sweep once.
class Predictions {
 public:
  Predictions(const Sweep& sweep, const DeviceTraits& device, const model::Costs& costs,
              const Simulate& simulate)
      : sweep_(sweep), device_(device), costs_(costs), simulate_(simulate) {}

  const Prediction& of(const Row& row) {
    const auto found = known_.find(row.parameters);
    if (found != known_.end()) return found->second;
    return known_[row.parameters] = predict(sweep_, row, device_, costs_, simulate_);
  }

 private:
  const Sweep& sweep_;
  const DeviceTraits& device_;
  model::Costs costs_;
  const Simulate& simulate_;
  std::map<Parameters, Prediction> known_;
};

void compare_sweep(const Sweep& sweep, const model::Profile& profile, const Simulate& simulate,
                   ComparedSweep& compared) {
  note_profile_values(sweep, profile, compared);
  const std::string digest = digest_of(sweep);
  const std::optional<model::Costs> other_costs = other_fitting_costs(profile);
  Predictions own(sweep, profile.device, profile.costs, simulate);
  Predictions other(sweep, profile.device, other_costs.value_or(profile.costs), simulate);
  std::vector<ComparedRow> rows = measured_rows(sweep);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    ComparedRow& row = rows[i];
    const Prediction& prediction = own.of(sweep.rows[i]);
    row.simulated = prediction.value;
    row.bottleneck = has_undetermined_rate(profile, prediction.bottleneck) ? undetermined_bottleneck
                                                                           : prediction.bottleneck;
    row.standing = standing_of(profile, digest, sweep, row);
    row.is_undetermined = other_costs && row.standing == Standing::predicted &&
                          is_in_doubt(row.simulated, other.of(sweep.rows[i]).value);
    compared.rows.push_back(std::move(row));
  }
}

void compare_limits(const DeviceInfo& device, const model::Profile& profile, Comparison& comparison) {
  model::Profile reported;
  adopt(device, reported);
  const std::size_t before = comparison.limits.size();
  for (const model::Section& section : model::profile_sections()) {
    for (const model::Setting& setting : section.settings) {
      if (!reported.origins.contains(section.path_of(setting))) continue;
      comparison.limits.push_back({device.source, device.name, std::string(setting.key),
                                   setting.text(reported), setting.text(profile)});
    }
  }
  if (comparison.limits.size() == before) {
    comparison.notes.push_back({{device.source}, device.name + " shows no limits; run ibv_devinfo with -v"});
  }
}

}  // namespace

Spellings spellings(Standing) {
  static constexpr std::string_view names[] = {"compared", "predicted", "fitted"};
  return names;
}

Spellings spellings(Finding) {
  static constexpr std::string_view names[] = {"both", "simulated-only", "measured-only", "undecided",
                                               "forbidden"};
  return names;
}

std::vector<ComparedRow> Comparison::rows() const {
  std::vector<ComparedRow> all;
  for (const ComparedSweep& sweep : sweeps) all.insert(all.end(), sweep.rows.begin(), sweep.rows.end());
  return all;
}

ComparedSweep start_comparing(const Sweep& sweep) {
  return {sweep.source, sweep.title, sweep.metric, sweep.assumptions, sweep.caveats};
}

std::vector<ComparedRow> measured_rows(const Sweep& sweep) {
  // Only our own results have parameters that the sweep's title does not tell.
  std::map<std::pair<ByteCount, std::string_view>, std::set<std::int64_t>> values;
  for (const Row& row : sweep.rows) {
    if (sweep.measure.empty()) break;
    for (const auto& [name, value] : row.parameters) values[{row.size, name}].insert(value);
  }
  std::vector<ComparedRow> rows;
  for (const Row& row : sweep.rows) {
    ComparedRow& compared =
        rows.emplace_back(ComparedRow{.line = row.line, .size = row.size, .measured = row.value});
    for (const auto& [name, value] : row.parameters) {
      const auto seen = values.find({row.size, name});
      if (seen == values.end() || seen->second.size() == 1) continue;
      compared.variant += fmt::format("{}{}={}", compared.variant.empty() ? "" : " ", name, value);
    }
  }
  return rows;
}

Comparison compare_with_profile(const Measurements& measured, const model::Profile& profile,
                                const Simulate& simulate) {
  Comparison comparison{.simulated_name = "profile " + profile.device.name,
                        .measured_name = "measurements",
                        .unread = measured.unread,
                        .notes = measured.notes};
  try {
    for (const Sweep& sweep : measured.sweeps)
      compare_sweep(sweep, profile, simulate, comparison.sweeps.emplace_back(start_comparing(sweep)));
  } catch (const Stopped& reason) {
    if (comparison.sweeps.back().rows.empty()) comparison.sweeps.pop_back();
    comparison.doubts.push_back(
        fmt::format("{}, after {}", reason.what(), files::counted(comparison.rows().size(), "row")));
  }
  for (const DeviceInfo& device : measured.devices) compare_limits(device, profile, comparison);
  return comparison;
}

}  // namespace verbcheck::analysis
