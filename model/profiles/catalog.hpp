// Finding and reading profiles. Bad input throws files::InputError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "files/input_error.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::model {

// The profiles built into the program: the generic ones first, then the devices.
std::vector<std::string> shipped_profile_names();

// The shipped profile of this name, or else the file at this path. A relative path starts from `folder`.
// If there is neither, the error points at `named_at`.
Profile find_profile(const std::string& name_or_path, const std::string& folder = {},
                     const files::Place& named_at = {});

// The profile that `text` holds. `path` names it in errors, and a relative `extends` starts beside it.
Profile read_profile(std::string_view text, const std::string& path);

}  // namespace verbcheck::model
