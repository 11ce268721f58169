// Runs the program itself, as users do.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include <csignal>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

struct Bug {
  std::string program;
  std::string kind;
  std::string words;
};

const std::array bugs{
    Bug{"relaxed_signal", "assertion", "expected the data to have arrived before the signal"},
    Bug{"last_word_poll", "assertion", "expected the payload to have arrived before its flag"},
    Bug{"staging_buffer", "buffer-in-use", "was changed after the post"},
    Bug{"unsignaled_stall", "send-queue-full", "none of its requests is signaled"},
    Bug{"early_deregistration", "completion-error", "the region was deregistered by early_deregistration"},
    Bug{"stale_registration", "buffer-in-use", "its pages were released by stale_registration"},
    Bug{"small_cq", "cq-overrun", "the CQ was created by small_cq"},
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(each_bug_is_caught_within_20_seeds, Shell) {
  for (const auto& [name, kind, words] : bugs) {
    const int status = exec("--repeat 20 --time-limit 60s --json - -- " + name + " buggy");
    BOOST_TEST_INFO_SCOPE(name << ": " << err);
    BOOST_TEST_REQUIRE(status == (kind == "assertion" ? 9 : 1));
    BOOST_TEST(says(words));
    const files::Json violation = json().at("violations").at(0);
    BOOST_TEST(violation.at("kind") == kind);
    if (kind == "assertion") continue;
    BOOST_TEST(violation.at("file").get<std::string>().ends_with(name + ".c"));
    BOOST_TEST(violation.at("line").get<std::int64_t>() == blamed_line(name));
  }
}

BOOST_FIXTURE_TEST_CASE(each_fix_passes_200_seeds, Shell) {
  for (const Bug& bug : bugs) {
    const int status = exec("--repeat 200 --time-limit 60s --json - -- " + bug.program + " fixed");
    BOOST_TEST(status == 0, bug.program << ": " << err);
    BOOST_TEST(json().at("runs") == 200);
    BOOST_TEST(json().at("requests").get<std::int64_t>() >= 200);
  }
}

BOOST_FIXTURE_TEST_CASE(each_slip_is_explained, Shell) {
  BOOST_TEST(exec("--time-limit 60s -- misuse no-poll") == 1);
  BOOST_TEST(says("retried for 5 s without a poll"), err);
  BOOST_TEST(exec("--time-limit 60s -- misuse unmapped") == 1);
  BOOST_TEST(says("still registered, but has been unmapped"), err);
  BOOST_TEST(exec("--time-limit 60s -- misuse no-attribute") == 9);
  BOOST_TEST(says("ibv_modify_qp failed with EINVAL: RESET to INIT needs IBV_QP_ACCESS_FLAGS"), err);
  BOOST_TEST(exec("--time-limit 60s -- misuse no-receive") == 1);
  BOOST_TEST((says("a send waits for a receive") && says("in send_without_receive")), err);
}

BOOST_FIXTURE_TEST_CASE(a_region_keeps_the_pages_that_its_process_lets_go_of, Shell) {
  for (const std::string name : {"releases", "releases_bound"}) {
    for (const std::string way :
         {"by_munmap", "by_mmap", "by_mremap", "by_shrinking", "by_madvise", "by_hole", "by_shmdt", "by_sbrk",
          "by_free", "by_realloc", "by_later_free", "by_malloc_trim", "by_thread", "then_rereg"}) {
      BOOST_TEST_INFO_SCOPE(name << " " << way);
      BOOST_TEST(exec("--time-limit 60s -- " + name + " " + way) == 1);
      BOOST_TEST((says("loads from memory that is still registered, but has been given new pages") &&
                  says(way == "by_thread" ? " in free_in_thread\n" : " in " + way + "\n")),
                 err);
      BOOST_TEST(exec("--time-limit 60s --allow buffer-in-use -- " + name + " " + way) == 0, err);
      BOOST_TEST(out == "1 2 3\n");
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_region_whose_pages_stay_is_not_stale, Shell) {
  for (const std::string way :
       {"keep_in_heap", "keep_shared", "keep_other_half", "keep_after_failure", "keep_while_growing",
        "keep_after_fork", "keep_new_region", "keep_when_trimmed"}) {
    BOOST_TEST_INFO_SCOPE(way);
    BOOST_TEST(exec("--time-limit 60s -- releases " + way) == 0, err);
    BOOST_TEST(out == "2 3 3\n");
  }
}

BOOST_FIXTURE_TEST_CASE(a_store_to_old_pages_is_a_violation_only_if_there_are_new_ones, Shell) {
  BOOST_TEST(exec("--time-limit 60s -- releases by_munmap store") == 1);
  BOOST_TEST(says("stores to memory that is still registered"), err);
  BOOST_TEST(exec("--time-limit 60s -- releases by_munmap_alone store") == 0, err);
  BOOST_TEST(exec("--time-limit 60s -- sh -c 'releases by_system_call store; false'") == 1);
  BOOST_TEST(says("note: a request uses memory that is still registered, but has been unmapped"), err);
}

BOOST_FIXTURE_TEST_CASE(a_post_does_not_touch_a_source_that_is_unmapped, Shell) {
  BOOST_TEST(exec("--time-limit 60s --allow buffer-in-use -- releases by_munmap_alone") == 0, err);
  BOOST_TEST(out == "1 0 3\n");
}

BOOST_FIXTURE_TEST_CASE(a_friendly_device_hides_late_placement, Shell) {
  BOOST_TEST(exec("--friendly --repeat 20 --time-limit 60s -- relaxed_signal buggy") == 0, err);
}

BOOST_FIXTURE_TEST_CASE(a_guarantee_takes_a_bug_away, Shell) {
  BOOST_TEST(exec("--profile rc-inorder --repeat 40 --time-limit 60s -- last_word_poll buggy") == 0, err);
  BOOST_TEST(exec("--profile soft-roce --repeat 5 --time-limit 60s -- unsignaled_stall buggy") == 0, err);
}

BOOST_FIXTURE_TEST_CASE(an_allowed_violation_has_its_effect, Shell) {
  BOOST_TEST(exec("--allow buffer-in-use --repeat 20 --time-limit 60s -- staging_buffer buggy") == 9);
  BOOST_TEST(says("expected each message to be what was posted"), err);
}

BOOST_FIXTURE_TEST_CASE(the_printed_command_fails_again, Shell) {
  BOOST_TEST(exec("--profile rc-relaxed --seed 5 -- unsignaled_stall buggy") == 1);
  const std::string lead = "Try again: ";
  const std::string again = err.substr(err.find(lead) + lead.size());
  BOOST_TEST(run(again) == 1);
  BOOST_TEST(says("send-queue-full on profile rc-relaxed with seed 5"), err);
}

BOOST_FIXTURE_TEST_CASE(the_peer_of_a_killed_process_runs_out_of_retries, Shell) {
  BOOST_TEST(exec("--repeat 5 --time-limit 60s -- killed_peer") == 0, err);
  BOOST_TEST(out.starts_with("transport retry counter exceeded\n"));
  BOOST_TEST(out.find("success") == std::string::npos);
}

BOOST_FIXTURE_TEST_CASE(the_status_is_the_commands, Shell) {
  BOOST_TEST(exec("-- sh -c 'exit 7'") == 7);
  BOOST_TEST(exec("-- sh -c 'kill -TERM $$'") == 128 + SIGTERM);
  BOOST_TEST(exec("-- true") == 3);
  BOOST_TEST(says("nothing was tested"));
  BOOST_TEST(exec("--seed 3 --repeat 9 -- sh -c 'echo $VERBCHECK_SEED; test $VERBCHECK_SEED != 5'") == 1);
  BOOST_TEST(out == "3\n4\n5\n");
}

BOOST_FIXTURE_TEST_CASE(bad_input_is_named, Shell) {
  BOOST_TEST(exec("-- no-such-program") == 2);
  BOOST_TEST(says("cannot run no-such-program: No such file or directory"), err);
  BOOST_TEST(exec("--allow buffer-in-us -- true") == 2);
  BOOST_TEST(says("buffer-in-use"), err);
  BOOST_TEST(exec("--allow cq-overrun -- true") == 2);
  BOOST_TEST(exec("--repeat 0 -- true") == 2);
}

BOOST_FIXTURE_TEST_CASE(a_command_that_opens_no_device_is_no_pass, Shell) {
  BOOST_TEST(exec("--json - -- true") == 3);
  BOOST_TEST(json().at("verdict") == "incomplete");
}

BOOST_FIXTURE_TEST_CASE(the_device_has_the_limits_of_its_profile, Shell) {
  write("small.yaml", "version: 1\nextends: srd\nlimits: {max_gather: 3, max_cq_depth: 77}\n");
  BOOST_TEST(exec("--profile small.yaml -- ibv_devinfo -v | tr -d '\\t'") == 0);
  for (const char* line : {"\nmax_sge:3\n", "\nmax_cqe:77\n", "\natomic_cap:ATOMIC_NONE"}) {
    BOOST_TEST(out.find(line) != std::string::npos, line << " in " << out << err);
  }
}

// Soft-RoCE has neither of the next two, so the verbs backend is held to them here.
BOOST_FIXTURE_TEST_CASE(the_verbs_backend_asks_for_relaxed_ordering_only_without_write_order, Shell) {
  write("flag.yaml", content_of("scenarios/protocols/flag-after-data.yaml"));
  const std::string replay = "--profile rc -- " + program + " run flag.yaml --backend verbs --repeat 300";
  BOOST_TEST(exec(replay + " --profile rc") == 0, out << err);
  BOOST_TEST(exec(replay + " --profile rc-relaxed") == 1, out << err);
  BOOST_TEST(contains(out, "flag.yaml:22: assertion failed"));
}

BOOST_FIXTURE_TEST_CASE(probe_adds_line_order_only_if_the_device_reports_it, Shell) {
  for (const auto& [profile, value] : {std::pair{"rc", "false"}, {"rc-inorder", "true"}}) {
    BOOST_TEST(exec(fmt::format("--profile {} -- {} probe", profile, program)) == 0, err);
    BOOST_TEST(contains(out, fmt::format("line-order: {{value: {}, basis: probed}}", value)));
    BOOST_TEST(contains(out, "loopback: 1"));
  }
}

// Soft-RoCE lets a requester exceed it.
BOOST_FIXTURE_TEST_CASE(the_verbs_backend_keeps_within_the_peers_limit_on_reads, Shell) {
  write("read.yaml", R"(version: 1
nodes: {a: {buffers: {copy: 64}}, b: {buffers: {data: {size: 64, fill: 3}}}}
connections: {ab: {between: [a, b], a: {max_reads: 4}, b: {max_incoming_reads: 1}}}
threads: {reader: {node: a, steps: [{read: {qp: ab, local: copy, remote: data}}]}}
final: ['filled(a.copy, 64, 3)']
)");
  BOOST_TEST(exec("--repeat 3 -- " + program + " run read.yaml --backend verbs --repeat 10") == 0,
             out << err);
}

BOOST_FIXTURE_TEST_CASE(an_installed_program_finds_its_library, Shell) {
  BOOST_TEST(run("mkdir bin lib && cp " + program + " bin && bin/verbcheck exec -- true") == 4);
  BOOST_TEST(says("libibverbs.so.1 is missing"), err);
  BOOST_TEST(run("cp -a \"$(dirname " + program +
                 ")/lib/verbcheck\" lib && bin/verbcheck exec -- ibv_devices") == 0);
  BOOST_TEST(out.find("verbcheck0") != std::string::npos);
}

}  // namespace verbcheck::tests
