#pragma once

#include <string>
#include <vector>

namespace verbcheck::files {

using Row = std::vector<std::string>;

// Columns two spaces apart, each line after `indent`. A column whose cells below the first row all begin with
// a digit or a sign is aligned to the right. Rows may differ in length.
std::string format_table(const std::vector<Row>& rows, const std::string& indent = "");

}  // namespace verbcheck::files
