#include "cli/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/quantity.hpp"

namespace verbcheck::cli {
namespace {

using harness::Metric;

std::string part_text(const Subject& subject, const harness::PartialOutcome& part) {
  std::string text;
  for (std::size_t i = 0; i < part.size(); ++i) {
    if (!part[i]) continue;
    text +=
        fmt::format("{}{} = {}", text.empty() ? "" : ", ", subject.program().layout().observed[i], *part[i]);
  }
  return text;
}

std::string kinds_text(ViolationKinds kinds) { return files::listed(report::names_in(kinds), "and"); }

double value_of(Metric metric, const Measure& measure) {
  switch (metric) {
    case Metric::latency: return measure.latency_mean.count();
    case Metric::bandwidth: return measure.gigabits_per_second() * 1e9;
    case Metric::message_rate: return measure.messages_per_second();
    default: return measure.time.count();
  }
}

std::string value_text(Metric metric, double value) {
  if (metric == Metric::bandwidth) return files::format_bandwidth(value);
  return metric == Metric::message_rate ? files::format_frequency(value)
                                        : files::format_time(Nanoseconds(value));
}

std::optional<std::string> miss(const harness::Bound& bound, std::string_view whose, double value) {
  const bool low = bound.min && value < *bound.min;
  const bool high = bound.max && value > *bound.max;
  if (!low && !high) return std::nullopt;
  return fmt::format("the {} of {} is {}, {} of {}", name_of(bound.metric), whose,
                     value_text(bound.metric, value), low ? "below the min" : "above the max",
                     value_text(bound.metric, low ? *bound.min : *bound.max));
}

}  // namespace

Evidence::Evidence(const model::Findings& findings) : outcomes(findings.outcomes) {
  for (const model::Counterexample& found : findings.counterexamples) kinds.add(found.violation.kind);
}

Evidence::Evidence(const RunResult& result) {
  if (result.violation) kinds.add(result.violation->kind);
  for (const auto& counted : result.outcome_counts) outcomes.insert(counted.first);
}

std::optional<std::string> contradiction(const TestCase& test, const Evidence& seen) {
  const harness::Expectation& entry = test.entry;
  if (!entry.violation && !seen.kinds.empty()) return "expected pass, but found " + kinds_text(seen.kinds);
  for (const Outcome& outcome : seen.outcomes) {
    const auto matched = [&](const harness::PartialOutcome& part) { return harness::matches(outcome, part); };
    if (std::ranges::any_of(entry.forbidden, matched)) {
      return "the outcome " + test.subject.outcome_text(outcome) + " is forbidden, but was reached";
    }
    if (entry.outcomes && !outcome.empty() && !std::ranges::binary_search(*entry.outcomes, outcome)) {
      return "the outcome " + test.subject.outcome_text(outcome) +
             " is not among `outcomes`, but was reached";
    }
  }
  return std::nullopt;
}

std::optional<std::string> omission(const TestCase& test, const Evidence& seen) {
  const harness::Expectation& entry = test.entry;
  if (entry.violation && !seen.kinds.has(*entry.violation)) {
    return fmt::format("expected {}, but found {}", name_of(*entry.violation),
                       seen.kinds.empty() ? "no violation" : "only " + kinds_text(seen.kinds));
  }
  for (const harness::PartialOutcome& part : entry.allowed) {
    const auto matched = [&](const Outcome& outcome) { return harness::matches(outcome, part); };
    if (std::ranges::none_of(seen.outcomes, matched)) {
      return "no outcome with " + part_text(test.subject, part) + " was reached";
    }
  }
  if (!entry.outcomes) return std::nullopt;
  for (const Outcome& outcome : *entry.outcomes) {
    if (!seen.outcomes.contains(outcome))
      return "the outcome " + test.subject.outcome_text(outcome) + " was not reached";
  }
  return std::nullopt;
}

bool needs_proof(const harness::Expectation& entry) {
  return !entry.violation || entry.outcomes || !entry.forbidden.empty();
}

std::optional<std::string> missed_bound(const TestCase& test, const RunResult& result) {
  for (const harness::Bound& bound : test.entry.bounds) {
    if (!bound.measure) {
      if (auto missed = miss(bound, "the run", result.time.count())) return missed;
      continue;
    }
    const std::string& name = test.subject.program().layout().measures[index_of(*bound.measure)];
    const auto measure = std::ranges::find(result.measures, name, &Measure::name);
    if (measure == result.measures.end() || measure->passes == 0)
      return "no pass through " + name + " was measured";
    if (auto missed = miss(bound, name, value_of(bound.metric, *measure))) return missed;
  }
  return std::nullopt;
}

}  // namespace verbcheck::cli
