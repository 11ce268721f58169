#include "support/loaded.hpp"

#include <fmt/core.h>

#include <map>

#include "model/profiles/catalog.hpp"

namespace verbcheck::test {
namespace {

// Without their sites: equal requests from two steps are one state, and either step may be the one that is
// named.
std::set<std::string> warnings_of(const model::SearchResult& result) {
  std::set<std::string> messages;
  for (const Remark& warning : result.warnings) messages.insert(warning.message);
  return messages;
}

// Reading a profile takes as long as a small search.
const DeviceTraits& device_of(const std::string& profile) {
  static std::map<std::string, DeviceTraits> known;
  const auto found = known.find(profile);
  return found != known.end() ? found->second
                              : known.emplace(profile, model::find_profile(profile).device).first->second;
}

}  // namespace

Loaded::Loaded(const std::string& yaml, const std::string& profile)
    : Loaded(harness::load_scenario(std::vector<files::TextFile>{{"test.yaml", yaml}}), profile) {}

Loaded::Loaded(harness::Scenario loaded, const std::string& profile)
    : scenario(std::move(loaded)), device(device_of(profile)) {
  device.guarantees |= scenario.assume;
}

model::SearchResult Loaded::search_all(model::SearchOptions options) const {
  options.enough = [](const model::Findings&) { return false; };
  return model::search(program(), device, options);
}

ViolationKinds kinds_in(const model::SearchResult& result) {
  ViolationKinds kinds;
  for (const model::Counterexample& found : result.findings.counterexamples) kinds.add(found.violation.kind);
  return kinds;
}

std::string verdict_of(const model::SearchResult& result) {
  std::string text;
  for (const ViolationKind kind : all_of<ViolationKind>()) {
    if (kinds_in(result).has(kind)) text += (text.empty() ? "" : " ") + std::string(name_of(kind));
  }
  if (!text.empty()) return text;
  return result.exhaustive ? "pass" : "incomplete";
}

std::optional<std::string> reduction_difference(const Loaded& loaded, std::uint64_t most_states) {
  // Random executions could find what the reduction has lost, and so hide the loss.
  const model::SearchResult plain =
      loaded.search_all({.reduce = false, .shrink = false, .state_limit = most_states});
  if (!plain.exhaustive) return std::nullopt;
  const model::SearchResult reduced = loaded.search_all({.scout = false, .shrink = false});
  if (verdict_of(reduced) != verdict_of(plain)) {
    return fmt::format("reduced: {}; unreduced: {}", verdict_of(reduced), verdict_of(plain));
  }
  if (reduced.findings.outcomes != plain.findings.outcomes) {
    return fmt::format("reduced: {} outcomes; unreduced: {}", reduced.findings.outcomes.size(),
                       plain.findings.outcomes.size());
  }
  return warnings_of(reduced) == warnings_of(plain) ? "" : "the warnings differ";
}

}  // namespace verbcheck::test
