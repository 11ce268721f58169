// Mistakes in addresses, MTUs and the number of objects under exec.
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

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
