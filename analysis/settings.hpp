// What a benchmark measures, in which unit, and how it was run.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "files/input_error.hpp"
#include "transport/names.hpp"

namespace verbcheck::analysis {

enum class Metric : std::uint8_t { latency, bandwidth, message_rate };
Spellings spellings(Metric);

enum class Unit : std::uint8_t {
  ns,
  us,
  ms,
  seconds,
  bits,
  kilobits,
  megabits,
  gigabits,
  bytes,
  kilobytes,
  megabytes,
  gigabytes,
  kibibytes,
  mebibytes,
  gibibytes,
  messages,
  thousand_messages,
  million_messages,
};
Spellings spellings(Unit);
Metric metric_of(Unit unit);

// Every value of a metric is held and reported in one unit: us, Gb/s or M/s.
Unit unit_of(Metric metric);
double in_common_unit(double value, Unit unit);

enum class LinkLayer : std::uint8_t { infiniband, ethernet };
Spellings spellings(LinkLayer);

// How a benchmark was run. Up to `oversubscription`, each is the scenario's parameter of the same name.
enum class Setting : std::uint8_t {
  size,
  iterations,
  warmup,
  operation,  // An Opcode.
  bidirectional,
  qps,
  pairs,
  depth,
  rx_depth,
  window,
  cq_mod,
  post_list,
  max_inline,
  max_reads,
  ranks,
  nodes,
  nics,  // Of each node.
  leaf,  // NICs on a leaf switch.
  rails,
  oversubscription,
  ranks_per_node,
  service,  // A Service.
  mtu,
  link_layer,  // A LinkLayer.
  unit,        // A Unit: that of a column whose title does not tell.
};
Spellings spellings(Setting);
using Settings = std::map<Setting, std::int64_t>;

// Throws InputError at `place` if the text is no value of that setting.
std::int64_t parse_setting(Setting setting, std::string_view text, const files::Place& place);
std::string format_setting(Setting setting, std::int64_t value);

}  // namespace verbcheck::analysis
