#include "cli/installation.hpp"

#include "files/paths.hpp"
#include "transport/violation.hpp"

namespace verbcheck::cli {

// Beside the program in a build tree, and beside its folder once installed.
std::string own_library(const std::string& name) {
  const std::string own = files::folder_of(files::real_path("/proc/self/exe"));
  const std::string installed = files::real_path(own + "/../lib/verbcheck");
  for (const std::string& path : {own + "/lib/verbcheck/" + name, installed + "/" + name}) {
    if (files::exists(path)) return path;
  }
  throw EnvironmentError(name + " is missing from " + installed + "; install verbcheck again");
}

}  // namespace verbcheck::cli
