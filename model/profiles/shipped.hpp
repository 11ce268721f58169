// The text of the files in shipped/.
#pragma once

#include <span>
#include <string_view>

namespace verbcheck::model {

struct ShippedProfile {
  std::string_view name;
  std::string_view text;
};

std::span<const ShippedProfile> shipped_profiles();

}  // namespace verbcheck::model
