#include <fmt/core.h>

#include "cli/console.hpp"
#include "files/escape.hpp"
#include "files/input_error.hpp"
#include "files/output.hpp"
#include "files/paths.hpp"

namespace verbcheck::cli {
namespace {

constexpr std::string_view starting_scenario =
    R"(# A scenario to start from. Try `verbcheck check`, `run` and `test` on it, then make it your own.
version: 1
description: A client writes a message and raises a flag; the server checks the message and answers.

# Constants. `--set size=4KiB` replaces one, and any number below may be an expression.
params: {size: 256, rounds: 3}

# Each node has buffers, zeroed and registered. A buffer's name is its address.
nodes:
  a: {buffers: {out: size, answered: 8}}
  b: {buffers: {inbox: size, flag: 8}}

# A connected queue pair on each node. Its completion queues are ab.send and ab.recv.
connections:
  ab: {between: [a, b], send_depth: 4}

threads:
  client:
    node: a
    steps:
      - repeat: rounds
        as: i
        do:
          - fill: {at: out, size: size, byte: i + 1}
          - measure: round_trip   # `run` times this region
            do:
              # `local` is on this node, and `remote` on the peer.
              - write: {qp: ab, local: out, remote: inbox, signaled: false}
              - write: {qp: ab, value: i + 1, remote: flag}
              - poll: ab.send   # take this out, and the send queue fills up
              - await: u64(answered) == i + 1
  server:
    node: b
    steps:
      - repeat: rounds
        as: i
        do:
          - await: u64(flag) == i + 1   # spins until it is true
          - assert: filled(inbox, size, i + 1)
          - write: {qp: ab, value: i + 1, remote: answered}
          - poll: ab.send

# What `verbcheck test` holds. `verbcheck profiles` lists the devices.
expect:
  - {profile: rc, verdict: pass}
  - {profile: rc-relaxed, verdict: assertion}   # there the flag can overtake the message
  - {command: run, verdict: pass, measures: {round_trip: {latency: {max: 10us}}}}
)";

int init(const Arguments& arguments) {
  const std::string path = arguments.operands.empty() ? "scenario.yaml" : arguments.operands.front();
  const bool is_file = !files::is_stream(path);
  if (is_file && files::exists(path))
    throw files::InputError({path}, "this file exists; choose another name");
  files::write_output(path, starting_scenario);
  if (is_file) {
    say(arguments, fmt::format("Wrote {0}. Now try:\n  {1} check {0}\n  {1} check {0} --profile rc-relaxed\n"
                               "  {1} run {0}\n",
                               files::shell_word(path), files::shell_word(arguments.program)));
  }
  return exit_status::pass;
}

}  // namespace

Command init_command() {
  return {"init",
          "Write a commented scenario to start from",
          "FILE is scenario.yaml by default, and - is standard output. An existing file is never replaced.",
          {"FILE", 0, 1},
          {},
          {{"verbcheck init mine.yaml", "Write mine.yaml"}},
          init};
}

}  // namespace verbcheck::cli
