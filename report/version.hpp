#pragma once

#include <string_view>

namespace verbcheck::report {

std::string_view version();

}  // namespace verbcheck::report
