// What `verbcheck run` and `verbcheck check` write with --json, read back.
#pragma once

#include <set>

#include "analysis/measurements.hpp"
#include "files/text.hpp"
#include "transport/measures.hpp"

namespace verbcheck::analysis {

using NamedOutcome = std::map<std::string, std::int64_t>;

struct Result {
  std::string source;
  std::string scenario;
  Parameters parameters;
  bool is_search = false;
  bool is_exhaustive = false;
  bool on_hardware = false;
  std::string verdict;
  std::vector<std::string> violation_kinds;
  // With how often each was seen, or 0 where that is unknown.
  std::map<NamedOutcome, std::uint64_t> outcomes;
  std::vector<Measure> measures;
  std::set<std::pair<std::string, Metric>> undetermined;  // By measure.
  Settings link;                                          // The MTU and the link layer of a real device.
};

// One result, or the several of a sweep or a loop. Empty if the file is not one of ours; InputError if it is
// damaged.
std::vector<Result> read_results(const files::TextFile& file);

// In the metric's unit. The latency is the median pass's.
double value_of(const Measure& measure, Metric metric);

enum class Metrics : std::uint8_t {
  primary,  // A stream's bandwidth, and the latency of anything else.
  all,
};

// A sweep for each measure and metric, with a row for each result.
Measurements measurements_in(const std::vector<Result>& results, Metrics metrics);

}  // namespace verbcheck::analysis
