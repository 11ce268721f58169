#pragma once

#include <string>

#include "harness/scenario.hpp"
#include "model/check/search.hpp"

namespace verbcheck::test {

// A scenario from text, with a shipped profile.
struct Loaded {
  Loaded(const std::string& yaml, const std::string& profile);
  Loaded(harness::Scenario loaded, const std::string& profile);

  const Program& program() const { return *scenario.program; }
  // For every kind of violation and every outcome.
  model::SearchResult search_all(model::SearchOptions options = {}) const;

  harness::Scenario scenario;
  DeviceTraits device;
};

ViolationKinds kinds_in(const model::SearchResult& result);

// "pass", or the kinds with spaces between them.
std::string verdict_of(const model::SearchResult& result);

// How the reduced search differs from the unreduced one: empty if in nothing, unset if there are more than
// `most_states` to go through.
std::optional<std::string> reduction_difference(const Loaded& loaded, std::uint64_t most_states);

}  // namespace verbcheck::test
