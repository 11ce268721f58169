#include "verbcheck/analysis/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "verbcheck/analysis/device_limits.hpp"
#include "verbcheck/model/profiles/settings.hpp"

namespace verbcheck::analysis {
namespace {

bool is_same_row(const model::FittedRow& fitted, const ComparedRow& row, Metric metric) {
  return fitted.size == row.size && fitted.metric == name_of(metric);
}

// A file that was cut or extended has another digest, but a fitted row in it still has its residual.
bool was_fitted(const model::CalibrationInput& input, const std::string& digest, const ComparedSweep& sweep,
                const ComparedRow& row) {
  constexpr double printed_precision = 2e-5;
  return std::ranges::any_of(input.rows, [&](const model::FittedRow& fitted) {
    const bool same_residual = std::abs(fitted.residual - row.error()) < printed_precision;
    return is_same_row(fitted, row, sweep.metric) && (input.digest == digest || same_residual);
  });
}

void mark_fitted_rows(const model::Profile& profile, const std::string& digest, ComparedSweep& sweep) {
  for (ComparedRow& row : sweep.rows) {
    const bool fitted = std::ranges::any_of(profile.calibration, [&](const model::CalibrationInput& input) {
      return (input.digest == digest || input.benchmark == sweep.title) &&
             was_fitted(input, digest, sweep, row);
    });
    row.standing = fitted ? Standing::fitted : Standing::predicted;
  }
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

ComparedSweep compare_sweep(const Sweep& sweep, const model::Profile& profile, const Simulate& simulate) {
  ComparedSweep compared = start_comparing(sweep);
  std::map<Parameters, Prediction> known;
  for (const Row& row : sweep.rows) {
    const auto [entry, is_new] = known.try_emplace(row.parameters);
    if (is_new) entry->second = predict(sweep, row, profile.device, profile.costs, simulate);
    ComparedRow& added = compared.rows.emplace_back(start_comparing(sweep, row));
    added.simulated = entry->second.value;
    added.bottleneck = entry->second.bottleneck;
  }
  note_profile_values(sweep, profile, compared);
  mark_fitted_rows(profile, digest_of(sweep), compared);
  return compared;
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

ComparedRow start_comparing(const Sweep& sweep, const Row& row) {
  ComparedRow compared{.line = row.line, .size = row.size, .measured = row.value};
  if (sweep.measure.empty()) return compared;
  for (const auto& [name, value] : row.parameters) {
    const auto differs = [&, &name = name, &value = value](const Row& other) {
      return other.size == row.size && other.parameters.contains(name) && other.parameters.at(name) != value;
    };
    if (std::ranges::none_of(sweep.rows, differs)) continue;
    compared.variant += fmt::format("{}{}={}", compared.variant.empty() ? "" : " ", name, value);
  }
  return compared;
}

Comparison compare_with_profile(const Measurements& measured, const model::Profile& profile,
                                const Simulate& simulate) {
  Comparison comparison{.simulated_name = "profile " + profile.device.name,
                        .measured_name = "measurements",
                        .unread = measured.unread,
                        .notes = measured.notes};
  for (const Sweep& sweep : measured.sweeps)
    comparison.sweeps.push_back(compare_sweep(sweep, profile, simulate));
  for (const DeviceInfo& device : measured.devices) compare_limits(device, profile, comparison);
  return comparison;
}

}  // namespace verbcheck::analysis
