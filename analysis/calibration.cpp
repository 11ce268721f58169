#include "analysis/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/collective.hpp"
#include "analysis/device_limits.hpp"
#include "analysis/fit/certainty.hpp"
#include "analysis/fit/search.hpp"
#include "analysis/judgement.hpp"
#include "files/quantity.hpp"
#include "files/spelling.hpp"

namespace verbcheck::analysis {
namespace {

using model::Basis;

bool is_held_out(std::size_t index, HoldOut hold_out) {
  return hold_out == (index % 2 == 0 ? HoldOut::odd : HoldOut::even);
}

std::vector<Sample> samples_of(const Measurements& measured, HoldOut hold_out) {
  std::vector<Sample> samples;
  for (const Sweep& sweep : measured.sweeps) {
    for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
      if (!is_held_out(i, hold_out)) samples.push_back({&sweep, &sweep.rows[i]});
    }
  }
  if (samples.empty() && !measured.sweeps.empty()) {
    throw files::InputError({"--hold-out"}, "it leaves no row to fit");
  }
  return samples;
}

// ---- What is known before the fit

const DeviceInfo* chosen_device(const std::vector<DeviceInfo>& devices,
                                const std::optional<std::string>& name) {
  if (name) {
    const auto found = std::ranges::find(devices, *name, &DeviceInfo::name);
    if (found != devices.end()) return &*found;
    files::Names names;
    for (const DeviceInfo& device : devices) names.push_back(device.name);
    throw files::InputError({"--device"}, files::unknown_name("device", *name, names));
  }
  const auto active =
      std::ranges::find_if(devices, [](const DeviceInfo& device) { return device.port.active; });
  if (active != devices.end()) return &*active;
  return devices.empty() ? nullptr : &devices.front();
}

// A run may lower the MTU, so the largest is the port's.
void adopt_stated_link(const std::vector<Sweep>& sweeps, model::Profile& profile) {
  std::int64_t mtu = 0;
  const Sweep* layer_from = nullptr;
  for (const Sweep& sweep : sweeps) {
    const model::Origin origin{Basis::probed, sweep.source};
    if (sweep.settings.contains(Setting::mtu) && sweep.settings.at(Setting::mtu) > mtu) {
      mtu = sweep.settings.at(Setting::mtu);
      profile.costs.mtu = static_cast<double>(mtu);
      profile.origins["costs.mtu"] = origin;
    }
    if (!sweep.settings.contains(Setting::link_layer)) continue;
    const auto layer = static_cast<LinkLayer>(sweep.settings.at(Setting::link_layer));
    if (!layer_from) {
      adopt(layer, origin, profile);
      layer_from = &sweep;
    } else if (layer_from->settings.at(Setting::link_layer) != sweep.settings.at(Setting::link_layer)) {
      throw files::InputError({sweep.source},
                              fmt::format("it ran on {}, and {} did not; calibrate each network "
                                          "by itself",
                                          name_of(layer), layer_from->source));
    }
  }
}

// A bandwidth that is not fitted must not be below the measured one.
void make_room_for(double gigabits, model::Profile& profile) {
  constexpr double measuring_slack = 1.05;
  const bool link_is_known = is_known(profile, cost_named("link_bandwidth"));
  if (link_is_known && gigabits > profile.costs.link_bandwidth * measuring_slack) {
    throw files::InputError(fmt::format(
        "the rows reach {:.4g} Gb/s, but the link has {:.4g} Gb/s ({}); give its "
        "rate with --link",
        gigabits, profile.costs.link_bandwidth, profile.origin_of("costs.link_bandwidth").source));
  }
  for (const auto& [name, factor] : {std::pair("pcie_bandwidth", 1.125), std::pair("gpu_bandwidth", 1.125),
                                     std::pair("memory_bandwidth", 4.0)}) {
    const model::CostInfo& cost = cost_named(name);
    double& bandwidth = profile.costs.*cost.member;
    if (is_known(profile, cost) || bandwidth == 0 || bandwidth >= gigabits * factor) continue;
    bandwidth = std::ceil(gigabits * factor);
    profile.origins[origin_key(cost)] = {Basis::undetermined, "raised above what the rows reach"};
  }
}

model::Profile starting_profile(const Measurements& measured, std::span<const Sample> samples,
                                model::Profile profile, const CalibrationOptions& options,
                                std::vector<Notice>& notes) {
  profile.device.name = options.name;
  if (const DeviceInfo* device = chosen_device(measured.devices, options.device)) {
    adopt(*device, profile);
    if (measured.devices.size() > 1 && !options.device) {
      notes.push_back(
          {{device->source}, fmt::format("the limits are {}'s; --device picks another", device->name)});
    }
  }
  adopt_stated_link(measured.sweeps, profile);
  if (options.link_gigabits) {
    profile.costs.link_bandwidth = *options.link_gigabits;
    profile.origins["costs.link_bandwidth"] = {Basis::documented, "calibrate --link"};
  }
  make_room_for(highest_bandwidth(samples), profile);
  return profile;
}

// ---- What the fit found

double rounded(double value, int digits = 5) { return std::stod(fmt::format("{:.{}g}", value, digits)); }

// The search works on logarithms, so it cannot reach 0 exactly.
void tidy(std::span<const Variable> variables, model::Costs& costs) {
  constexpr double as_good_as_none = 5e-3;
  for (const Variable& variable : variables) {
    for (const model::CostInfo* cost : variable.costs) {
      const bool is_none = variable.usual == 0 && time_like(costs, *cost) < as_good_as_none * variable.scale;
      costs.*cost->member = is_none ? 0 : rounded(costs.*cost->member);
    }
  }
}

std::vector<Estimate> figures_of(const Certainty& certainty, const Limits& limits) {
  const auto large = static_cast<std::int64_t>(std::min<ByteCount>(8 << 20, limits.max_message));
  constexpr std::int64_t small = 8;
  const auto figure = [&](const char* name, std::string_view program, std::int64_t size) {
    const Benchmark& benchmark = benchmark_named(program, {});
    const Sweep sweep{.title = name, .scenario = std::string(benchmark.scenario), .metric = benchmark.metric};
    Row row{.size = static_cast<ByteCount>(size), .parameters = parameters_for(benchmark.defaults)};
    row.parameters["size"] = size;
    return certainty.of_figure(name, {&sweep, &row});
  };
  Estimate rate = figure("message_rate", "ib_write_bw", small);
  rate.value /= in_common_unit(small, Unit::megabytes);
  rate.unit = Unit::million_messages;
  return {figure("bandwidth", "ib_write_bw", large), rate, figure("base_latency", "ib_write_lat", small)};
}

std::vector<Estimate> estimates_of(std::span<const Variable> variables, std::span<const Sample> samples,
                                   const Certainty& certainty) {
  const bool has_only_collectives =
      std::ranges::all_of(samples, [](const Sample& sample) { return is_library_collective(*sample.sweep); });
  std::vector<Estimate> estimates;
  for (const Variable& variable : variables) {
    for (const model::CostInfo* cost : variable.costs) {
      Estimate& estimate = estimates.emplace_back(certainty.of_cost(*cost));
      if (cost->name == "link_bandwidth") {
        estimate.is_determined = false;
        estimate.remark = "only the slower of the link and PCIe shows; give --link to tell them apart";
      } else if (cost->name == "buffering_bandwidth" && has_only_collectives) {
        estimate.is_determined = false;
        estimate.remark = "in a collective it also stands for the library's work on small messages";
      }
    }
  }
  return estimates;
}

std::optional<std::pair<ByteCount, ByteCount>> sizes_around(double eager_limit,
                                                            std::span<const Sample> samples) {
  std::optional<ByteCount> below;
  std::optional<ByteCount> above;
  for (const auto& [sweep, row] : samples) {
    if (!uses_library(*sweep)) continue;
    if (static_cast<double>(row->size) <= eager_limit) {
      below = std::max(row->size, below.value_or(0));
    } else {
      above = std::min(row->size, above.value_or(row->size));
    }
  }
  if (!below || !above) return std::nullopt;
  return std::pair(*below, *above);
}

void record_estimates(Calibration& calibration) {
  model::Profile& profile = calibration.profile;
  for (const Estimate& cost : calibration.costs) {
    profile.origins[origin_key(cost_named(cost.name))] =
        cost.is_determined ? model::Origin{Basis::fitted, "to within " + percent(cost.uncertainty)}
                           : model::Origin{Basis::undetermined, cost.remark};
  }
  if (const auto sizes = calibration.eager_limit) {
    profile.origins["costs.eager_limit"] = {
        Basis::undetermined,
        fmt::format("fitted to be at least {} and below {}; no row lies between",
                    files::format_size(sizes->first), files::format_size(sizes->second))};
  }
}

// Earlier inputs stay: what the base took from them is still in the profile.
void record_rows(const Measurements& measured, HoldOut hold_out, Calibration& calibration) {
  std::vector<model::CalibrationInput>& inputs = calibration.profile.calibration;
  for (std::size_t s = 0; s < measured.sweeps.size(); ++s) {
    ComparedSweep& sweep = calibration.comparison.sweeps[s];
    model::CalibrationInput input{sweep.source, sweep.title, digest_of(measured.sweeps[s])};
    for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
      ComparedRow& row = sweep.rows[i];
      row.is_undetermined = false;  // Even a row that is held out lies among those that were fitted.
      if (!is_held_out(i, hold_out)) row.standing = Standing::fitted;
      if (row.standing != Standing::fitted) continue;
      input.rows.push_back({row.size, std::string(name_of(sweep.metric)),
                            std::round(row.error() * 1e5) / 1e5 + 0.0, rounded(row.measured, 7)});
    }
    std::erase_if(inputs, [&](const model::CalibrationInput& old) { return old.digest == input.digest; });
    if (!input.rows.empty()) inputs.push_back(std::move(input));
  }
}

void fit(std::span<const Sample> samples, const Simulate& simulate, Calibration& calibration) {
  model::Profile& profile = calibration.profile;
  const Simulator simulator{profile.device, simulate};
  const std::vector<Variable> variables = variables_for(samples, profile);
  const bool fits_eager_limit = !is_known(profile, cost_named("eager_limit"));
  profile.costs = best_costs(samples, variables, profile.costs, fits_eager_limit, simulator);
  tidy(variables, profile.costs);

  const Certainty certainty(samples, profile, simulator);
  calibration.figures = figures_of(certainty, profile.device.limits);
  calibration.costs = estimates_of(variables, samples, certainty);
  if (fits_eager_limit) calibration.eager_limit = sizes_around(profile.costs.eager_limit, samples);
  record_estimates(calibration);
}

}  // namespace

Spellings spellings(HoldOut) {
  static constexpr std::string_view names[] = {"none", "odd", "even"};
  return names;
}

Calibration calibrate(const Measurements& measured, const model::Profile& base,
                      const CalibrationOptions& options, const Simulate& simulate) {
  const std::vector<Sample> samples = samples_of(measured, options.hold_out);
  std::vector<Notice> notes;
  Calibration calibration{starting_profile(measured, samples, base, options, notes)};
  if (!samples.empty()) fit(samples, simulate, calibration);

  calibration.comparison = compare_with_profile(measured, calibration.profile, simulate);
  calibration.comparison.limits.clear();
  calibration.comparison.notes.insert(calibration.comparison.notes.end(), notes.begin(), notes.end());
  record_rows(measured, options.hold_out, calibration);
  calibration.profile.description = fmt::format("Profile {}, calibrated to {}.", base.device.name,
                                                files::counted(samples.size(), "measured row"));
  return calibration;
}

}  // namespace verbcheck::analysis
