// Compares what a search or a run has shown with what an entry expects.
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

// Describes something that was seen, but that the entry forbids. More searching cannot change this.
std::optional<std::string> contradiction(const TestCase& test, const Evidence& seen);

// Describes something that the entry requires, but that has not been seen yet.
std::optional<std::string> omission(const TestCase& test, const Evidence& seen);

// Whether the entry says that something cannot happen, which only a whole search shows.
bool needs_proof(const harness::Expectation& entry);

// The first bound on a time or a rate that the run misses.
std::optional<std::string> missed_bound(const TestCase& test, const RunResult& result);

}  // namespace verbcheck::cli
