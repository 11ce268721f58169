// How the CPU time and the memory of reading a file grow with its size. It exits with 1 if ten times the size
// takes more than 12 times either. Each reading is a new process, as a user's is, and its start is not
// counted.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "analysis/reader.hpp"
#include "files/escape.hpp"
#include "harness/scenario.hpp"
#include "support/scratch.hpp"

namespace verbcheck {
namespace {

constexpr int growth = 10;
constexpr double allowed_growth = 12;
constexpr int round_count = 9;

// `pattern` for each number below `count`, which it may name {0}. {1} is the next, going round.
std::string each(int count, std::string_view pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, (i + 1) % count);
  return text;
}

std::string long_thread(int steps) {
  return "version: 1\nnodes: {a: {buffers: {data: 4KiB}}, b: {buffers: {data: 4KiB}}}\n"
         "connections: {ab: {between: [a, b]}}\nthreads:\n  t:\n    node: a\n    steps:\n" +
         each(steps / 2,
              "    - write: {{qp: ab, value: v + {0}, remote: data + 8}}\n    - set: {{v: u64(data)}}\n");
}

std::string ring_as_groups(int nodes) {
  return fmt::format("version: 1\nparams: {{n: {}}}\n", nodes) +
         "nodes: {rank: {count: n, buffers: {data: 4KiB}}}\n"
         "connections: {link: {count: n, between: [rank(index), rank((index + 1) % n)]}}\n"
         "threads: {w: {count: n, node: rank(index), steps: [\n"
         "  {write: {qp: link(index), local: data, remote: data}}, {poll: link(index).send}]}}\n";
}

std::string ring_written_out(int nodes) {
  return "version: 1\nparams:\n" + each(nodes, "  size{0}: 64\n") + "nodes:\n" +
         each(nodes, "  n{0}: {{buffers: {{data: size{0}}}}}\n") + "connections:\n" +
         each(nodes, "  c{0}: {{between: [n{0}, n{1}]}}\n") + "procedures:\n" +
         each(nodes,
              "  p{0}: {{steps: [{{write: {{qp: c{0}, local: data, remote: data}}}}, {{signal: s{0}}}]}}\n") +
         "threads:\n" +
         each(nodes, "  t{0}: {{node: n{0}, steps: [{{call: p{0}}}, {{wait_signal: s{1}}}]}}\n") +
         "observe:\n" + each(nodes, "  o{0}: u64(n{0}.data)\n");
}

const std::string banner =
    "RDMA_Write BW Test\nNumber of qps : 1\nTX depth : 128\n"
    "#bytes #iterations BW peak[MB/sec] BW average[MB/sec]\n";
const std::string row = "1{0} 5000 2100.00 2000.00\n";

std::string one_table(int rows) { return banner + each(rows, row); }
std::string many_runs(int rows) { return each(rows, banner + row); }
std::string csv(int rows) { return "benchmark,size,latency_us\n" + each(rows, "ib_read_lat,{0},1.5\n"); }

std::string appended_results(int count) {
  return each(count, R"({{"format": 1, "scenario": "s.yaml", "verdict": "pass", "params": {{"size": {0}}},
"measures": {{"m": {{"passes": 1, "bytes": 8, "messages": 1, "time_ns": 9, "latency_p50_ns": 9}}}}}}
)");
}

struct Case {
  std::string_view name;
  int size;
  std::string (*make)(int);
  std::string_view reader;
};

constexpr Case cases[] = {{"Steps of one thread", 2'000, long_thread, "scenario"},
                          {"Nodes of a ring, as groups", 1'024, ring_as_groups, "scenario"},
                          {"Nodes of a ring, each written out", 300, ring_written_out, "scenario"},
                          {"Rows of a perftest table", 5'000, one_table, "measured"},
                          {"perftest runs in a log", 2'000, many_runs, "measured"},
                          {"Rows of CSV", 5'000, csv, "measured"},
                          {"Results, one after another", 2'000, appended_results, "measured"}};

struct Cost {
  double milliseconds = 0;
  double mebibytes = 0;
};

// Of the process, without its code, which is paged in as it runs.
double peak_mebibytes() {
  const std::string status = tests::content_of("/proc/self/status");
  const auto field = [&](const std::string& key) {
    return std::stod(status.substr(status.find(key) + key.size()));
  };
  return (field("VmHWM:") - field("RssFile:")) / 1024;
}

int read_and_print_cost(std::string_view reader, const std::string& path) {
  const double before = peak_mebibytes();
  const std::clock_t start = std::clock();
  if (reader == "scenario") {
    harness::load_scenario(path);
  } else if (!analysis::read_measurements(files::read_text(path, ByteCount{64} << 20)).unread.empty()) {
    return 1;
  }
  fmt::print("{} {}\n", 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
             peak_mebibytes() - before);
  return 0;
}

Cost cost_of(std::string_view reader, const std::string& path) {
  const std::string command = fmt::format("/proc/{}/exe {} {}", ::getpid(), reader, files::shell_word(path));
  FILE* child = ::popen(command.c_str(), "r");
  Cost now;
  if (child == nullptr || std::fscanf(child, "%lf %lf", &now.milliseconds, &now.mebibytes) != 2 ||
      ::pclose(child) != 0) {
    throw std::runtime_error("could not read " + path);
  }
  return now;
}

struct Round {
  double time_growth() const { return large.milliseconds / small.milliseconds; }

  Cost small;  // A mean.
  Cost large;
};

// Both sizes get the same time, side by side, since a shared machine's speed changes within seconds.
Round one_round(std::string_view reader, const std::string& small_file, const std::string& large_file) {
  Round round;
  for (int run = 0; run < growth; ++run) {
    if (run == growth / 2) round.large = cost_of(reader, large_file);
    const Cost small = cost_of(reader, small_file);
    round.small.milliseconds += small.milliseconds / growth;
    round.small.mebibytes += small.mebibytes / growth;
  }
  return round;
}

bool grows_in_proportion(const Case& tried) {
  const tests::Scratch scratch;
  const std::string small_file = scratch.write("small", tried.make(tried.size));
  const std::string large_file = scratch.write("large", tried.make(growth * tried.size));
  std::array<Round, round_count> rounds;
  for (Round& round : rounds) round = one_round(tried.reader, small_file, large_file);
  std::ranges::sort(rounds, {}, &Round::time_growth);
  const auto [small, large] = rounds[round_count / 2];
  const double time = large.milliseconds / small.milliseconds;
  const double memory = large.mebibytes / small.mebibytes;
  fmt::print("{:<34} {:>6} {:>6}  {:6.1f} {:6.1f} ms {:4.1f}x  {:5.1f} {:5.1f} MiB {:4.1f}x\n", tried.name,
             tried.size, growth * tried.size, small.milliseconds, large.milliseconds, time, small.mebibytes,
             large.mebibytes, memory);
  return std::max(time, memory) <= allowed_growth;
}

}  // namespace
}  // namespace verbcheck

int main(int count, char** arguments) {
  using namespace verbcheck;
  if (count == 3) return read_and_print_cost(arguments[1], arguments[2]);
  return std::ranges::count_if(cases, grows_in_proportion) == std::ssize(cases) ? 0 : 1;
}
