#include "model/profiles/reader.hpp"

#include "files/lookalikes.hpp"
#include "files/paths.hpp"
#include "model/profiles/settings.hpp"
#include "model/profiles/shipped.hpp"

namespace verbcheck::model {
namespace {

using files::YamlFields;
using files::YamlNode;

std::string optional_text(const YamlFields& fields, std::string_view key) {
  const auto node = fields.optional(key);
  return node && !node->is_null() ? node->text() : std::string();
}

Origin read_origin(const YamlFields& fields) {
  Origin origin{.source = optional_text(fields, "source")};
  const auto basis = fields.optional("basis");
  if (!basis) {
    origin.basis = origin.source.empty() ? Basis::assumed : Basis::documented;
    return origin;
  }
  origin.basis = basis->member<Basis>("basis");
  if (origin.basis == Basis::documented && origin.source.empty()) {
    basis->fail("a documented value needs a 'source'");
  }
  return origin;
}

Origin read_setting(const Setting& setting, const YamlNode& node, Profile& profile) {
  if (!node.is_map()) {
    setting.read(node, profile);
    return {};
  }
  const YamlFields fields(node, std::string(setting.key), {"value", "basis", "source"});
  setting.read(fields.required("value"), profile);
  return read_origin(fields);
}

void read_section(const Section& section, const YamlNode& map, Profile& profile) {
  files::Names keys;
  for (const Setting& setting : section.settings) keys.push_back(setting.key);
  for (const auto& [key, value] : map.entries()) {
    const Setting& setting = section.settings[key.one_of(section.noun, keys)];
    const Origin origin = read_setting(setting, value, profile);
    if (origin == Origin{}) {
      profile.origins.erase(section.path_of(setting));
    } else {
      profile.origins[section.path_of(setting)] = origin;
    }
  }
}

FittedRow read_row(const YamlNode& node) {
  const YamlFields row(node, "a fitted row", {"size", "metric", "residual", "measured"});
  const auto measured = row.optional("measured");
  return {row.required("size").size(), row.required("metric").text(), row.required("residual").number(),
          measured ? std::optional(measured->number()) : std::nullopt};
}

std::vector<CalibrationInput> read_calibration(const YamlNode& list) {
  std::vector<CalibrationInput> inputs;
  for (const YamlNode& item : list.items()) {
    const YamlFields fields(item, "an input of the calibration", {"source", "benchmark", "digest", "rows"});
    CalibrationInput input{.source = fields.required("source").text(),
                           .benchmark = optional_text(fields, "benchmark"),
                           .digest = optional_text(fields, "digest")};
    const YamlNode rows = fields.required("rows");
    for (const YamlNode& row : rows.items()) input.rows.push_back(read_row(row));
    inputs.push_back(std::move(input));
  }
  return inputs;
}

Facts read_facts(const std::optional<YamlNode>& map) {
  Facts facts;
  if (!map) return facts;
  for (const auto& [key, value] : map->entries()) facts[key.text()] = value.text();
  return facts;
}

ProbeRecord read_probe(const YamlNode& map) {
  const YamlFields probe(map, "probe", {"device", "queried", "granted"});
  return {read_facts(probe.optional("device")), read_facts(probe.optional("queried")),
          read_facts(probe.optional("granted"))};
}

files::Names top_level_keys() {
  // `sources` is only a place for anchors, which values refer to.
  files::Names keys{"version", "name", "description", "extends", "link", "sources", "calibration", "probe"};
  for (const Section& section : profile_sections()) keys.push_back(section.name);
  return keys;
}

Profile profile_in(const files::TextFile& file, const BaseFinder& find_base) {
  const YamlNode root = files::parse_yaml(file);
  files::require_version(root, "version", profile_version);
  const YamlFields fields(root, "a profile", top_level_keys());

  const auto extends = fields.optional("extends");
  Profile profile = extends ? find_base(*extends) : Profile{};
  profile.device.name = optional_text(fields, "name");
  if (profile.device.name.empty()) profile.device.name = files::stem_of(file.name);
  profile.description = optional_text(fields, "description");
  if (const auto link = fields.optional("link")) profile.link = link->member<LinkType>("link");
  for (const Section& section : profile_sections()) {
    if (const auto map = fields.optional(section.name)) read_section(section, *map, profile);
  }
  if (const auto list = fields.optional("calibration")) profile.calibration = read_calibration(*list);
  if (const auto map = fields.optional("probe")) profile.probe = read_probe(*map);
  return profile;
}

}  // namespace

Profile parse_profile(const files::TextFile& file, const BaseFinder& find_base) {
  try {
    return profile_in(file, find_base);
  } catch (const files::InputError& error) {
    throw files::with_lookalike_named(error, file);
  }
}

Profile parse_standalone_profile(const files::TextFile& file) {
  return parse_profile(file, [](const YamlNode& extends) {
    const auto shipped = shipped_profiles();
    const ShippedProfile& base = shipped[extends.one_of("shipped profile", {shipped, &ShippedProfile::name})];
    return parse_standalone_profile({std::string(base.name) + ".yaml", std::string(base.text)});
  });
}

}  // namespace verbcheck::model
