#pragma once

#include <string>
#include <system_error>

namespace verbcheck::real {

inline std::string error_text(int error) { return std::generic_category().message(error); }

}  // namespace verbcheck::real
