#include "cli/device_parameters.hpp"

#include <algorithm>

#include "model/profiles/settings.hpp"

namespace verbcheck::cli {
namespace {

constexpr std::string_view device_parameter_prefix = "device_";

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

}  // namespace

harness::Settings device_settings(const harness::Scenario& scenario, const harness::Settings& given,
                                  const model::Profile& profile) {
  harness::Settings settings;
  for (const harness::Parameter& parameter : scenario.params) {
    const std::string_view name = parameter.name;
    if (!name.starts_with(device_parameter_prefix) ||
        std::ranges::count(given, name, &harness::Setting::name) != 0)
      continue;
    const std::optional<std::string> value =
        device_value(name.substr(device_parameter_prefix.size()), profile);
    if (value && *value != parameter.text) settings.push_back({parameter.name, *value});
  }
  return settings;
}

}  // namespace verbcheck::cli
