// Profiles as the YAML that read_profile takes back, to the last bit.
#pragma once

#include <string>

#include "model/profiles/profile.hpp"

namespace verbcheck::model {

// Every value, so that the text depends on no other profile.
std::string to_yaml(const Profile& profile);

// `extends` the shipped profile `base`, with only what differs from it.
std::string to_yaml(const Profile& profile, const Profile& base);

}  // namespace verbcheck::model
