#include <boost/test/unit_test.hpp>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

using files::Json;

// Two stores race, so x is 1 or 2.
const std::string race = R"(version: 1
nodes:
  a: {buffers: {word: 8}}
threads:
  one: {node: a, steps: [store: {at: word, value: 1}]}
  two: {node: a, steps: [store: {at: word, value: 2}]}
observe: {x: u64(a.word)}
)";

// No search comes to its end.
const std::string endless = R"(version: 1
nodes: {a: {buffers: {word: 8}}}
threads:
  counter:
    node: a
    steps:
      - while: u64(word) >= 0
        do:
          - choose: {step: 3}
          - store: {at: word, value: u64(word) + step}
)";

const std::string two_bugs = R"(version: 1
nodes: {a: {buffers: {word: 8}}}
threads:
  t:
    node: a
    steps:
      - choose: {way: 2}
      - assert: way == 0
      - await: u64(word) == 1
)";

BOOST_FIXTURE_TEST_SUITE(usage, Shell)

BOOST_AUTO_TEST_CASE(every_command_has_help_with_an_example) {
  const std::string help = run(0, "verbcheck --help").out;
  const std::size_t first = help.find("Commands:\n") + 10;
  const std::string manual = run(0, "verbcheck manual | MANWIDTH=200 man --warnings -l - 2>&1").out;
  BOOST_TEST(!contains(manual, "warning:"));
  for (const std::string& line : lines_of(help.substr(first, help.find("\n\n", first) - first))) {
    const std::string name = line.substr(2, line.find(' ', 2) - 2);
    if (name.empty()) continue;
    const std::string own = run(0, "verbcheck " + name + " --help").out;
    CHECK_CONTAINS(own.substr(own.find("Examples:")), "verbcheck " + name);
    CHECK_CONTAINS(manual, "verbcheck " + name);
  }
  BOOST_TEST(run(0, "verbcheck --version").out.starts_with("verbcheck 0."));
}

BOOST_AUTO_TEST_CASE(a_slip_on_the_command_line_is_named) {
  const std::pair<const char*, const char*> slips[] = {
      {"chekc flag.yaml", "did you mean 'check'?"},
      {"check", "check needs FILE"},
      {"check flag.yaml more.yaml", "unexpected argument 'more.yaml'"},
      {"check flag.yaml --profil rc", "did you mean '--profile'?"},
      {"check flag.yaml --profile", "--profile needs a value"},
      {"check flag.yaml --json --all", "--json needs a value"},
      {"check flag.yaml --seed 1 --seed 2", "--seed is given twice"},
      {"check flag.yaml --profile rc-relax", "rc-relaxed"},
      {"check flag.yaml --assume write_order", "did you mean 'write-order'?"},
      {"check flag.yaml --set sise=1", "'size'"},
      {"run flag.yaml --set size=64,4KiB", "--sweep size=64,4KiB"},
      {"run flag.yaml --set size=64..4KiB", "--sweep size=64..4KiB"},
      {"check flag.yaml --time-limit 30", "30s"},
      {"check flag.yaml --memory-limit 1GB", "write 1GiB"},
      {"check flag.yaml --random 0", "--random: must be at least 1"},
      {"run flag.yaml --backend verb", "did you mean 'verbs'?"},
      {"run flag.yaml --device mlx5_0", "--device: needs --backend verbs"},
      {"test flag.yaml --shard 0/2", "from 1 to N"},
      {"test flag.yaml --json - --junit -", "two outputs would go to standard output"},
  };
  for (const auto& slip : slips) {
    const Ran ran = run(2, std::string("verbcheck ") + slip.first);
    CHECK_CONTAINS(ran.err, slip.second);
    BOOST_TEST(ran.out == "");
  }
}

BOOST_AUTO_TEST_CASE(operands_reach_the_command_as_they_were_typed) {
  BOOST_TEST(run("verbcheck exec -- printf %s. '[ a,b ]' -- --seed ''").out == "[ a,b ].--.--seed..");
}

BOOST_AUTO_TEST_CASE(bash_completes_commands_options_and_values) {
  const auto complete = [&](const std::string& words) {
    return run(0, "source <(verbcheck completion); COMP_WORDS=(verbcheck " + words +
                      "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _verbcheck; echo ${COMPREPLY[@]}")
        .out;
  };
  BOOST_TEST(complete("che") == "check\n");
  BOOST_TEST(complete("check --por") == "--portability\n");
  BOOST_TEST(complete("run --profile rc-rel") == "rc-relaxed\n");
}

BOOST_AUTO_TEST_CASE(init_writes_a_scenario_that_holds_and_replaces_nothing) {
  run(0, "verbcheck init && verbcheck test scenario.yaml");
  const std::string before = read("flag.yaml");
  run(2, "verbcheck init flag.yaml");
  BOOST_TEST(read("flag.yaml") == before);
  BOOST_TEST(run(0, "verbcheck schema").json().at("properties").contains("threads"));
}

BOOST_AUTO_TEST_CASE(a_shown_profile_can_be_used) {
  CHECK_CONTAINS(run(0, "verbcheck profiles").out, "rc-relaxed: delivery-order and write-once");
  run(1, "verbcheck profiles rc-relaxed >mine.yaml && verbcheck check flag.yaml --profile mine.yaml");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(check, Shell)

BOOST_AUTO_TEST_CASE(a_pass_is_exhaustive_and_lists_the_outcomes) {
  write("race.yaml", race);
  const Json json = run(0, "verbcheck check race.yaml --json -").json();
  BOOST_TEST(json.at("format") == 1);
  BOOST_TEST(json.at("verdict") == "pass");
  BOOST_TEST(json.at("exhaustive").get<bool>());
  BOOST_TEST(json.at("states").get<std::int64_t>() > 0);
  BOOST_TEST(json.at("collision_chance").get<double>() < 1e-9);
  BOOST_TEST(json.at("violations").empty());
  BOOST_TEST(json.at("outcomes").dump() == files::parse_json({"", R"([{"x": 1}, {"x": 2}])"}).dump());
}

BOOST_AUTO_TEST_CASE(a_violation_has_its_kind_line_and_remedy) {
  const Json json = run(1, "verbcheck check flag.yaml --profile rc-relaxed --json -").json();
  const Json violation = json.at("violations").at(0);
  BOOST_TEST(json.at("verdict") == "violation");
  BOOST_TEST(violation.at("kind") == "assertion");
  BOOST_TEST(violation.at("line") == 31);
  CHECK_CONTAINS(violation.at("message").get<std::string>(), "filled(data, size, 7)");
  BOOST_TEST(violation.at("passes_with").at(0) == "write-order");
  BOOST_TEST(json.at("outcomes").empty());
}

BOOST_AUTO_TEST_CASE(options_change_the_guarantees_and_without_wins) {
  run(0, "verbcheck check flag.yaml --profile rc-relaxed --assume write-order");
  run(0, "verbcheck check flag.yaml --profile rc-relaxed --set fixed=1");
  const Ran ran = run(1, "verbcheck check flag.yaml --without write-order --assume write-order");
  CHECK_CONTAINS(ran.out, "on profile rc without write-order");
}

BOOST_AUTO_TEST_CASE(a_guarantee_that_leaves_another_bug_is_not_said_to_pass) {
  std::string text = read("flag.yaml");
  text.insert(text.find("expect:"), "      - await: u64(flag) == 2\n");
  write("two.yaml", text);
  const Ran ran = run(1, "verbcheck check two.yaml --profile rc-relaxed --all");
  BOOST_TEST(!contains(ran.out, "guarantee"));
}

BOOST_AUTO_TEST_CASE(nor_is_one_whose_search_is_cut_off) {
  std::string text = read("flag.yaml");
  text.insert(text.find("expect:"),
              "      - while: u64(flag) > 0\n        do: [store: {at: flag, value: u64(flag) + 1}]\n");
  write("endless.yaml", text);
  BOOST_TEST(!contains(run(1, "verbcheck check endless.yaml --profile rc-relaxed").out, "guarantee"));
}

BOOST_AUTO_TEST_CASE(a_pass_names_what_it_touches_of_that_which_is_not_modelled) {
  const std::string start =
      "version: 1\nnodes: {a: {buffers: {word: 8}}, b: {}}\nconnections: {ab: {between: [a, b]}}\n";
  write("plain.yaml", start + "threads: {t: {node: a, steps: [{drain: ab}]}}\n");
  write("near.yaml", start + "threads: {t: {node: a, steps: [{reset: ab}, {lock: word}]}}\n");
  BOOST_TEST(!contains(run(0, "verbcheck check plain.yaml").out, "Not modelled"));
  CHECK_CONTAINS(run(0, "verbcheck check near.yaml").out,
                 "  Not modelled: sequence numbers after a reset; starvation.\n");
  CHECK_CONTAINS(run(0, "verbcheck check near.yaml --json -").out, "\"starvation\"");
}

BOOST_AUTO_TEST_CASE(a_long_story_is_cut_in_the_report_and_whole_in_the_replay) {
  write("long.yaml", R"(version: 1
nodes: {a: {buffers: {word: 8}}}
threads:
  t:
    node: a
    steps:
      - {repeat: 200, as: i, do: [store: {at: word, value: i}]}
      - {repeat: 200, do: [assert: u64(word) == 199]}
      - assert: u64(word) == 0
)");
  const std::string report = run(1, "verbcheck check long.yaml").out;
  BOOST_TEST(lines_of(report).size() < 70U);
  CHECK_CONTAINS(report, " steps not shown\n");
  CHECK_CONTAINS(report, "... 199 steps more of the same\n  9 word == 199   FAILS");
  BOOST_TEST(lines_of(run(1, lines_after(report, "Replay: ").at(0)).out).size() > 400U);
}

BOOST_AUTO_TEST_CASE(all_reports_each_kind) {
  write("two.yaml", two_bugs);
  BOOST_TEST(run(1, "verbcheck check two.yaml --json -").json().at("violations").size() == 1U);
  BOOST_TEST(run(1, "verbcheck check two.yaml --all --json -").json().at("violations").size() == 2U);
}

BOOST_AUTO_TEST_CASE(a_search_that_is_cut_off_is_incomplete) {
  write("endless.yaml", endless);
  for (const char* limit : {"endless.yaml --time-limit 50ms", "flag.yaml --random 20"}) {
    const Ran ran = run(3, std::string("verbcheck check --json - ") + limit);
    BOOST_TEST(ran.json().at("verdict") == "incomplete");
    BOOST_TEST(!ran.json().at("exhaustive").get<bool>());
    CHECK_CONTAINS(ran.err, "that is no proof");
  }
}

BOOST_AUTO_TEST_CASE(ctrl_c_still_says_what_was_covered) {
  write("endless.yaml", endless);
  // Bit 1 of SigCgt tells that the program has begun to catch SIGINT.
  const Ran ran = run(3, R"sh(verbcheck check endless.yaml --time-limit 60s &
      until (( 0x$(awk '/SigCgt/ {print $2}' /proc/$!/status) & 2 )) && grep -q verbcheck /proc/$!/comm; do :; done
      kill -INT $!; wait $!)sh");
  CHECK_CONTAINS(ran.out, "interrupted");
  CHECK_CONTAINS(ran.out, " state");
}

BOOST_AUTO_TEST_CASE(portability_sets_refusals_apart_from_ordering) {
  const Json json = run(0, "verbcheck check flag.yaml --portability --json -").json().at("portability");
  std::map<std::string, std::string> verdicts;
  for (const Json& row : json.at("profiles"))
    verdicts[row.at("profile").get<std::string>()] = row.at("verdict").get<std::string>();
  BOOST_TEST(verdicts["rc"] == "pass");
  BOOST_TEST(verdicts["rc-relaxed"] == "violation");
  BOOST_TEST(verdicts["srd"] == "unsupported");
  CHECK_CONTAINS(json.at("needs").dump(), "write-order");
}

BOOST_AUTO_TEST_CASE(portability_says_where_a_further_guarantee_brings_a_deadlock) {
  write("late.yaml", R"(version: 1
nodes: {a: {}, b: {buffers: {flag: 8}}}
connections: {ab: {between: [a, b]}}
threads:
  sender: {node: a, steps: [send: {qp: ab}, write: {qp: ab, value: 1, remote: flag}]}
  receiver: {node: b, steps: [await: u64(flag) == 1, recv: {qp: ab}]}
)");
  CHECK_CONTAINS(run(0, "verbcheck check late.yaml --profile srd --portability").out,
                 "a device that has no guarantee.\nThat is not enough on rc, ");
  BOOST_TEST(!contains(run(0, "verbcheck check flag.yaml --portability").out, "not enough"));
}

BOOST_AUTO_TEST_CASE(a_setting_may_call_a_function) {
  run(0, "verbcheck check flag.yaml --set 'size=min(64, 128)'");
}

BOOST_AUTO_TEST_CASE(comparisons_that_find_the_same_are_told_once) {
  write("either.yaml", R"(version: 1
nodes: {a: {buffers: {data: 64}}}
threads:
  reader:
    node: a
    steps:
      - assert: filled(data, 64, 1) or filled(data, 64, 2)
)");
  const Ran ran = run(1, "verbcheck check either.yaml");
  BOOST_TEST(lines_after(ran.out, "7 data[0] == 0") == std::vector<std::string>{"   FAILS"});
}

BOOST_AUTO_TEST_CASE(what_a_profile_lacks_is_refused_before_the_start) {
  write("uc.yaml",
        "version: 1\nnodes: {a: {}, b: {}}\nconnections:\n  ab: {between: [a, b], service: uc}\n"
        "threads: {t: {node: a, steps: [send: {qp: ab}]}}\n");
  for (const char* command : {"check", "run"}) {
    const Ran ran = run(2, std::string("verbcheck ") + command + " uc.yaml --profile efa");
    CHECK_CONTAINS(ran.err, "uc.yaml:4:");
    CHECK_CONTAINS(ran.err, "does not support uc");
  }
}

BOOST_AUTO_TEST_CASE(colour_is_for_terminals_that_want_it) {
  const std::string on_terminal = "script -qec 'verbcheck check flag.yaml' /dev/null";
  CHECK_CONTAINS(run(0, "TERM=xterm " + on_terminal).out, "\x1b[");
  BOOST_TEST(!contains(run(0, "TERM=xterm NO_COLOR=1 " + on_terminal).out, "\x1b["));
  BOOST_TEST(!contains(run(0, "TERM=xterm verbcheck check flag.yaml").out, "\x1b["));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(timed_run, Shell)

BOOST_AUTO_TEST_CASE(the_same_seed_gives_the_same_result_with_its_measures) {
  const Ran ran = run(0, "verbcheck run flag.yaml --seed 5 --json -");
  BOOST_TEST(run(0, "verbcheck run flag.yaml --seed 5 --json -").out == ran.out);
  const Json measure = ran.json().at("measures").at("delivery");
  BOOST_TEST(ran.json().at("requests") == 2);
  BOOST_TEST(measure.at("bytes") == 136);
  BOOST_TEST(measure.at("latency_ns").get<double>() > 0);
  BOOST_TEST(measure.at("latency_ns").get<double>() <= ran.json().at("time_ns").get<double>());
  BOOST_TEST(measure.at("bandwidth_gbps").get<double>() == 136 * 8 / measure.at("time_ns").get<double>());
  CHECK_CONTAINS(ran.err, "message rate");
}

BOOST_AUTO_TEST_CASE(repeats_count_their_outcomes) {
  write("race.yaml", race);
  std::int64_t runs = 0;
  for (const Json& row :
       Json(run(0, "verbcheck run race.yaml --repeat 7 --json -").json().at("outcome_counts"))) {
    BOOST_TEST(row.at("outcome").contains("x"));
    runs += row.at("count").get<std::int64_t>();
  }
  BOOST_TEST(runs == 7);
}

BOOST_AUTO_TEST_CASE(a_run_can_be_replayed_with_or_without_a_violation) {
  write("two.yaml", two_bugs);
  run(1, lines_after(run(1, "verbcheck run two.yaml").out, "Replay: ").at(0));
  run(0, "verbcheck run flag.yaml --trace run.json");
  BOOST_TEST(run(0, "verbcheck replay run.json --json -").json().at("verdict") == "pass");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(test, Shell)

BOOST_AUTO_TEST_CASE(each_kind_of_entry_can_pass_and_can_fail) {
  const std::pair<std::string, std::string> entries[] = {
      {"verdict: pass", "passed"},
      {"verdict: deadlock", "failed"},
      {"verdict: pass, outcomes: [{x: 1}, {x: 2}]", "passed"},
      {"verdict: pass, outcomes: [{x: 1}]", "failed"},
      {"verdict: pass, outcomes: [{x: 1}, {x: 2}, {x: 3}]", "failed"},
      {"verdict: pass, allowed: {x: 2}", "passed"},
      {"verdict: pass, allowed: {x: 3}", "failed"},
      {"verdict: pass, forbidden: {x: 3}", "passed"},
      {"verdict: pass, forbidden: {x: 2}", "failed"},
      {"verdict: pass, command: run, time: {max: 1s}", "passed"},
      {"verdict: pass, command: run, time: {min: 1s}", "failed"},
      {"verdict: pass, command: run, bottleneck: the moon", "failed"},
      {"verdict: assertion, command: run", "failed"},
  };
  std::string text = race + "expect:\n";
  for (const auto& entry : entries) text += "  - {" + entry.first + "}\n";
  write("race.yaml", text);
  const Json results = run(1, "verbcheck test race.yaml --json -").json().at("entries");
  BOOST_TEST_REQUIRE(results.size() == std::size(entries));
  for (std::size_t i = 0; i < results.size(); ++i) {
    BOOST_TEST(results[i].at("status") == entries[i].second, entries[i].first);
  }
}

BOOST_AUTO_TEST_CASE(a_slower_protocol_misses_its_bound) {
  write("slow.yaml", read("flag.yaml") +
                         "  - {command: run, verdict: pass, measures: {delivery: {latency: {max: 20us}}}}\n");
  run(0, "verbcheck test slow.yaml");
  CHECK_CONTAINS(run(1, "verbcheck test slow.yaml --set size=1MiB").out, "above the max of 20 us");
}

BOOST_AUTO_TEST_CASE(an_expected_kind_is_sought_beyond_other_violations) {
  write("two.yaml", two_bugs + "expect: [{verdict: assertion}, {verdict: deadlock}]\n");
  run(0, "verbcheck test two.yaml");
}

BOOST_AUTO_TEST_CASE(without_entries_a_scenario_must_pass_check) {
  write("two.yaml", two_bugs);
  run(1, lines_after(run(1, "verbcheck test two.yaml").out, "Replay: ").at(0));
}

BOOST_AUTO_TEST_CASE(a_pass_says_if_an_assertion_was_never_reached) {
  write("idle.yaml", R"(version: 1
nodes: {a: {buffers: {word: 8}}}
threads:
  t: {node: a, steps: [{if: u64(word) == 1, then: [assert: u64(word) == 2]}]}
)");
  CHECK_CONTAINS(run(0, "verbcheck test idle.yaml").out, "no execution reaches this step: assert");
}

BOOST_AUTO_TEST_CASE(an_incomplete_search_is_never_a_pass) {
  write("endless.yaml", endless);
  CHECK_CONTAINS(run(3, "verbcheck test endless.yaml --time-limit 50ms --junit -").out,
                 "<error type=\"incomplete\"");
}

BOOST_AUTO_TEST_CASE(an_entry_that_asks_for_random_executions_is_sampled) {
  write("coin.yaml", R"(version: 1
params: {bad: 2}
nodes: {a: {}}
threads: {t: {node: a, steps: [{choose: {coin: 2}}, {assert: coin != bad}]}}
expect:
  - {random: 30, verdict: pass}
  - {random: 30, set: {bad: 1}, verdict: assertion}
  - {random: 30, set: {bad: 1}, verdict: pass}
  - {random: 30, verdict: assertion}
)");
  const std::string out = run(1, "verbcheck test coin.yaml").out;
  CHECK_CONTAINS(out, "1 passed, 1 sampled, 2 failed");
  CHECK_CONTAINS(out, "it passed in 30 random executions, which is no proof");
}

BOOST_AUTO_TEST_CASE(a_bad_file_spoils_only_its_own_tests) {
  write("all/good.yaml", race);
  write("all/<&>.yaml", "version: 1\nthraeds: {}\n");
  write("all/_part.yaml", "not a scenario");
  const Ran ran = run(2, "verbcheck test all --junit out.xml");
  CHECK_CONTAINS(ran.out, "1 passed, 1 error");
  CHECK_CONTAINS(read("out.xml"), R"(<testsuites name="verbcheck" tests="2" failures="0" errors="1")");
  CHECK_CONTAINS(read("out.xml"), "all/&lt;&amp;&gt;.yaml:2:1: ");
  run(2, "mkdir empty && verbcheck test empty");
}

BOOST_AUTO_TEST_CASE(shards_take_each_scenario_once) {
  for (const char* name : {"all/a.yaml", "all/b.yml", "all/c/d.yaml"}) write(name, race);
  const Ran ran =
      run(0, "for i in 1 2 3 4; do verbcheck test all --shard $i/4 || exit; done | grep -o 'all/[^ ]*'");
  BOOST_TEST(ran.out == "all/a.yaml\nall/b.yml\nall/c/d.yaml\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
