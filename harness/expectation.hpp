// An entry of a scenario's `expect` list.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/input_error.hpp"
#include "transport/program.hpp"

namespace verbcheck::harness {

// Replaces the expression of a parameter.
struct Setting {
  std::string name;
  std::string value;
  files::Place place{"--set"};

  bool operator==(const Setting&) const = default;
};
using Settings = std::vector<Setting>;

// A built-in profile, or a path from the file at `place`.
struct ProfileName {
  std::string name;
  files::Place place;
};

// For each of Layout::observed, its value or nothing.
using PartialOutcome = std::vector<std::optional<std::int64_t>>;
bool matches(const Outcome& outcome, const PartialOutcome& part);

enum class Metric : std::uint8_t {
  latency,       // The mean, in nanoseconds.
  bandwidth,     // In bits a second.
  message_rate,  // In messages a second.
  time,          // In nanoseconds.
};
Spellings spellings(Metric);

struct Bound {
  std::optional<MeasureId> measure;  // Without one, the metric is the time of the whole run.
  Metric metric = Metric::time;
  std::optional<double> min;
  std::optional<double> max;
  files::Place place;
};

struct Expectation {
  enum class Command : std::uint8_t { check, run };

  files::Place place;
  Command command = Command::check;
  std::optional<ViolationKind> violation;  // It must be reachable. Without one, the verdict must be pass.
  std::optional<ProfileName> profile;      // Without one, the scenario's.
  Settings set;                            // Load the scenario's sources again with these.
  Guarantees assume;                       // Beside the scenario's.
  Guarantees without;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> random;           // So many seeded executions take the place of the search.
  std::optional<std::vector<Outcome>> outcomes;  // The exact set: sorted, each once.
  std::vector<PartialOutcome> allowed;           // Each must match some outcome.
  std::vector<PartialOutcome> forbidden;         // None may match any.
  std::vector<Bound> bounds;
  std::optional<std::string> bottleneck;  // The name of the run's bottleneck must contain this.
};
Spellings spellings(Expectation::Command);

}  // namespace verbcheck::harness
