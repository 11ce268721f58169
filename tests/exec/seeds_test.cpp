// The program for the next seed is loaded while a seed runs, which no run may notice.
#include <boost/test/unit_test.hpp>

#include "cli/exec/loading_ahead.hpp"
#include "shell.hpp"

namespace verbcheck::tests {

using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(seeds)

BOOST_FIXTURE_TEST_CASE(runs_do_not_overlap, Shell) {
  const std::string script = " sh -c 'mkdir only-one && ibv_devices >/dev/null && rmdir only-one'";
  for (const std::string launcher : {"", "env", "unlinked"}) {
    BOOST_TEST_INFO_SCOPE(launcher);
    BOOST_TEST(exec("--repeat 12 --json - -- " + launcher + script) == 0, err);
    BOOST_TEST(json().at("runs") == 12);
  }
}

BOOST_FIXTURE_TEST_CASE(a_static_launcher_is_not_taken_for_the_program_of_its_name, Shell) {
  BOOST_TEST_REQUIRE(run("mkdir bin && cp $(command -v unlinked) bin/sh") == 0, err);
  const std::string command =
      " exec --repeat 12 -- sh --become /bin/sh -c 'ibv_devices >/dev/null; echo ended'";
  BOOST_TEST(run("PATH=$PWD/bin:$PATH " + program + command) == 0, err);
  std::string in_order;
  for (int seed = 0; seed < 12; ++seed) in_order += "launched\nended\n";
  BOOST_TEST(out == in_order);
}

BOOST_FIXTURE_TEST_CASE(a_run_that_lists_processes_sees_no_other, Shell) {
  for (const std::string first_seed : {"0", "1", "2"}) {
    BOOST_TEST_INFO_SCOPE(first_seed);
    write("count", "ibv_devices >/dev/null; test $VERBCHECK_SEED -lt " + first_seed +
                       " && echo 1 || { cd /proc; grep -als '^sh.count' [0-9]*/cmdline >$OLDPWD/found; wc -l "
                       "<$OLDPWD/found; }");
    BOOST_TEST(exec("--repeat 6 -- sh count") == 0, err);
    BOOST_TEST(out == "1\n1\n1\n1\n1\n1\n");
  }
}

BOOST_FIXTURE_TEST_CASE(each_run_reads_the_whole_input, Shell) {
  write("input", "a\nb\n");
  BOOST_TEST(exec("--repeat 5 -- sh -c 'read x; ibv_devices >/dev/null; read y; printf $x$y' <input") == 0,
             err);
  BOOST_TEST(out == "ababababab");
}

BOOST_FIXTURE_TEST_CASE(results_are_those_of_one_core, Shell) {
  const std::string arguments = " --repeat 6 --json result.json -- waits asks_who_it_is";
  const auto digest = [&] { return files::parse_json({"result", read("result.json")}).at("digest"); };
  BOOST_TEST(exec("--jobs 1" + arguments) == 0, err);
  const std::pair alone{out, digest()};
  BOOST_TEST(exec(arguments) == 0, err);
  BOOST_TEST(out == alone.first);
  BOOST_TEST(digest() == alone.second);
}

BOOST_FIXTURE_TEST_CASE(no_seed_starts_after_one_has_failed, Shell) {
  BOOST_TEST(exec("--repeat 9 --no-shrink -- sh -c 'printf $VERBCHECK_SEED; ibv_devices >/dev/null; "
                  "test $VERBCHECK_SEED -lt 4'") == 1);
  BOOST_TEST(out == "01234");
}

BOOST_AUTO_TEST_CASE(loading_ahead_ends_when_waiting_for_a_core_costs_more) {
  cli::LoadingAhead ahead;
  cli::LoadingAhead::Clock::time_point now(1s);
  const auto run_seeds = [&](int count, std::chrono::microseconds wait_for_core) {
    for (int seed = 0; seed < count; ++seed) {
      ahead.note_start(1ms, now += wait_for_core);
      ahead.note_end(now += 2ms);
    }
  };
  for (int round = 0; round < 100; ++round) {
    run_seeds(20, 100us);
    run_seeds(1, 10ms);
  }
  BOOST_TEST(ahead.is_on());
  run_seeds(10, 4ms);
  BOOST_TEST(!ahead.is_on());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
