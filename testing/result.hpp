#pragma once

#include <map>
#include <ostream>
#include <set>

#include "../transport/measures.hpp"

namespace verbcheck::testing {

struct Failure {
  ViolationKind kind{};
  std::string file;
  int line = 0;
  std::string message;
  std::string schedule_file;  // For VERBCHECK_REPLAY. Empty on verbs, and if it could not be saved.
};

// BOOST_TEST(result) holds if it passed, and otherwise prints the report.
struct [[nodiscard]] Result {
  using Outcome = std::map<std::string, std::int64_t>;

  bool passed = false;      // All that was asked for was run, without a violation.
  bool exhaustive = false;  // Every execution was covered.
  std::vector<Failure> failures;
  std::set<Outcome> outcomes;  // The distinct values of what is observed.
  std::uint64_t states = 0;    // Of an exhaustive search.
  Nanoseconds time{};          // Of one timed or real run: the mean.
  std::vector<Measure> measures;
  std::string report;
  std::vector<std::string>
      not_modelled;  // After an exhaustive pass: what the test touches and the model omits.

  // "pass", "incomplete", or the kind of the first failure, as a scenario's `expect` spells them.
  std::string_view verdict() const {
    if (!failures.empty()) return name_of(failures.front().kind);
    return passed ? "pass" : "incomplete";
  }
  explicit operator bool() const { return passed; }
};

inline std::ostream& operator<<(std::ostream& out, const Result& result) {
  return out << '\n' << result.report;
}

}  // namespace verbcheck::testing
