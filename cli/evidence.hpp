// What a search or a run has shown, set against what an entry expects.
#pragma once

#include <set>

#include "cli/judge.hpp"
#include "model/check/search.hpp"

namespace verbcheck::cli {

struct Evidence {
  explicit Evidence(const model::Findings& findings);
  explicit Evidence(const RunResult& result);

  ViolationKinds kinds;
  std::set<Outcome> outcomes;
};

// Something that was seen and must not be. No further search can undo it.
std::optional<std::string> contradiction(const TestCase& test, const Evidence& seen);

// Something that must be seen, and has not been.
std::optional<std::string> omission(const TestCase& test, const Evidence& seen);

// Whether the entry says that something cannot happen, which only a whole search shows.
bool needs_proof(const harness::Expectation& entry);

// The first bound on a time or a rate that the run misses.
std::optional<std::string> missed_bound(const TestCase& test, const RunResult& result);

}  // namespace verbcheck::cli
