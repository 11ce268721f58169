#include "analysis/reader.hpp"

#include <boost/test/unit_test.hpp>

#include <random>

#include "analysis/read/collector.hpp"
#include "analysis/read/words.hpp"
#include "support/messages.hpp"

namespace verbcheck::analysis {
namespace {

using boost::test_tools::tolerance;

constexpr double mebibyte_in_gigabits = 8 * 1048576 / 1e9;

const std::string banner = R"(------------------------------------------------
                    RDMA_Write BW Test
 Dual-port       : OFF		Device         : mlx5_0
 Number of qps   : 4		Transport type : IB
 Connection type : RC		Using SRQ      : OFF
 TX depth        : 64
 CQ Moderation   : 16
 Mtu             : 2048[B]
 Link type       : Ethernet
 Max inline data : 32[B]
------------------------------------------------
 local address: LID 0000 QPN 0x0011 PSN 0x1234
 GID: 00:00:00:00:00:00:00:00:00:00:255:255:192:00:02:01
)";
const std::string titles =
    " #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]\n";
const std::string rows =
    " 1024       4000     2100.00    2000.00   2.048000\n"
    " 65536      4000     9100.00    9000.00   0.144000\n";
const std::string ucx_titles =
    "|    Stage     | # iterations | 50.0%ile | average | overall |  average |  overall |"
    "  average  |  overall  |\n";

Measurements read(const std::string& text, const std::string& name = "out.txt", const Hints& hints = {}) {
  return read_measurements(files::decode_text(name, text), hints);
}

Sweep only_sweep(const std::string& text, const std::string& name = "out.txt", const Hints& hints = {}) {
  const Measurements found = read(text, name, hints);
  BOOST_TEST_REQUIRE(found.sweeps.size() == 1U, text);
  BOOST_TEST(found.unread.empty(), text);
  return found.sweeps.front();
}

std::string sample(const std::string& name) {
  return files::read_text("tests/analysis/samples/" + name).text;
}

std::string refusal(const std::string& text, const std::string& name = "out.txt") {
  return tests::error_of([&] { read(text, name); });
}

bool assumes(const Sweep& sweep, const Assumption& assumption) {
  return std::ranges::count(sweep.assumptions, assumption) == 1;
}

Words lines_of(std::string_view text) {
  Words lines;
  while (!text.empty()) lines.push_back(take_line(text));
  return lines;
}

std::string each_line(const std::string& text, const std::string& before, const std::string& after) {
  std::string changed;
  for (const std::string_view line : lines_of(text)) changed.append(before).append(line).append(after);
  return changed;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(perftest)

BOOST_AUTO_TEST_CASE(the_banner_says_what_ran_and_megabytes_are_mebibytes) {
  const Sweep sweep = only_sweep(banner + titles + rows);
  BOOST_TEST(sweep.scenario == "write-bw");
  BOOST_TEST(sweep.assumptions.empty());
  BOOST_TEST(sweep.settings.at(Setting::mtu) == 2048);
  BOOST_TEST_REQUIRE(sweep.rows.size() == 2U);
  BOOST_TEST(sweep.rows[1].line == 16);
  BOOST_TEST(sweep.rows[1].value == 9000 * mebibyte_in_gigabits, tolerance(1e-9));
  const Parameters expected{{"size", 65536},  {"iterations", 1000}, {"qps", 4},
                            {"depth", 64},    {"cq_mod", 16},       {"inline", 32},
                            {"post_list", 1}, {"bidirectional", 0}, {"unreliable", 0}};
  BOOST_TEST((sweep.rows[1].parameters == expected));
}

BOOST_AUTO_TEST_CASE(how_a_file_was_kept_changes_nothing) {
  const std::string plain = banner + titles + rows;
  const Sweep expected = only_sweep(plain);
  const std::string warning =
      "Conflicting CPU frequency values detected: 1200.0 != 2400.0. CPU Frequency is not max.\n";
  for (const std::string& text :
       {each_line(plain, "", "\r\n"), each_line(plain, "      ", "\n"), each_line(plain, "", "\n\n"),
        each_line(plain, "node17: ", "\n"), each_line(plain, "[1,0]<stdout>:", "\n"),
        each_line(plain, "> ", "\n"), each_line(plain, "2025-01-31T10:00:00.123Z ", "\n"),
        each_line(plain, "\x1b[32m", "\x1b[0m\n"),
        "\xef\xbb\xbf[me@n1 ~]$ ib_write_bw -a n2\n" + plain + "[me@n1 ~]$ exit\n",
        banner + titles + each_line(rows, warning, "\n"), "* Waiting for client to connect... *\n" + plain}) {
    const Sweep sweep = only_sweep(text);
    BOOST_TEST(digest_of(sweep) == digest_of(expected), text);
    BOOST_TEST((sweep.settings == expected.settings), text);
  }
}

BOOST_AUTO_TEST_CASE(the_message_rate_counts_where_it_has_more_digits) {
  const Sweep sweep = only_sweep(banner +
                                 " #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n"
                                 " 4 4000 0.12 0.11 3.500000\n");
  BOOST_TEST(sweep.rows[0].value == 0.112, tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(old_and_new_latency_columns_give_the_typical_time) {
  const std::string title = "  Send Latency Test\n";
  const std::string old = " #bytes #iterations t_min[usec] t_max[usec] t_typical[usec]";
  BOOST_TEST(only_sweep(title + old + "\n 2 1000 1.0 9.0 1.25\n").rows[0].value == 1.25);
  BOOST_TEST(only_sweep(title + old +
                        " t_avg[usec] t_stdev[usec] 99% percentile[usec] 99.9% percentile[usec]\n"
                        " 2 1000 1.0 9.0 1.25 1.5 0.1 2.0 3.0\n")
                 .rows[0]
                 .value == 1.25);
  const Sweep timed =
      only_sweep(title + " #bytes #iterations t_avg[usec] tps average\n 2 900000 1.5 333333.3\n");
  BOOST_TEST(timed.rows[0].value == 1.5);
  BOOST_TEST(!timed.is_median);
}

BOOST_AUTO_TEST_CASE(a_cut_header_is_made_up_from_the_option_or_the_name) {
  const Sweep named = only_sweep(titles + rows, "runs/ib_read_bw_q8.log");
  BOOST_TEST(assumes(named, {"benchmark", "ib_read_bw", Reason::file_name}));
  BOOST_TEST(assumes(named, {"qps", "8", Reason::file_name}));
  BOOST_TEST(assumes(named, {"depth", "128", Reason::tool_default}));
  BOOST_TEST(only_sweep(titles + rows, "send.txt").scenario == "send-bw");

  const Hints hints{find_benchmark("ib_send_bw"), {{Setting::qps, 2}}};
  const Sweep told = only_sweep(rows, "ib_read_bw_q8.log", hints);
  BOOST_TEST(assumes(told, {"benchmark", "ib_send_bw", Reason::option}));
  BOOST_TEST(told.rows[0].parameters.at("qps") == 2);
  BOOST_TEST(told.rows[0].value == 2000 * mebibyte_in_gigabits, tolerance(1e-9));
  BOOST_TEST(only_sweep(banner + titles + rows, "out.txt", hints).title ==
             "ib_write_bw, qps 4, depth 64, cq_mod 16, inline 32");
}

BOOST_AUTO_TEST_CASE(a_command_line_says_what_a_cut_banner_would) {
  const Sweep sweep = only_sweep(
      "root@n1:~# numactl -N 0 /usr/bin/ib_read_bw -q2 --tx-depth=16 -b -e n2 | tee x\n" + titles + rows);
  BOOST_TEST(sweep.title == "ib_read_bw, bidirectional, qps 2, depth 16");
  BOOST_TEST(sweep.caveats.size() == 1U);
}

BOOST_AUTO_TEST_CASE(csv_guesses_no_unit_silently) {
  const std::string name = "ib_write_bw.csv";
  BOOST_TEST(contains(read("SIZE,GB/S\n64,11\n", name).notes.at(0).text, "'GB/S' is taken for bytes"));
  BOOST_TEST(read("size,GBPS,Gb/s\n64,10.5,84\n", name).sweeps.at(0).rows.at(0).value == 84);
  BOOST_TEST(contains(refusal("size,Gb/s\n4KB,88.8\n", name), "write 4KiB"));

  const Measurements grouped = read("size,Mb/s\n64,\"1,234\"\n128,\"1,301\"\n", name);
  BOOST_TEST(grouped.sweeps.at(0).rows.at(0).value == 1.234, boost::test_tools::tolerance(1e-9));
  BOOST_TEST_REQUIRE(grouped.notes.size() == 1U);
  BOOST_TEST(contains(grouped.notes[0].text, "between thousands"));
}

BOOST_AUTO_TEST_CASE(a_cell_may_have_its_own_unit) {
  for (const std::string title : {"latency_us", "latency"}) {
    const Sweep sweep = read("size," + title + "\n4 KiB,2 us\n8KiB,2500ns\n", "ib_read_lat.csv").sweeps.at(0);
    BOOST_TEST(sweep.rows.at(0).size == 4096U);
    BOOST_TEST(sweep.rows.at(0).value == 2);
    BOOST_TEST(sweep.rows.at(1).value == 2.5, boost::test_tools::tolerance(1e-9));
  }
}

BOOST_AUTO_TEST_CASE(a_cell_with_a_unit_has_the_files_decimal_mark) {
  const Sweep sweep = read("size;us\n8;2,5 us\n16;1.500 us\n32;1.500\n", "ib_read_lat.csv").sweeps.at(0);
  BOOST_TEST(sweep.rows.at(0).value == 2.5);
  BOOST_TEST(sweep.rows.at(1).value == 1500);
  BOOST_TEST(sweep.rows.at(2).value == 1500);
}

BOOST_AUTO_TEST_CASE(what_is_ambiguous_names_the_option_to_give) {
  BOOST_TEST(contains(refusal(titles + rows),
                      "--benchmark NAME (ib_write_bw, ib_send_bw, ib_read_bw or ib_atomic_bw)"));
  BOOST_TEST(contains(refusal(" 1024 1000 21.0 20.0\n", "ib_write_bw.txt"), "--set unit="));
  BOOST_TEST(contains(refusal("# Size Bandwidth (MB/s)\n1 2.5\n"), "osu_bw, osu_bibw"));
  BOOST_TEST(contains(refusal("Dear diary\n"), "found no measurements"));
}

BOOST_AUTO_TEST_CASE(runs_of_one_size_join_and_whole_sweeps_stay_apart) {
  const Words lines = lines_of(rows);
  BOOST_TEST(
      only_sweep(banner + titles + std::string(lines[0]) + "\n" + banner + titles + std::string(lines[1]))
          .rows.size() == 2U);
  const Measurements found =
      read(banner + titles + rows + banner + titles + rows + " Send BW Test\n" + titles + rows);
  BOOST_TEST_REQUIRE(found.sweeps.size() == 3U);
  BOOST_TEST(found.sweeps[2].title == "ib_send_bw");
}

BOOST_AUTO_TEST_CASE(a_damaged_row_is_reported_with_its_line) {
  for (const char* row :
       {" 2048 4000 2100.00 20", " 2048 4000 2100.00 n/a 1.0", " 2048 4000 0.00 0.00 0.000000",
        " 2O48 4000 2100.00 2000.00 1.024000", " 2048 4000 2100.00 -5 1.0", " 2048"}) {
    const Measurements found = read(banner + titles + rows + row);
    BOOST_TEST(found.sweeps.front().rows.size() == 2U, row);
    BOOST_TEST_REQUIRE(found.unread.size() == 1U, row);
    BOOST_TEST(found.unread.front().place.line == 17);
  }
}

BOOST_AUTO_TEST_CASE(json_tells_its_unit_by_its_message_rate) {
  for (const char* bandwidth : {"2000.00", "16.78"}) {
    const Sweep sweep =
        only_sweep(std::string(R"({"test_info": {"test": "RDMA_Read_BW_Test", "Number_of_qps": 2},
      "results": {"MsgSize": 1024, "n_iterations": 2000, "BW_peak": 0, "BW_average": )") +
                   bandwidth + R"(, "MsgRate": 2.048000}})");
    BOOST_TEST(sweep.title == "ib_read_bw, qps 2");
    BOOST_TEST(sweep.rows[0].value == 2000 * mebibyte_in_gigabits, tolerance(1e-6));
  }
}

// The samples are what Debian 12's programs printed on Soft-RoCE.
BOOST_AUTO_TEST_CASE(debians_release_is_read_in_all_its_forms) {
  BOOST_TEST(only_sweep(sample("histogram.txt")).rows.at(0).value == 116.19);
  BOOST_TEST(only_sweep(sample("read_lat.json")).rows.at(0).value == 116.19);
  BOOST_TEST(only_sweep(sample("send_bw.json")).rows.at(0).value == 0.001759);
  BOOST_TEST(only_sweep(sample("send-server.txt")).rows.at(0).parameters.at("rx_depth") == 10);
  BOOST_TEST(contains(refusal(sample("read-server.txt")), "server's side"));
  BOOST_TEST(read(sample("devinfo.txt")).devices.at(0).max_cq_depth.value_or(0) == 32767U);

  const Sweep both = only_sweep(sample("report-both.txt"));
  BOOST_TEST_REQUIRE(both.rows.size() == 1U);
  BOOST_TEST(both.rows[0].value == 1.52 * mebibyte_in_gigabits, tolerance(0.005));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(osu_counts_decimal_megabytes_and_names_its_pairs) {
  const Sweep sweep = only_sweep(
      "# OSU MPI Multiple Bandwidth / Message Rate Test v7.1\n"
      "# [ pairs: 4 ] [ window size: 32 ]\n# Datatype: MPI_CHAR.\n"
      "# Size                  MB/s        Messages/s\n1000     5000.00     5000000.00\n");
  BOOST_TEST(sweep.title == "osu_mbw_mr, pairs 4, window 32");
  BOOST_TEST(sweep.rows[0].value == 40.0, tolerance(1e-9));
  BOOST_TEST(only_sweep("# OSU MPI Latency Test v7.1\n# Size Avg Latency(us)\n0 1.5\n").rows[0].value == 1.5);
}

BOOST_AUTO_TEST_CASE(a_collective_is_not_taken_for_a_ping_pong) {
  const std::string collective = "# OSU MPI Gather Latency Test v5.6\n# Size Avg Latency(us)\n4 9.5\n";
  BOOST_TEST(contains(refusal(collective, "osu_latency.txt"), "no scenario for 'OSU MPI Gather"));
  BOOST_TEST(read("# OSU MPI Latency Test v5.6\n# Size Latency (us)\n4 1.5\n" + collective).unread.size() ==
             1U);
}

BOOST_AUTO_TEST_CASE(fabtests_counts_sizes_in_1024s_and_iterations_in_1000s) {
  const std::string table =
      "bytes   iters   total       time     MB/sec    usec/xfer   Mxfers/sec\n"
      "1.5k    20k     29m         0.03s   1000.00       1.54       0.65\n";
  const Sweep stream = only_sweep("$ fi_rma_bw -p efa -o read -W 16\n" + table);
  BOOST_TEST(stream.title == "fi_rma_bw, operation read, window 16");
  BOOST_TEST(stream.rows[0].size == 1536U);
  BOOST_TEST(stream.rows[0].parameters.at("iterations") == 20000);
  BOOST_TEST(stream.rows[0].value == 8.0, tolerance(1e-9));
  BOOST_TEST(only_sweep(table, "fi_rdm_pingpong.txt").rows[0].value == 1.54);
}

BOOST_AUTO_TEST_CASE(ucx_gives_its_last_row_and_implies_its_size) {
  const Measurements found =
      read(ucx_titles +
               "[thread 0]  500  1.9  2.100  2.100  1860.12  1860.12  476190  476190\n"
               "Final:    1,000  1.9  1.900  2.000  2055.92  1953.12  526316  500,000\n",
           "tag_lat_w0.txt");
  const Sweep& sweep = found.sweeps.at(0);
  BOOST_TEST_REQUIRE(sweep.rows.size() == 1U);
  BOOST_TEST(sweep.rows[0].value == 2.0);
  BOOST_TEST(assumes(sweep, {"size", "4096", Reason::other_columns}));
  BOOST_TEST(sweep.rows[0].parameters.at("warmup") == 0);
  BOOST_TEST(found.notes.size() == 1U);

  const Sweep stream =
      only_sweep("| Test:         tag match bandwidth   |\n| Message size: 1000   |\n" + ucx_titles +
                 "Final:  1000  0.9  0.954  0.954  1000.00  1000.00  1048576  1048576\n");
  BOOST_TEST(stream.scenario == "ucx-bw");
  BOOST_TEST(stream.rows[0].value == 1000 * mebibyte_in_gigabits, tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(csv_is_read_as_spreadsheets_save_it) {
  for (const char* text :
       {"size,latency_us\n4096,1234.5\n", "Run of May\n\nSize (bytes);Latency (µs)\n4096;1.234,5\n;\n",
        "\"bytes\",\"t_avg[usec]\"\r\n\"4,096\",\"1,234.5\"\r\n", "size\tlatency [ns]\n4 KiB\t1234500\n",
        "size;latency_us\n4\u00a0096;1\u00a0234,5\n",
        "size,metric,unit,measured\n4096,latency,ms,1.2345\n"}) {
    const Sweep sweep = only_sweep(text, "ib_read_lat.csv");
    BOOST_TEST(sweep.rows.at(0).size == 4096U, text);
    BOOST_TEST(sweep.rows.at(0).value == 1234.5, tolerance(1e-9));
  }
  BOOST_TEST(contains(refusal("size;latency_us\n8;1,234\n", "ib_read_lat.csv"), "decimal point"));
  BOOST_TEST(contains(refusal("size,latency_us\n8,1,5\n", "ib_read_lat.csv"), "3 cells under 2 titles"));
  BOOST_TEST(contains(refusal("size,latency\n8,1.5\n", "ib_read_lat.csv"), "--set unit=us"));
}

BOOST_AUTO_TEST_CASE(a_file_without_measurements_is_told_why) {
  const std::pair<std::string, std::string> cases[] = {
      {" \n", "1:1: the file is empty"},
      {"size,latency_us\n", "1: no row of the file could be read: there are titles, but no rows"},
      {"qps,size,latency_us\n-,B,us\n", "2: in the column 'qps': expected a whole number"},
      {"size,latency_us,remark\n8,1.5,\"cut\n16,2.5,\n", "2: a quote in this row is never closed"},
      {"size,latency_us\n" + std::string(20'000, ','), "2: this row has more than 16,384 cells"},
      {"Job 7\n{\"format\": 1, \"verdict\": \"pass\"}", "1:1: a result of verbcheck must begin with its '{'"},
  };
  for (const auto& [text, cause] : cases) {
    BOOST_TEST(refusal(text, "ib_read_lat.csv").substr(0, 16 + cause.size()) == "ib_read_lat.csv:" + cause);
  }
}

BOOST_AUTO_TEST_CASE(reading_stops_at_too_many_notices) {
  Measurements found;
  const Hints hints;
  Collector collector("log", hints, found);
  for (std::size_t i = 0; i < notice_limit; ++i) collector.note(7, "junk");
  BOOST_CHECK_EXCEPTION(collector.note(8, "more"), files::InputError, [](const files::InputError& error) {
    return contains(error.what(), "log:7: more than 50,000 lines could not be used, from here on: junk");
  });
}

BOOST_AUTO_TEST_CASE(csv_rows_may_name_their_own_benchmark_and_settings) {
  const Measurements found = read(
      "benchmark,qps,size,bandwidth MB/s\nib_write_bw,1,8,10\nib_write_bw,8,8,20\n"
      "osu_bw,,8,30\nib_write_bw,1,16,20\n");
  BOOST_TEST_REQUIRE(found.sweeps.size() == 3U);
  BOOST_TEST(found.sweeps[0].rows.size() == 2U);
  BOOST_TEST(assumes(found.sweeps[1], {"unit", "MiB/s", Reason::tool_default}));
  BOOST_TEST(found.sweeps[2].rows[0].value == 0.24, tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(devinfo_gives_the_active_port_after_its_line_code) {
  const auto port = [](const char* state, const char* speed) {
    return std::string("\t\tport:\t1\n\t\t\tstate:\t") + state +
           "\n\t\t\tactive_mtu:\t2048 (4)\n\t\t\tlink_layer:\tInfiniBand\n"
           "\t\t\tactive_width:\t4X (2)\n\t\t\tactive_speed:\t" +
           speed + "\n";
  };
  const Measurements found =
      read("hca_id:\tmlx4_0\n\tmax_qp_wr:\t16351\n\tmax_qp_rd_atom:\t16\n\tmax_qp_init_rd_atom:\t128\n" +
           port("PORT_DOWN (1)", "2.5 Gbps (1)") + port("PORT_ACTIVE (4)", "10.0 Gbps (4)") +
           "hca_id:\tmlx5_0\n" + port("PORT_ACTIVE (4)", "50.0 Gbps (64)"));
  BOOST_TEST_REQUIRE(found.devices.size() == 2U);
  BOOST_TEST(found.devices[0].max_reads.value_or(0) == 16U);
  BOOST_TEST(found.devices[0].port.link_gigabits.value_or(0) == 32.0);
  BOOST_TEST(found.devices[1].port.link_gigabits.value_or(0) == 200.0);
}

BOOST_AUTO_TEST_CASE(damaged_text_gives_sound_rows_or_an_input_error) {
  const std::string texts[] = {banner + titles + rows, "size;latency_us\n8;1,5\n\"16\";2,5\n",
                               ucx_titles + "Final: 1 1.9 1.9 2.0 2055.92 1953.12 526316 500000\n",
                               "{test: Send_Latency_Test,\nresults: {\nMsgSize: 2,\nt_typical: 1.5,\n}}"};
  const std::string letters = " \n\t,;:\"{}[]|-.e0919#k";
  std::mt19937 random(7);
  int accepted = 0;
  for (int round = 0; round < 1200; ++round) {
    std::string text = texts[round % std::size(texts)];
    for (int edit = 0; edit < 3; ++edit) {
      text.replace(random() % text.size(), random() % 4, random() % 3, letters[random() % letters.size()]);
    }
    try {
      for (const Sweep& sweep : read(text, "tag_lat_ib_send_lat.txt").sweeps) {
        BOOST_TEST_REQUIRE(!sweep.rows.empty(), text);
        for (const Row& row : sweep.rows) BOOST_TEST_REQUIRE(is_plausible(row.value), text);
        ++accepted;
      }
    } catch (const files::InputError& error) {
      BOOST_TEST_REQUIRE(!error.place.file.empty(), error.what());
    }
  }
  BOOST_TEST(accepted > 300);
}

}  // namespace verbcheck::analysis
