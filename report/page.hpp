// What the pages of `--html` have in common. They need no other file and no script.
#pragma once

#include <string_view>

#include "files/table.hpp"

namespace verbcheck::report {

// `body` is HTML, and follows the title. `style` adds to the common style sheet, whose colours it can use.
std::string page(std::string_view title, std::string_view style, std::string_view body);

// These take plain text.
std::string element(std::string_view tag, std::string_view text);
// The first row is the heading. A column with numbers is aligned to the right.
std::string table_element(const std::vector<files::Row>& rows);

}  // namespace verbcheck::report
