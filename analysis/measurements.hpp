// What a measured file holds, whichever program wrote it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/benchmark.hpp"
#include "transport/ids.hpp"

namespace verbcheck::analysis {

using Parameters = std::map<std::string, std::int64_t>;

// What a benchmark's scenario takes in order to run with these settings.
Parameters parameters_for(const Settings& settings);

struct Row {
  int line = 0;
  ByteCount size = 0;
  double value = 0;              // Above 0, in the unit of its sweep's metric.
  Parameters parameters;         // What the scenario needs to do the same.
  bool is_undetermined = false;  // Of a simulated run: it rests on costs that its profile leaves open.
};

enum class Reason : std::uint8_t { option, file_name, other_columns, tool_default, profile };
Spellings spellings(Reason);

// A setting that the file does not give, with the value that was assumed.
struct Assumption {
  std::string name;
  std::string value;
  Reason reason{};

  bool operator==(const Assumption&) const = default;
};

// Rows that differ in little but the size.
struct Sweep {
  std::string source;
  std::string title;     // "ib_write_bw, qps 8": the benchmark, and where it was not run as by default.
  std::string scenario;  // The name of a built-in one, or a path.
  std::string measure;   // Named only in our own results: a benchmark's scenario has just one.
  Metric metric{};
  bool is_median = false;  // Of a latency: it is not the mean.
  Settings settings;
  std::vector<Assumption> assumptions;
  std::vector<std::string> caveats;  // What the run did that the simulation does not.
  std::vector<Row> rows;
  // Of a collective: how its title begins. The rest is the network that the user has stated.
  std::optional<std::string> job;
};

struct Notice {
  files::Place place;
  std::string text;

  bool operator==(const Notice&) const = default;
};

// One device from `ibv_devinfo -v`. The port is its first active one, or else its first.
struct DeviceInfo {
  std::string source;
  std::string name;
  std::optional<std::uint64_t> max_queue_depth;
  std::optional<std::uint64_t> max_cq_depth;
  std::optional<std::uint64_t> max_gather;
  std::optional<std::uint64_t> max_reads;
  std::optional<std::uint64_t> max_regions;
  std::optional<bool> atomics;

  struct Port {
    bool active = false;
    std::optional<ByteCount> max_message;
    std::optional<ByteCount> mtu;
    std::optional<LinkLayer> link_layer;
    std::optional<double> link_gigabits;  // The data rate, after line coding.
  } port;
};

struct Measurements {
  std::vector<Sweep> sweeps;
  std::vector<DeviceInfo> devices;
  std::vector<Notice> unread;  // Each line that looks like a row and gave none, with the cause.
  std::vector<Notice> notes;

  void add(Measurements more);
};

// Outside these bounds a value is a mistake, and its errors would overflow.
inline bool is_plausible(double value) { return value >= 1e-12 && value <= 1e12; }

// The same for equal rows, however their file was named or saved.
std::string digest_of(const Sweep& sweep);

}  // namespace verbcheck::analysis
