// What the text and the page both say.
#pragma once

#include "analysis/judgement.hpp"
#include "files/table.hpp"

namespace verbcheck::analysis {

// To four digits, and never with an exponent.
std::string format_value(double value);

// "23 predicted rows: median error 0.4%, 90th percentile 2.1%, largest 5.0%", for each standing among them.
std::vector<std::string> error_lines(std::span<const ComparedRow> rows);

// What was assumed, by reason, and then the caveats.
std::vector<std::string> remark_lines(const ComparedSweep& sweep);

// Notes, and the rows that were left out, each with its place.
std::vector<std::string> notice_lines(const Comparison& comparison);

// Each begins with its titles.
std::vector<files::Row> row_table(const ComparedSweep& sweep);
std::vector<files::Row> outcome_table(const Comparison& comparison);
std::vector<files::Row> limit_table(const Comparison& comparison);

// Empty if nothing was checked.
std::vector<std::string> verdict_lines(const Comparison& comparison, const Judgement& judgement);

}  // namespace verbcheck::analysis
