#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace verbcheck::files {

// Writes a file that the user did not ask for by name, and returns its path. It goes to verbcheck's folder
// under $XDG_CACHE_HOME or ~/.cache, or failing those to a private one under the temporary folder. Files with
// the same extension that are over a week old are removed.
std::optional<std::string> write_to_cache(const std::string& name, std::string_view content);

}  // namespace verbcheck::files
