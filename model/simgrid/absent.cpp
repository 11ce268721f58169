// In place of platform.cpp, in a build without SimGrid.
#include "model/simgrid/platform.hpp"
#include "transport/violation.hpp"

namespace verbcheck::model::fabric {

Platform* verbcheck_new_platform(const PlatformSpec&) {
  throw EnvironmentError(
      "this network needs SimGrid, and verbcheck was built without it. Install SimGrid 3.32, 4.0 or 4.1 and "
      "build verbcheck again. A single switch (topology: star), `check` and `--backend verbs` do not need "
      "it");
}

}  // namespace verbcheck::model::fabric
