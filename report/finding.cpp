#include "report/finding.hpp"

namespace verbcheck::report {

Spellings spellings(Verdict) {
  static constexpr std::string_view names[] = {"pass", "violation", "incomplete"};
  return names;
}

Verdict verdict_of(const model::SearchResult& result) {
  if (!result.findings.counterexamples.empty()) return Verdict::violation;
  return result.exhaustive ? Verdict::pass : Verdict::incomplete;
}

Verdict verdict_of(const RunResult& result) {
  if (result.violation) return Verdict::violation;
  return result.cut_off ? Verdict::incomplete : Verdict::pass;
}

Verdict verdict_of(const model::Story& story) {
  if (story.violation) return Verdict::violation;
  return story.outcome ? Verdict::pass : Verdict::incomplete;
}

std::string_view ProfileVerdict::verdict() const {
  if (!violations.empty()) return name_of(Verdict::violation);
  if (!refusals.empty()) return "unsupported";
  return name_of(exhaustive ? Verdict::pass : Verdict::incomplete);
}

}  // namespace verbcheck::report
