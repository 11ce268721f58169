#include "model/fabric/shrinker.hpp"

#include <algorithm>

namespace verbcheck::model {

// Takes out ever smaller stretches. It works from the end, since the earlier decisions lead up to the later.
ShrunkDecisions shrink_decisions(std::vector<Decision> decisions,
                                 const std::function<bool(const std::vector<Decision>&)>& still_fails,
                                 std::size_t most_runs) {
  ShrunkDecisions result{std::move(decisions)};
  std::vector<Decision>& kept = result.decisions;
  for (std::size_t stretch = kept.size(); !kept.empty();) {
    bool has_shrunk = false;
    for (std::size_t end = kept.size(); end > 0;) {
      const std::size_t begin = end - std::min(end, stretch);
      std::vector<Decision> rest = kept;
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(begin),
                 rest.begin() + static_cast<std::ptrdiff_t>(end));
      end = begin;
      if (rest.empty() && result.runs > 0) continue;
      if (result.runs == most_runs) return result;
      ++result.runs;
      if (!still_fails(rest)) continue;
      kept = std::move(rest);
      has_shrunk = true;
    }
    if (stretch == 1 && !has_shrunk) break;
    stretch = (std::min(stretch, kept.size()) + 1) / 2;
  }
  result.is_minimal = true;
  return result;
}

}  // namespace verbcheck::model
