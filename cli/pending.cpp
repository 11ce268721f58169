// Stand-ins until each backend is wired in.
#include "verbcheck/cli/backend.hpp"

namespace verbcheck::cli {}  // namespace verbcheck::cli
