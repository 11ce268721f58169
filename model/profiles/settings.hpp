// Every value that a profile's file can set. The reader and the writer both work from this one table.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "files/yaml.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::model {

inline constexpr int profile_version = 1;

struct Setting {
  std::string_view key;
  std::function<std::string(const Profile&)> text;  // What `read` takes back exactly.
  std::function<void(const files::YamlNode&, Profile&)> read;
};

struct Section {
  std::string_view name;
  std::string_view noun;  // For one of its settings, in messages.
  std::vector<Setting> settings;

  // The setting's key in Profile::origins.
  std::string path_of(const Setting& setting) const;
};

const std::vector<Section>& profile_sections();

}  // namespace verbcheck::model
