#include "verbcheck/report/finding.hpp"

namespace verbcheck::report {

Spellings spellings(Verdict) {
  static constexpr std::string_view names[] = {"pass", "violation", "incomplete"};
  return names;
}

std::string_view ProfileVerdict::verdict() const {
  if (!violations.empty()) return name_of(Verdict::violation);
  if (!refusals.empty()) return "unsupported";
  return name_of(exhaustive ? Verdict::pass : Verdict::incomplete);
}

}  // namespace verbcheck::report
