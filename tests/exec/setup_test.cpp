// Mistakes in addresses, MTUs and the number of objects under exec, and faults that meet the set-up.
#include <boost/test/unit_test.hpp>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

const std::string on_roce = "--no-shrink --time-limit 100s --nodes 2 --link roce ";

}  // namespace

BOOST_AUTO_TEST_SUITE(setup)

BOOST_FIXTURE_TEST_CASE(both_ends_need_the_same_kind_of_gid, Shell) {
  for (const char* indexes : {"0 0 0 0", "3 3 3 3"})
    BOOST_TEST(exec(on_roce + "-- addresses " + indexes) == 0, err);
  const std::pair<const char*, const char*> mistakes[] = {
      {"3 3 2 2", "GID index 3 (RoCE v2), but the peer has GID index 2 (RoCE v1)"},
      {"3 1 3 3", "its address has dgid fe80::"},
      {"3 3 1 3", "the peer's address has dgid ::ffff:10.0.0."},
      {"3 3 1 1", "but the peer has GID index 1"}};
  for (const auto& [indexes, reason] : mistakes) {
    BOOST_TEST(exec(on_roce + "-- addresses " + indexes) == 1, err);
    BOOST_TEST((says("retry_exc_err") && says(reason)), err);
  }
}

BOOST_FIXTURE_TEST_CASE(an_empty_gid_entry_fails_otherwise_than_one_beyond_the_table, Shell) {
  BOOST_TEST(exec(on_roce + "-- addresses 4 3 3 3") == 70, err);
  BOOST_TEST(says("ibv_modify_qp failed with ENODATA"), err);
  BOOST_TEST(exec(on_roce + "-- addresses 16 3 3 3") == 70, err);
  BOOST_TEST(says("ibv_modify_qp failed with EINVAL"), err);
}

BOOST_FIXTURE_TEST_CASE(a_packet_that_is_longer_than_the_mtu_of_the_port_is_dropped, Shell) {
  BOOST_TEST(exec(on_roce + "--profile cx5-roce100 -- addresses 3 3 3 3") == 1, err);
  BOOST_TEST(says("path MTU 4096, but the ports carry packets of at most 1024 bytes"), err);
}

BOOST_FIXTURE_TEST_CASE(the_limit_that_the_device_reports_is_enforced, Shell) {
  BOOST_TEST(exec(on_roce + "-- all_domains") == 0, err);
}

BOOST_FIXTURE_TEST_CASE(a_request_that_gets_no_answer_after_a_failed_call_is_no_violation, Shell) {
  bool has_failed = false;
  for (int seed = 0; seed < 20 && !has_failed; ++seed) {
    exec(on_roce + fmt::format("--seed {} --fault failed-call -- careless_target", seed));
    BOOST_TEST(!says("completion-error"), err);
    has_failed = contains(out, "retry counter exceeded");
  }
  BOOST_TEST(has_failed);
}

BOOST_FIXTURE_TEST_CASE(failed_calls_leave_most_seeds_to_the_other_kinds_of_fault, Shell) {
  int failed_calls = 0;
  for (int seed = 0; seed < 12; ++seed) {
    exec(on_roce +
         fmt::format("--seed {} --fault failed-call --fault link-down --fault port-flap --fault lost-ack "
                     "-- careless_target",
                     seed));
    failed_calls += says("failed-call was injected") ? 1 : 0;
  }
  BOOST_TEST(failed_calls > 0);
  BOOST_TEST(failed_calls < 6);
}

BOOST_FIXTURE_TEST_CASE(a_dead_peer_dies_at_the_moment_that_it_loses_its_device, Shell) {
  for (const char* seed : {"1", "2", "3", "4"}) {
    exec(on_roce + "--fault dead-peer --repeat 10 --seed " + seed + "0 -- arming_target");
    BOOST_TEST(says("status 137"), err);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
