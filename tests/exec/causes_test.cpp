// Public bugs are caught, shrunk to their causes, and replayed.
#include <boost/test/unit_test.hpp>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

struct PublicBug {
  std::string program;
  std::string options;
  std::string kind;
  std::vector<std::string> words;
};

const std::array public_bugs{
    PublicBug{"flag_on_other_qp",
              "",
              "assertion",
              {"late, and WRITE #", "the request that passed it was posted", "<- passes #"}},
    PublicBug{"data_before_established", "", "assertion", {"RDMA_CM_EVENT_ESTABLISHED comes"}},
    PublicBug{"ack_wrong_cq",
              "",
              "deadlock",
              {"waits in ibv_destroy_cq: the count of its events that were taken is"}},
    PublicBug{"peer_dies_in_handshake",
              "",
              "deadlock",
              {"polls for a completion", "a receive waits", "its process has exited"}},
    PublicBug{"post_vs_destroy",
              "",
              "invalid-request",
              {"ibv_post_send is called with a queue pair", " in worker\n", "destroyed by"}},
    PublicBug{
        "mtu_mismatch", "--nodes 2", "completion-error", {"rem_inv_req_err", "path MTU 4096", "has 1024"}},
    PublicBug{"registration_fails",
              "--memlock 1MiB",
              "assertion",
              {"crashed with SIGSEGV", "ibv_reg_mr failed with ENOMEM"}},
    PublicBug{
        "port_flap", "--nodes 2 --fault port-flap", "assertion", {"keeps failing", "1. the port of node"}},
    PublicBug{"key_of_other_device", "--nics 2", "completion-error", {"the key belongs to another device"}},
};

}  // namespace

BOOST_AUTO_TEST_SUITE(causes)

BOOST_FIXTURE_TEST_CASE(each_public_bug_is_caught_shrunk_and_replayed, Shell) {
  for (const auto& [name, options, kind, words] : public_bugs) {
    const int status =
        exec(fmt::format("--repeat 100 --time-limit 60s --json - {} -- {} buggy", options, name));
    BOOST_TEST_INFO_SCOPE(name << ": " << err);
    BOOST_TEST_REQUIRE(status != 0);
    BOOST_TEST(violation().at("kind") == kind);
    for (const std::string& word : words) BOOST_TEST(says(word), word);
    BOOST_TEST(json().at("causes").size() <= 3U);
    BOOST_TEST(json().at("repeatable").get<bool>());

    const files::Json first = json();
    const std::size_t begin = err.find("Replay: ") + std::string_view("Replay: ").size();
    BOOST_TEST(run(err.substr(begin, err.find('\n', begin) - begin) + " --json -") == status);
    for (const char* key : {"digest", "violations", "causes", "guarantees"})
      BOOST_TEST(json().at(key).dump() == first.at(key).dump());
  }
}

BOOST_FIXTURE_TEST_CASE(each_fix_of_a_public_bug_passes, Shell) {
  for (const PublicBug& bug : public_bugs)
    BOOST_TEST(
        exec(fmt::format("--repeat 100 --time-limit 60s {} -- {} fixed", bug.options, bug.program)) == 0,
        bug.program << ": " << err);
}

BOOST_FIXTURE_TEST_CASE(the_guarantee_that_rules_a_failure_out_is_named, Shell) {
  BOOST_TEST(exec("--repeat 20 --json - -- last_word_poll buggy") == 9);
  BOOST_TEST(contains(json().at("guarantees").dump(), "line-order"));
  BOOST_TEST(says("The guarantee line-order"), err);
  BOOST_TEST(exec("--repeat 20 --json - -- post_vs_destroy buggy") == 1);
  BOOST_TEST(json().at("guarantees").empty());
}

BOOST_FIXTURE_TEST_CASE(a_replay_says_where_a_changed_program_diverges, Shell) {
  write("mode", "buggy");
  BOOST_TEST(exec("--repeat 20 --trace t.json -- sh -c 'flag_on_other_qp $(cat mode)'") == 10);
  write("mode", "fixed");
  BOOST_TEST(run(program + " replay t.json --json -") == 3, err);
  BOOST_TEST(json().at("verdict") == "incomplete");
  BOOST_TEST(contains(json().at("divergence").dump(), "flag_on_other_qp.c"));
}

BOOST_FIXTURE_TEST_CASE(a_damaged_trace_is_refused, Shell) {
  BOOST_TEST(exec("--trace t.json -- small_cq fixed") == 0);
  BOOST_TEST(run(program + " replay t.json") == 0, err);
  for (const char* edit : {R"(s/"decisions": \[/&"delay 1",/)", R"(s/"checkpoints": "/&z/)",
                           R"(s/"nodes": 1/"nodes": 0/)", R"(s/"words"/"w"/)"}) {
    BOOST_TEST(run(fmt::format("sed '{}' t.json >bad.json; {} replay bad.json", edit, program)) == 2, edit);
    BOOST_TEST(says("bad.json"), err);
  }
}

BOOST_FIXTURE_TEST_CASE(a_failure_that_does_not_come_back_says_so, Shell) {
  BOOST_TEST(exec("--json - -- sh -c 'ibv_devices; test -e mark || { touch mark; false; }'") == 1);
  BOOST_TEST(!json().at("repeatable").get<bool>());
  BOOST_TEST(says("did not come back"), err);
}

BOOST_FIXTURE_TEST_CASE(gdb_stops_at_the_failure, Shell) {
  BOOST_TEST(exec("--repeat 20 --trace t.json -- post_vs_destroy buggy") == 1);
  BOOST_TEST(run(program + " replay --gdb t.json") == 1);
  BOOST_TEST((contains(out, " in worker (") && contains(out, "post_vs_destroy.c:")), out << err);
}

BOOST_FIXTURE_TEST_CASE(a_page_and_junit_tell_the_failure, Shell) {
  BOOST_TEST(exec("--repeat 20 --html page.html --junit results.xml -- flag_on_other_qp buggy") == 10);
  BOOST_TEST((contains(read("page.html"), "&lt;- passes #") &&
              contains(read("page.html"), "while (*flag != round)")));
  BOOST_TEST((contains(read("results.xml"), "<failure") && contains(read("results.xml"), "Replay: ")));
  BOOST_TEST(exec("--junit results.xml -- true") == 3);
  BOOST_TEST(contains(read("results.xml"), "nothing was tested"));
}

BOOST_FIXTURE_TEST_CASE(notes_of_any_seed_are_shown_after_a_pass, Shell) {
  BOOST_TEST(exec("--repeat 3 --json - -- sh -c 'ibv_devices; test $VERBCHECK_SEED != 1 || misuse "
                  "no-attribute; true'") == 0);
  BOOST_TEST(says("ibv_modify_qp failed with EINVAL"), err);
  BOOST_TEST(contains(json().at("warnings").dump(), "forget_attribute"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
