#include "model/profiles/writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/escape.hpp"
#include "model/profiles/settings.hpp"

namespace verbcheck::model {
namespace {

using files::yaml_scalar;

// Each source is written once, under an anchor that its values refer to.
class SourceList {
 public:
  std::string alias_of(const std::string& source) {
    auto found = std::ranges::find(sources_, source);
    if (found == sources_.end()) found = sources_.insert(found, source);
    return fmt::format("*s{}", found - sources_.begin() + 1);
  }

  std::string to_yaml() const {
    std::string text = sources_.empty() ? "" : "sources:\n";
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      text += fmt::format("  - &s{} {}\n", i + 1, yaml_scalar(sources_[i]));
    }
    return text;
  }

 private:
  std::vector<std::string> sources_;
};

std::string value_text(const std::string& value, const Origin& origin, SourceList& sources) {
  if (origin == Origin{}) return value + "  # assumed";
  std::string text = "{value: " + value;
  if (origin.basis != Basis::documented) text += fmt::format(", basis: {}", name_of(origin.basis));
  if (!origin.source.empty()) text += ", source: " + sources.alias_of(origin.source);
  return text + "}";
}

std::string section_text(const Section& section, const Profile& profile, const Profile* base,
                         SourceList& sources) {
  std::string text;
  for (const Setting& setting : section.settings) {
    const std::string path = section.path_of(setting);
    const std::string value = setting.text(profile);
    const Origin origin = profile.origin_of(path);
    if (base != nullptr && setting.text(*base) == value && base->origin_of(path) == origin) continue;
    text += fmt::format("  {}: {}\n", setting.key, value_text(value, origin, sources));
  }
  return text.empty() ? text : fmt::format("{}:\n{}", section.name, text);
}

std::string row_text(const FittedRow& row) {
  return fmt::format("      - {{size: {}, metric: {}, residual: {}{}}}\n", row.size, yaml_scalar(row.metric),
                     row.residual, row.measured ? fmt::format(", measured: {}", *row.measured) : "");
}

std::string calibration_text(const std::vector<CalibrationInput>& inputs) {
  std::string text = "calibration:\n";
  for (const CalibrationInput& input : inputs) {
    text += fmt::format("  - source: {}\n    benchmark: {}\n    digest: {}\n    rows:{}\n",
                        yaml_scalar(input.source), yaml_scalar(input.benchmark), yaml_scalar(input.digest),
                        input.rows.empty() ? " []" : "");
    for (const FittedRow& row : input.rows) text += row_text(row);
  }
  return text;
}

std::string facts_text(std::string_view name, const Facts& facts) {
  std::string text = facts.empty() ? "" : fmt::format("  {}:\n", name);
  for (const auto& [key, value] : facts) {
    text += fmt::format("    {}: {}\n", yaml_scalar(key), yaml_scalar(value));
  }
  return text;
}

std::string probe_text(const ProbeRecord& probe) {
  return "probe:\n" + facts_text("device", probe.device) + facts_text("queried", probe.queried) +
         facts_text("granted", probe.granted);
}

std::string profile_text(const Profile& profile, const Profile* base) {
  std::string head =
      fmt::format("version: {}\nname: {}\n", profile_version, yaml_scalar(profile.device.name));
  if (!profile.description.empty()) head += "description: " + yaml_scalar(profile.description) + "\n";
  if (base != nullptr) head += "extends: " + yaml_scalar(base->device.name) + "\n";
  const Profile inherited = base != nullptr ? *base : Profile{};
  if (profile.link != inherited.link) head += fmt::format("link: {}\n", name_of(profile.link));

  SourceList sources;
  std::string body;
  for (const Section& section : profile_sections()) body += section_text(section, profile, base, sources);
  if (profile.calibration != inherited.calibration) body += calibration_text(profile.calibration);
  if (profile.probe != inherited.probe) body += probe_text(profile.probe);
  return head + sources.to_yaml() + body;
}

}  // namespace

std::string to_yaml(const Profile& profile) { return profile_text(profile, nullptr); }

std::string to_yaml(const Profile& profile, const Profile& base) { return profile_text(profile, &base); }

}  // namespace verbcheck::model
