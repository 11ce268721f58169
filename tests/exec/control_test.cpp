// A seed fixes a run, time is simulated, and a hang is a deadlock.
#include <boost/test/unit_test.hpp>
#include <sys/eventfd.h>

#include <csignal>
#include <set>
#include <sstream>

#include "files/descriptor.hpp"
#include "shell.hpp"

namespace verbcheck::tests {
namespace {

struct Control : Shell {
  std::vector<std::string> ways_of(const std::string& name) {
    BOOST_TEST_REQUIRE(exec("-- " + name) == 0, err);
    std::istringstream lines(out);
    return {std::istream_iterator<std::string>(lines), {}};
  }

  std::string digest() const {
    return files::parse_json({"result", read("result.json")}).at("digest").get<std::string>();
  }

  // Any process that has the word among its arguments.
  bool soon_all_are_gone(const std::string& word) {
    return run(fmt::format(
               "timeout 30 sh -c 'while grep -qs [{}]{} /proc/[0-9]*/cmdline; do sleep 0.05; done'", word[0],
               word.substr(1))) == 0;
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(control)

BOOST_FIXTURE_TEST_CASE(each_way_to_wait_ends_and_repeats_exactly, Control) {
  const std::vector<std::string> ways = ways_of("waits");
  BOOST_TEST(ways.size() >= 19U);
  for (const std::string& way : ways) {
    BOOST_TEST_INFO_SCOPE(way);
    const std::string arguments = "--seed 2 --no-shrink --time-limit 100s --json result.json -- waits " + way;
    BOOST_TEST(exec(arguments) == 0, err);
    BOOST_TEST(!says("may not repeat"), err);
    const std::pair first{digest(), out};
    BOOST_TEST(exec(arguments) == 0, err);
    BOOST_TEST(first.first == digest());
    BOOST_TEST(first.second == out);
  }
}

BOOST_FIXTURE_TEST_CASE(a_hot_rdtsc_is_rewritten_and_still_repeats, Control) {
  for (const std::string name : {"counter", "counter_at_a_fixed_address"}) {
    for (const std::string& way : ways_of(name)) {
      BOOST_TEST_INFO_SCOPE(name << " " << way);
      BOOST_TEST(exec(fmt::format("--no-shrink -- {} {}", name, way)) == 0, err);
      const std::string first = out;
      BOOST_TEST(exec(fmt::format("--no-shrink -- {} {}", name, way)) == 0, err);
      BOOST_TEST(first == out);
    }
  }
}

BOOST_FIXTURE_TEST_CASE(seeds_differ_and_jobs_change_nothing, Control) {
  std::set<std::string> digests;
  std::string outputs;
  for (int seed = 0; seed < 4; ++seed) {
    BOOST_TEST(exec(fmt::format("--seed {} --json result.json -- waits asks_who_it_is", seed)) == 0, err);
    digests.insert(digest());
    outputs += out;
  }
  BOOST_TEST(digests.size() == 4U);
  const std::string last = digest();
  BOOST_TEST(exec("--repeat 4 --jobs 3 --json result.json -- waits asks_who_it_is") == 0, err);
  BOOST_TEST(out == outputs);
  BOOST_TEST(digest() == last);
}

BOOST_FIXTURE_TEST_CASE(jobs_report_the_first_seed_that_fails, Control) {
  BOOST_TEST(
      exec("--repeat 40 --jobs 3 --json - -- sh -c 'ibv_devices >/dev/null; test $VERBCHECK_SEED -lt 7'") ==
      1);
  BOOST_TEST(json().at("seed") == 7);
  BOOST_TEST(json().at("runs") == 8);
}

BOOST_FIXTURE_TEST_CASE(jobs_take_turns_at_a_fixed_port, Control) {
  const std::string both =
      "ibv_rc_pingpong -n 5 -p 29871 & sleep 1; ibv_rc_pingpong -n 5 -p 29871 127.0.0.1 && wait $!";
  BOOST_TEST(exec("--repeat 12 --jobs 3 -- sh -c '" + both + "'") == 0, err);
}

BOOST_FIXTURE_TEST_CASE(a_sleep_takes_simulated_time, Control) {
  BOOST_TEST(exec("--time-limit 60s --json - -- sh -c 'ibv_devices; sleep 100000'") == 0);
  BOOST_TEST(json().at("time_ns").get<double>() == 1e14, boost::test_tools::tolerance(1e-6));
}

BOOST_FIXTURE_TEST_CASE(each_way_to_hang_is_a_deadlock_with_its_stack, Control) {
  for (const std::string& way : ways_of("failures")) {
    if (!way.starts_with("hangs_")) continue;
    BOOST_TEST_INFO_SCOPE(way);
    BOOST_TEST_REQUIRE(exec("--no-shrink --time-limit 100s --json - -- failures " + way) == 1, err);
    BOOST_TEST(violation().at("kind") == "deadlock");
    BOOST_TEST(violation().at("calls").size() == 1U);
    BOOST_TEST(says(" in " + way + "\n"), err);
  }
}

BOOST_FIXTURE_TEST_CASE(many_pollers_get_few_turns_and_miss_nothing, Control) {
  for (const std::string& way : ways_of("pollers")) {
    if (way.starts_with("hangs_")) continue;
    BOOST_TEST_INFO_SCOPE(way);
    const std::string arguments = "--no-shrink --time-limit 100s --json result.json -- pollers " + way;
    BOOST_TEST(exec(arguments) == 0, err);
    const std::string first = digest();
    BOOST_TEST(exec(arguments) == 0, err);
    BOOST_TEST(first == digest());
  }
}

BOOST_FIXTURE_TEST_CASE(many_pollers_hide_no_hang, Control) {
  BOOST_TEST_REQUIRE(exec("--no-shrink --time-limit 100s --json - -- pollers hangs_among_many") == 1, err);
  BOOST_TEST(violation().at("kind") == "deadlock");
}

BOOST_FIXTURE_TEST_CASE(a_friendly_run_makes_no_poller_late, Control) {
  BOOST_TEST_REQUIRE(exec("--friendly -- pollers sees_a_flag_while_the_device_works") == 0, err);
  BOOST_TEST(std::stod(out) < 20e-6);
}

BOOST_FIXTURE_TEST_CASE(a_timer_that_ticks_hides_no_hang, Control) {
  BOOST_TEST_REQUIRE(exec("--no-shrink --time-limit 100s --json - -- failures stalls_beside_a_timer") == 1,
                     err);
  BOOST_TEST(violation().at("kind") == "deadlock");
}

BOOST_FIXTURE_TEST_CASE(the_stall_limit_is_simulated_time, Control) {
  BOOST_TEST(exec("--stall-limit 20s --no-shrink -- waits times_out") == 1);
  BOOST_TEST(says("for 20 s threads have only waited"), err);
}

BOOST_FIXTURE_TEST_CASE(a_switch_at_a_lock_finds_a_cycle, Control) {
  BOOST_TEST(exec("--friendly -- failures locks_in_two_orders") == 0, err);
  BOOST_TEST_REQUIRE(exec("--repeat 100 --json - -- failures locks_in_two_orders") == 1, err);
  for (const files::Json& call : files::Json(violation().at("calls")))
    BOOST_TEST(call.at("stack").at(0).at("line").get<std::int64_t>() == blamed_line("failures"));
  BOOST_TEST(violation().at("calls").size() == 2U);
  BOOST_TEST(json().at("causes").at(0).at("kind") == "thread-switch");
}

BOOST_FIXTURE_TEST_CASE(the_time_limit_lists_the_threads, Control) {
  BOOST_TEST(exec("--time-limit 1s --json - -- failures naps_for_ever") == 3);
  BOOST_TEST(json().at("verdict") == "incomplete");
  BOOST_TEST(says(" in naps_for_ever\n"), err);
}

BOOST_FIXTURE_TEST_CASE(a_crash_shows_its_stack, Control) {
  for (const auto& [way, signal] : {std::pair{"asserts", SIGABRT}, {"overflows_its_stack", SIGSEGV}}) {
    BOOST_TEST_REQUIRE(
        exec(fmt::format("--json - -- sh -c 'ulimit -c 0; failures {}; exit $?'", way)) == 128 + signal, err);
    BOOST_TEST(violation().at("calls").at(0).at("stack").at(0).at("function") == way);
  }
}

BOOST_FIXTURE_TEST_CASE(the_use_of_a_destroyed_object_names_both_calls, Control) {
  for (const auto& [way, words] :
       {std::pair{"polls_a_destroyed_cq", "ibv_poll_cq is called with a CQ"},
        {"polls_after_closing", "ibv_poll_cq is called with a device context"},
        {"deregisters_twice", "ibv_dereg_mr is called with a region"},
        {"listens_on_a_destroyed_id", "rdma_listen is called with an rdma_cm_id"}}) {
    BOOST_TEST_REQUIRE(exec(fmt::format("--json - -- failures {}", way)) == 1, err);
    BOOST_TEST(violation().at("kind") == "invalid-request");
    BOOST_TEST(says(words), err);
    BOOST_TEST(violation().at("calls").at(1).at("stack").at(0).at("function") == way);
  }
}

BOOST_FIXTURE_TEST_CASE(what_escapes_control_goes_on_and_is_named, Control) {
  for (const auto& [arguments, words] :
       {std::pair{"-- failures counts_while_it_spins", "counts its passes"},
        {"-- sh -c 'ibv_devices; mkfifo fifo; echo 1 >fifo & cat fifo'", "such as opening a FIFO"},
        {"-- sh -c 'unlinked && small_cq fixed'", "unlinked runs outside control"},
        {"-- failures sends_more_than_fits", "more than its window"},
        {"-- failures stops_itself", "not simulated"},
        {"-- unlinked small_cq fixed", "runs outside control"},
        {"--real-time -- small_cq fixed", "threads run freely"}}) {
    BOOST_TEST_INFO_SCOPE(arguments);
    BOOST_TEST(exec(fmt::format("--time-limit 60s --json - {}", arguments)) == 0, err);
    BOOST_TEST(!json().at("repeatable").get<bool>());
    BOOST_TEST(says(words), err);
  }
}

BOOST_FIXTURE_TEST_CASE(a_wait_for_input_is_no_deadlock, Control) {
  BOOST_TEST(run("(sleep 0.5; echo late) | " + program + " exec -- sh -c 'ibv_devices >/dev/null; cat'") == 0,
             err);
  BOOST_TEST(out == "late\n");
  BOOST_TEST(run("(sleep 0.5; echo late) | " + program + " exec -- failures polls_its_input") == 0, err);
}

BOOST_FIXTURE_TEST_CASE(an_inherited_eventfd_does_not_make_all_others_lead_outside, Control) {
  const files::Descriptor inherited(eventfd(0, 0));
  BOOST_TEST(exec("--json - -- waits waits_on_an_eventfd") == 0, err);
  BOOST_TEST(json().at("repeatable").get<bool>());
}

BOOST_FIXTURE_TEST_CASE(a_cleared_environment_loses_nothing, Control) {
  BOOST_TEST(exec("--json - -- sh -c 'env -i $(command -v small_cq) fixed'") == 0, err);
  BOOST_TEST(json().at("repeatable").get<bool>());
}

BOOST_FIXTURE_TEST_CASE(nothing_is_left_behind, Control) {
  const std::string word = fmt::format("orphan{}", getpid());
  const std::string orphan =
      fmt::format("-- sh -c '(setsid sh -c \"while sleep 1; do :; done\" {} &); sleep 1; ", word);
  BOOST_TEST(exec(orphan + "small_cq fixed'") == 0);
  BOOST_TEST(says("was still there after the command had ended, and was killed"), err);
  BOOST_TEST(soon_all_are_gone(word));
  BOOST_TEST(exec(orphan + "unsignaled_stall buggy'") == 1);
  BOOST_TEST(soon_all_are_gone(word));
  BOOST_TEST(exec(orphan + "kill -TERM $PPID; exec sleep 100'") == 128 + SIGTERM);
  BOOST_TEST(soon_all_are_gone(word));
  BOOST_TEST(exec(orphan + "kill -KILL $PPID; exec sleep 100'") == 128 + SIGKILL);
  BOOST_TEST(soon_all_are_gone(word));
  run(program + " exec " + orphan +
      "touch ready; failures naps_for_ever' & timeout 60 sh -c 'until test -e ready; do sleep 0.05; done'; "
      "kill -KILL $!");
  BOOST_TEST(soon_all_are_gone(word));
  // The whole process group, as CI systems do, while a process of another session has the turn.
  run(fmt::format("timeout -s KILL 1 {} exec -- setsid -w sh -c 'while :; do n=$((n + 1)); done' {}", program,
                  word));
  BOOST_TEST(soon_all_are_gone(word));
}

BOOST_FIXTURE_TEST_CASE(sanitizers_work, Control) {
  for (const char* name :
       {"with_address is_correct", "with_thread is_correct", "with_address ends_cleanly"}) {
    BOOST_TEST(exec(fmt::format("--repeat 3 --time-limit 60s --json - -- {}", name)) == 0, err);
    BOOST_TEST(json().at("repeatable").get<bool>(), err);
  }
  BOOST_TEST(exec("--no-shrink --time-limit 60s -- with_address leaks") != 0);
  BOOST_TEST(says("77 byte(s) leaked"), err);
  BOOST_TEST(exec("--no-shrink --time-limit 60s -- with_thread races") != 0);
  BOOST_TEST(says("ThreadSanitizer: data race"), err);
  BOOST_TEST(exec("--no-shrink --time-limit 60s -- with_thread hangs") == 1);
  BOOST_TEST(says("deadlock"), err);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
