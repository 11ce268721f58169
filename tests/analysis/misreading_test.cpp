// Files that could give a wrong number in silence.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "analysis/read/words.hpp"
#include "analysis/reader.hpp"
#include "support/messages.hpp"

namespace verbcheck::analysis {
namespace {

Measurements measured_in(const std::string& text, const std::string& name, const Hints& hints = {}) {
  return read_measurements({name, text}, hints);
}

// Each row as "size:value", to six digits.
std::string rows_in(const std::string& text, const std::string& name = "ib_write_bw.csv",
                    const Hints& hints = {}) {
  std::string all;
  for (const Sweep& sweep : measured_in(text, name, hints).sweeps) {
    for (const Row& row : sweep.rows)
      all += fmt::format("{}{}:{:g}", all.empty() ? "" : " ", row.size, row.value);
  }
  return all;
}

std::string cause_of(const std::string& text, const std::string& name = "ib_write_bw.csv") {
  return tests::error_of([&] { measured_in(text, name); });
}

const std::string latency_titles = " #bytes #iterations t_min[usec] t_max[usec] t_typical[usec]\n";
const std::string write_latency = " RDMA_Write Latency Test\n Max inline data : 64[B]\n" + latency_titles +
                                  " 8 1000 0.80 9.00 1.10\n 4096 1000 2.00 9.00 2.50\n";
const std::string osu_bandwidth =
    "# OSU MPI Bandwidth Test v7.1\n# Size Bandwidth (MB/s)\n8 25.00\n512 1000.00\n";

// `prefix` may hold the number of the line, as "{}".
std::string logged(std::string_view text, std::string_view prefix) {
  std::string log;
  for (int number = 8; !text.empty(); ++number)
    log.append(fmt::format(fmt::runtime(prefix), number)).append(take_line(text)).append("\n");
  return log;
}

BOOST_AUTO_TEST_SUITE(misreading)

BOOST_AUTO_TEST_CASE(any_prefix_of_a_log_is_passed_over) {
  for (const char* prefix :
       {"client-1  | ", "\x1b[36mrdma_client_1  |\x1b[0m 2026-03-03T10:00:{:02}.5Z ",
        "2026-03-03T10:00:{:02}.123456789Z stdout F ",
        "Mar  3 10:00:{:02} node1 bench.sh[4242]: ", "[ {:4}.120000] node1 bench[7]: ", "Mar 03 10:00:{:02} ",
        "17725326{:02} ", "0.0000{:02} ", "{:6}\t", "INFO:root:", "INFO ",
        "2026-03-03 10:00:{:02},123 - bench.run - INFO - ", "INFO     bench:run.py:{} ",
        "10:00:{:02}.123 | INFO     | __main__:run:17 - ", "[pod/a-7f9c/main] "}) {
    BOOST_TEST(rows_in(logged(write_latency, prefix), "log") == "8:1.1 4096:2.5", prefix);
    BOOST_TEST(measured_in(logged(write_latency, prefix), "log").sweeps.at(0).title ==
               "ib_write_lat, inline 64");
    BOOST_TEST(rows_in("$ run\n" + logged(osu_bandwidth, prefix), "log") == "8:0.2 512:8", prefix);
  }
}

BOOST_AUTO_TEST_CASE(a_line_that_the_container_runtime_has_cut_is_joined) {
  const std::string log = logged(
      "stdout F # OSU MPI Latency Test v5.6.2\nstdout F # Size   Latency (us)\n"
      "stdout P 8    1\nstderr F slow\nstdout F 1.17\n",
      "2026-03-03T10:00:{:02}.1Z ");
  BOOST_TEST(rows_in(log, "log") == "8:11.17");
}

BOOST_AUTO_TEST_CASE(containers_that_print_at_once_keep_their_own_rows) {
  const std::string first = logged(write_latency, "write-1  | ");
  const std::string second =
      logged(" RDMA_Read Latency Test\n Mtu : 1024[B]\n" + latency_titles + " 8 1000 1.90 9.00 2.20\n",
             "read-1   | ");
  std::string mixed;
  for (std::string_view a = first, b = second; !a.empty();)
    mixed.append(take_line(a)).append("\n").append(take_line(b)).append("\n");
  BOOST_TEST(rows_in(mixed, "log") == "8:1.1 4096:2.5 8:2.2");
  BOOST_TEST(measured_in(mixed, "log").sweeps.at(1).title == "ib_read_lat");
}

BOOST_AUTO_TEST_CASE(a_row_that_does_not_fit_its_titles_is_left_out) {
  const std::pair<std::string, std::string> cases[] = {
      {write_latency + "1772532616 64 1000 0.80 9.00 1.10\n", "6 cells under 5 titles"},
      {write_latency + " 64 0.80 9.00 1.10\n", "4 cells under 5 titles"},
      {write_latency + " 64 1000 0.80 9.00 11.10\n", "above its maximum"},
      {osu_bandwidth + "65536 119", "may be cut short"},
      {osu_bandwidth + "65536 11900.2", "may be cut short"},
      {"benchmark,size,min,us,max\nib_write_lat,8,1,2,3\nib_write_lat,16,2,3\n", "4 cells under 5 titles"},
      {"benchmark,size,Gb/s,Mpps\nib_write_bw,1000,8,1\nib_write_bw,1000,1000,1\n", "message rate give 8"}};
  for (const auto& [text, cause] : cases) {
    const Measurements found = measured_in(text, "log");
    BOOST_TEST_REQUIRE(found.unread.size() == 1U, text);
    BOOST_TEST(contains(found.unread[0].text, cause), found.unread[0].text);
  }
  BOOST_TEST(rows_in(osu_bandwidth + "1024 2000.00", "log") == "8:0.2 512:8 1024:16");
  BOOST_TEST(
      contains(cause_of("1772532616 8 1000 0.80 9.00 1.10\n", "ib_write_lat"), "prints no row of 6 cells"));
}

BOOST_AUTO_TEST_CASE(the_measurement_is_told_from_the_columns_beside_it) {
  BOOST_TEST(rows_in("size,link (Gb/s),measured (Gb/s)\n64,100,92\n") == "64:92");
  BOOST_TEST(rows_in("size,expected bw Gb/s,p50 (Gb/s)\n64,100,92\n") == "64:92");
  BOOST_TEST(rows_in("size,stddev_us,sd (us),cpu_us,latency_us\n64,0.05,0.05,9,1.3\n", "ib_write_lat") ==
             "64:1.3");
  const std::string two = "size,before (Gb/s),after (Gb/s)\n64,80,90\n";
  BOOST_TEST(
      contains(cause_of(two), "'before (Gb/s)' and 'after (Gb/s)' could both be meant; give --column"));
  BOOST_TEST(rows_in(two, "ib_write_bw", {.column = "after (Gb/s)"}) == "64:90");
  BOOST_TEST(contains(measured_in("size,rtt_us\n8,2\n", "ib_write_lat").sweeps.at(0).caveats.at(0),
                      "'rtt_us' is taken"));
}

BOOST_AUTO_TEST_CASE(later_titles_apply_to_the_rows_below_them) {
  BOOST_TEST(rows_in("size,Gb/s\n64,95\n\nGiB/s,size\n1,128\n") == "64:95 128:8.58993");
}

BOOST_AUTO_TEST_CASE(a_dot_between_thousands_is_not_guessed) {
  BOOST_TEST(contains(cause_of("size;Mb/s\n64;11.250\n"), "'11.250' is ambiguous"));
  BOOST_TEST(contains(cause_of("size;Mb/s\n1.000;11\n"), "'1.000' is ambiguous"));
  BOOST_TEST(rows_in("size;Mb/s\n64;11.250\n128;980,5\n") == "64:11.25 128:0.9805");
  BOOST_TEST(rows_in("date,size,Gb/s\n01.02.2026,64,11.250\n") == "64:11.25");
}

BOOST_AUTO_TEST_CASE(a_column_is_used_or_named) {
  const Measurements found = measured_in("test,tx_depth,numa,size,Gb/s\nib_read_bw,1,0,64,15\n", "runs.csv");
  BOOST_TEST(found.sweeps.at(0).title == "ib_read_bw, depth 1");
  BOOST_TEST(found.notes.at(0).text == "the column 'numa' is not used");
}

BOOST_AUTO_TEST_CASE(titles_may_give_sizes_and_values_in_other_units) {
  BOOST_TEST(rows_in("Size (KB),Gb/s\n0.5,10\n4,90\n") == "512:10 4096:90");
  BOOST_TEST(rows_in("msg_size_MiB,Bandwidth (KiB/s)\n2,1000000\n") == "2097152:8.192");
  BOOST_TEST(rows_in("Size (KB)  Latency (s)\n4  0.000002\n", "osu_latency.txt") == "4096:2");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::analysis
