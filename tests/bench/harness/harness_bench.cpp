// The interpreter's cost for a post and its poll, beside the same two operations made by C++. All times are
// CPU time, the least of several runs.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <functional>

#include "harness/scenario.hpp"
#include "transport/transport.hpp"

namespace verbcheck {
namespace {

constexpr int pairs = 10'000;

class IdleTransport final : public Transport {
 public:
  [[gnu::noinline]] Reply perform(const Operation& operation, Site) override {
    asm volatile("" : : "r"(&operation) : "memory");
    return {.value = 1};
  }
};

double least_seconds(const std::function<void()>& work) {
  double least = 1e9;
  for (int run = 0; run < 100; ++run) {
    const std::clock_t start = std::clock();
    work();
    least = std::min(least, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return least;
}

harness::Scenario load(const std::string& text) { return harness::load_scenario({{"bench.yaml", text}}); }

std::string with_steps(const std::string& steps) {
  return "version: 1\n"
         "nodes: {a: {buffers: {data: 4KiB}}, b: {buffers: {data: 4KiB}}}\n"
         "connections: {ab: {between: [a, b]}, lanes: {count: 4, between: [a, b]}}\n"
         "threads:\n  t:\n    node: a\n    steps:\n" +
         steps;
}

void report_pair(std::string_view name, const std::function<void()>& work) {
  fmt::print("  {:<44} {:6.1f} ns\n", name, least_seconds(work) * 1e9 / pairs);
}

void time_interpreted(std::string_view name, const std::string& body) {
  const auto program =
      load(with_steps(fmt::format("    - {{repeat: {}, as: i, do: [{}]}}", pairs, body))).program;
  report_pair(name, [&] {
    IdleTransport transport;
    program->drive({}, transport);
  });
}

void time_native() {
  report_pair("C++, no interpreter", [] {
    IdleTransport transport;
    for (int i = 0; i < pairs; ++i) {
      transport.perform(op::PostSend{.request = {.local = {{{}, 64}}, .remote = {BufferId{1}}}}, {});
      transport.perform(op::Poll{}, {});
    }
  });
}

}  // namespace
}  // namespace verbcheck

int main() {
  using namespace verbcheck;
  fmt::print("A post and its poll, against a transport that does nothing\n");
  time_native();
  time_interpreted("constant arguments",
                   "{write: {qp: ab, local: data, remote: data, size: 64}}, {poll: ab.send}");
  time_interpreted("computed address, completion checked",
                   "{write: {qp: ab, local: data, remote: data + i % 64 * 64, size: 64, id: i}},"
                   "{poll: {cq: ab.send, as: wc}}, {assert: wc.ok}");
  time_interpreted("queue pair picked at run time",
                   "{write: {qp: lanes(i % 4), local: data, remote: data}}, {poll: lanes(i % 4).send}");
}
