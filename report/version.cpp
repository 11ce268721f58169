#include "report/version.hpp"

namespace verbcheck::report {

std::string_view version() { return VERBCHECK_VERSION; }

}  // namespace verbcheck::report
