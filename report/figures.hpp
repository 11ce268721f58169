// The figures of a run, and which of them are only assumptions.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "files/table.hpp"
#include "transport/measures.hpp"

namespace verbcheck::report {

struct Figure {
  std::string_view key;  // In JSON and CSV.
  double (*of)(const Measure&);
};

// The figures of a measure that depend on time.
std::span<const Figure> timed_figures();

// The figures that rest on costs which the profile leaves undetermined.
struct UndeterminedFigures {
  bool run_time = false;
  std::map<std::string, std::set<std::string_view>> keys;  // By measure. No set is empty.
  bool bottleneck = false;                                 // Whether the bottleneck is undetermined too.

  // Whether any number is undetermined.
  bool any() const { return run_time || !keys.empty(); }
  bool has(const std::string& measure, std::string_view key) const;
};

// Tables with a heading, or no rows at all. The second has the measures whose threads differ enough to
// matter.
std::vector<files::Row> measure_rows(const std::vector<Measure>& measures,
                                     const UndeterminedFigures& undetermined);
std::vector<files::Row> member_rows(const std::vector<Measure>& measures,
                                    const UndeterminedFigures& undetermined);

// The footnote for a table in which a figure is marked with a star.
std::string undetermined_note(const std::string& profile);

}  // namespace verbcheck::report
