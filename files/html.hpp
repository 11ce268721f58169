// What the pages of `--html` have in common. They need no other file and no script.
#pragma once

#include <string_view>

#include "files/table.hpp"

namespace verbcheck::files {

// `body` is HTML, and follows the title. `style` adds to the common style sheet, whose colours it can use.
std::string html_page(std::string_view title, std::string_view style, std::string_view body);

// These take plain text.
std::string element(std::string_view tag, std::string_view text, std::string_view css_class = "");
// The first row is the heading. A column with numbers is aligned to the right. With no other row,
// there is no table.
std::string table_element(const std::vector<Row>& rows);

// For the axis of a graph: the least of 1, 2 and 5 times a power of ten that is at least about `least`.
double round_step(double least);

}  // namespace verbcheck::files
