// Limits and signals end every command. The work here would never end by itself, so no test needs a clock.
#include <boost/test/unit_test.hpp>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

class Stopping : public Shell {
 public:
  Stopping() {
    write("endless.yaml",
          "version: 1\nparams: {n: 1}\nnodes: {a: {buffers: {x: 8}}}\n"
          "threads: {t: {node: a, steps: [{while: n > 0, do: [store: {at: x, value: u64(x) + 1}]}]}}\n");
    run(0, "mkfifo silent");
  }

  // Opening the pipe waits until the command reads it, and then nothing comes.
  Ran signal_while_loading(const std::string& command, const std::string& signal) const {
    return run(3, "verbcheck " + command + " & exec 3>silent; kill -" + signal + " $!; wait $!");
  }
};

BOOST_FIXTURE_TEST_SUITE(stopping, Stopping)

BOOST_AUTO_TEST_CASE(a_signal_ends_a_command_that_looks_at_no_flag) {
  for (const std::string command :
       {"check", "run", "test", "replay", "compare --profile rc", "calibrate -o p.yaml"}) {
    const files::Json json =
        signal_while_loading(command + " silent --json -", command == "run" ? "INT" : "TERM").json();
    BOOST_TEST(json.at("verdict") == "incomplete");
    BOOST_TEST(json.at("cut_off") == "interrupted");
  }
  const Ran exec = signal_while_loading("exec --cluster silent --json - -- true", "TERM");
  BOOST_TEST(exec.json().at("cut_off") == "interrupted");
  run(1, "test -e p.yaml");
  CHECK_CONTAINS(signal_while_loading("test silent --junit -", "TERM").out, "errors=\"1\"");
}

BOOST_AUTO_TEST_CASE(a_time_limit_covers_loading) {
  for (const std::string command : {"check", "run", "compare --profile rc", "calibrate -o p.yaml"})
    CHECK_CONTAINS(run(3, "verbcheck " + command + " silent --time-limit 10ms").out, "time limit of 10 ms");
  for (const std::string command :
       {"test --time-limit 10ms silent", "exec --time-limit 10ms --cluster silent -- true"})
    CHECK_CONTAINS(run(3, "verbcheck " + command).err, "silent: nothing came from it");
}

BOOST_AUTO_TEST_CASE(an_output_that_nothing_reads_is_given_up) {
  write("short.yaml", "version: 1\nnodes: {a: {}}\nthreads: {t: {node: a, steps: [cpu_fence]}}\n");
  for (const std::string command : {"check short.yaml", "run endless.yaml", "exec"}) {
    const std::string program = command == "exec" ? " -- true" : "";
    CHECK_CONTAINS(run(3, "verbcheck " + command + " --json silent --time-limit 200ms" + program).err,
                   "silent: nothing reads it");
  }
  // The first output shows that the command has begun to report. The others are still written.
  run(3,
      "mkfifo report; verbcheck test short.yaml --json silent --junit junit.xml >report & "
      "exec 3<report; read -r line <&3; kill -TERM $!; wait $!");
  CHECK_CONTAINS(read("junit.xml"), "short.yaml");
}

BOOST_AUTO_TEST_CASE(a_full_pipe_is_given_up) {
  run(3,
      "exec 3<>silent; dd if=/dev/zero of=silent bs=4096 oflag=nonblock 2>/dev/null; "
      "verbcheck check endless.yaml --time-limit 10ms --json result.json >&3 2>&3");
  CHECK_CONTAINS(read("result.json"), "time limit");
}

BOOST_AUTO_TEST_CASE(a_time_limit_covers_a_whole_sweep) {
  const Ran ran = run(3, "verbcheck run endless.yaml --sweep n=1..10000:+1 -j 1 --time-limit 1s --json -");
  BOOST_TEST(ran.json().at("verdict") == "incomplete");
  BOOST_TEST(ran.json().at("cut_off") == "the time limit of 1 s was reached");
}

BOOST_AUTO_TEST_CASE(a_worker_that_looks_at_no_flag_is_ended_at_its_limit) {
  write("stuck.yaml",
        "version: 1\nnetwork: {platform: silent}\nnodes: {a: {}}\nthreads: {t: {node: a, steps: [compute: "
        "1us]}}\n"
        "expect: [{command: run, verdict: pass}, {verdict: pass}]\n");
  const files::Json counts =
      run(3, "verbcheck test stuck.yaml -j 1 --time-limit 1s --json -").json().at("counts");
  BOOST_TEST(counts.at("incomplete") == 1);
  BOOST_TEST(counts.at("passed") == 1);
  CHECK_CONTAINS(signal_while_loading("test stuck.yaml -j 1", "TERM").out, "2 incomplete");
  BOOST_TEST(signal_while_loading("run stuck.yaml --json -", "TERM").json().at("scenario") == "stuck.yaml");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_CASE(every_warning_is_in_every_output_of_test, Shell) {
  write("idle.yaml",
        "version: 1\nnodes: {a: {buffers: {x: 8}}}\nthreads:\n  t:\n    node: a\n    steps:\n"
        "      - {if: u64(x) == 1, then: [assert: u64(x) == 7]}\n"
        "      - {if: u64(x) == 2, then: [assert: u64(x) == 8]}\n");
  const Ran ran = run(0, "verbcheck test -q idle.yaml --junit junit.xml --json result.json");
  for (const std::string& output : {ran.out, read("junit.xml"), read("result.json")}) {
    for (const char* place : {"idle.yaml:7", "idle.yaml:8"}) CHECK_CONTAINS(output, place);
    CHECK_CONTAINS(output, "no execution reaches");
  }
}

}  // namespace
}  // namespace verbcheck::tests
