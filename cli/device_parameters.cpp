#include "cli/device_parameters.hpp"

#include <algorithm>
#include <cmath>

#include "model/profiles/settings.hpp"

namespace verbcheck::cli {
namespace {

constexpr std::string_view device_parameter_prefix = "device_";
constexpr std::string_view cost_parameter_prefix = "device_cost_";

std::optional<std::string> device_value(std::string_view name, const model::Profile& profile) {
  const auto is_same = [](char in_name, char in_key) { return in_name == (in_key == '-' ? '_' : in_key); };
  for (const model::Section& section : model::profile_sections()) {
    for (const model::Setting& setting : section.settings) {
      if (section.name == "costs" || !std::ranges::equal(name, setting.key, is_same)) continue;
      std::string text = setting.text(profile);
      if (text == "true" || text == "false") return text == "true" ? "1" : "0";
      // What remains are statuses, `unlimited`, and numbers that may have a unit.
      if (text.find_first_of("0123456789") != 0) return std::nullopt;
      std::erase(text, ' ');
      return text;
    }
  }
  return std::nullopt;
}

// Parameters are whole numbers: picoseconds, bits a second, or bytes. Unset unless the parameter names a
// cost.
std::optional<harness::Parameter> with_cost(const harness::Parameter& parameter, const model::Costs& costs) {
  const std::string_view name = parameter.name;
  if (!name.starts_with(cost_parameter_prefix)) return std::nullopt;
  const auto cost = std::ranges::find(model::cost_table(), name.substr(cost_parameter_prefix.size()),
                                      &model::CostInfo::name);
  if (cost == model::cost_table().end() || cost->unit == model::CostUnit::ratio) return std::nullopt;
  const auto [factor, unit] = cost->unit == model::CostUnit::time        ? std::pair(1e3, "ps")
                              : cost->unit == model::CostUnit::bandwidth ? std::pair(1e9, "b/s")
                                                                         : std::pair(1.0, "");
  const std::int64_t value = std::llround(factor * (costs.*cost->member));
  return harness::Parameter{parameter.name, value, std::to_string(value) + unit};
}

}  // namespace

harness::Settings device_settings(const harness::Scenario& scenario, const harness::Settings& given,
                                  const model::Profile& profile) {
  harness::Settings settings;
  for (const harness::Parameter& parameter : scenario.params) {
    const std::string_view name = parameter.name;
    if (!name.starts_with(device_parameter_prefix) ||
        std::ranges::count(given, name, &harness::Setting::name) != 0)
      continue;
    if (const std::optional<harness::Parameter> cost = with_cost(parameter, profile.costs)) {
      if (cost->value != parameter.value) settings.push_back({parameter.name, cost->text});
      continue;
    }
    const std::optional<std::string> value =
        device_value(name.substr(device_parameter_prefix.size()), profile);
    if (value && *value != parameter.text) settings.push_back({parameter.name, *value});
  }
  return settings;
}

harness::Settings cost_settings(const harness::Scenario& scenario, const model::Costs& before,
                                const model::Costs& after) {
  harness::Settings settings;
  for (const harness::Parameter& parameter : scenario.params) {
    const std::optional<harness::Parameter> old_cost = with_cost(parameter, before);
    const std::optional<harness::Parameter> new_cost = with_cost(parameter, after);
    if (old_cost && new_cost && old_cost->value == parameter.value && new_cost->value != parameter.value)
      settings.push_back({parameter.name, new_cost->text});
  }
  return settings;
}

}  // namespace verbcheck::cli
