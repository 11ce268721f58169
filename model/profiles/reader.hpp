#pragma once

#include <functional>

#include "files/yaml.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::model {

// Gives the profile that the value of `extends` names.
using BaseFinder = std::function<Profile(const files::YamlNode& extends)>;

// Unless the file gives a name, the profile has the file's.
Profile parse_profile(const files::TextFile& file, const BaseFinder& find_base);

// Never reads the disk: the file may extend only a shipped profile.
Profile parse_standalone_profile(const files::TextFile& file);

}  // namespace verbcheck::model
