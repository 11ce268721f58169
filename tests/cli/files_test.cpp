#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "files/escape.hpp"
#include "files/paths.hpp"
#include "harness/scenario.hpp"
#include "shell.hpp"

namespace verbcheck::tests {
namespace {

using files::Json;
using files::shell_word;

const std::string find_bug = "verbcheck check flag.yaml --profile rc-relaxed";

std::string sample(const std::string& name) { return shell_word(source_path("tests/cli/samples/" + name)); }

std::string replaced(std::string text, const std::string& old, const std::string& replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

// Each case is a file's text, and a part of the error that it must give.
void check_refusals(Shell& shell, const std::string& command, const std::string& file,
                    std::span<const std::pair<std::string, std::string>> cases) {
  for (const auto& bad : cases) {
    shell.write(file, bad.first);
    const Ran ran = shell.run(2, fmt::format("{} {}", command, file));
    BOOST_TEST(ran.err.starts_with(file + ":"));
    CHECK_CONTAINS(ran.err, bad.second);
  }
}

std::string command_for(const std::string& file, const harness::Expectation& entry) {
  std::string command = "verbcheck " + std::string(name_of(entry.command)) + " " + shell_word(file);
  if (entry.profile) {
    const std::string beside = files::path_beside(file, entry.profile->name);
    command += " --profile " + shell_word(files::exists(beside) ? beside : entry.profile->name);
  }
  if (entry.seed) command += " --seed " + std::to_string(*entry.seed);
  for (const harness::Setting& setting : entry.set)
    command += " --set " + shell_word(setting.name + "=" + setting.value);
  for (const Guarantee guarantee : all_of<Guarantee>()) {
    if (entry.assume.has(guarantee)) command.append(" --assume ").append(name_of(guarantee));
    if (entry.without.has(guarantee)) command.append(" --without ").append(name_of(guarantee));
  }
  return command;
}

// Every key of the stored value is still there, with a value of the same type.
void check_keys_are_kept(const Json& stored, const Json& current, const std::string& path) {
  BOOST_TEST_REQUIRE(std::string(stored.type_name()) == current.type_name(), path << " has changed its type");
  if (stored.is_array() && !stored.empty()) check_keys_are_kept(stored.front(), current.at(0), path + "[0]");
  if (!stored.is_object()) return;
  for (const auto& [key, value] : stored.items()) {
    BOOST_TEST_REQUIRE(current.contains(key), path << " has lost " << key);
    check_keys_are_kept(value, current.at(key), std::string(path).append(".").append(key));
  }
}

BOOST_FIXTURE_TEST_SUITE(inputs, Shell)

BOOST_AUTO_TEST_CASE(ordinary_files_give_the_same_report) {
  const auto verdict = [&](const std::string& command) {
    const Json violation = run(1, command + " --profile rc-relaxed --json -").json().at("violations").at(0);
    return violation.at("line").dump() + violation.at("column").dump() +
           violation.at("message").get<std::string>();
  };
  const std::string expected = verdict("verbcheck check flag.yaml");
  for (const char* command :
       {"verbcheck check - <flag.yaml", "verbcheck check <(cat flag.yaml)",
        "cp flag.yaml 'a b \u00e9.yaml'; verbcheck check 'a b \u00e9.yaml'",
        "sed 's/$/\\r/' flag.yaml | iconv -t UTF-16 | verbcheck check -",
        "(printf '\\xef\\xbb\\xbf'; cat flag.yaml; echo ...) | verbcheck check /dev/stdin"}) {
    BOOST_TEST(verdict(command) == expected, command);
  }
}

BOOST_AUTO_TEST_CASE(bad_files_are_refused_with_place_and_cause) {
  const std::string good = read("flag.yaml");
  const std::pair<std::string, std::string> cases[] = {
      {"", "bad.yaml:1:1: the file is empty"},
      {std::string("\177ELF\2\1\1\0", 8), "bad.yaml:1:1: binary data"},
      {good.substr(0, good.find("fill")), "bad.yaml:5:23: this '{' is never closed"},
      {replaced(good, "version: 1", "version: 2"), "bad.yaml:1:10: version 2 is newer"},
      {good + "nodes: {}\n", "bad.yaml:36:1: duplicate key 'nodes'"},
      {replaced(good, "    node: a", "\tnode: a"), "bad.yaml:11:1: a tab cannot indent"},
      {replaced(good, "signaled", "singaled"), "did you mean 'signaled'?"},
      {replaced(good, "size: 128", "size: 4KB"), "4KiB"},
      {replaced(good, "size: 128", "size: 1 / 0"), "by zero"},
      {"version: 1\nnodes: " + std::string(100'000, '['), "nested more than 100 levels deep"},
  };
  check_refusals(*this, "verbcheck check", "bad.yaml", cases);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(outputs, Shell)

BOOST_AUTO_TEST_CASE(a_write_that_fails_keeps_the_old_file) {
  write("page.html", "old");
  const std::ptrdiff_t count = file_count();
  CHECK_CONTAINS(run(4, "ulimit -f 1; " + find_bug + " --force --html page.html").err,
                 "page.html: cannot write");
  BOOST_TEST(read("page.html") == "old");
  BOOST_TEST(file_count() == count);
  run(4, "verbcheck check flag.yaml --json /dev/full");
}

BOOST_AUTO_TEST_CASE(pipes_take_outputs) {
  for (const char* target : {"/dev/stdout", "/dev/stdout | cat", "/dev/fd/3 3>&1 >/dev/null | cat"}) {
    BOOST_TEST(run(0, std::string("verbcheck check flag.yaml --json ") + target).json().at("verdict") ==
               "pass");
  }
}

BOOST_AUTO_TEST_CASE(a_chart_shows_users_text_as_text_in_a_browser) {
  write("<img src=x>.yaml", read("flag.yaml") + "# </ol><script>document.title = 'taken'</script>\n");
  run(1, "verbcheck check '<img src=x>.yaml' --profile rc-relaxed --html page.html");
  const std::string page = run(0, R"sh(HOME=$PWD chromium --headless $([ $UID = 0 ] && echo --no-sandbox) \
      --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update \
      --disable-sync --user-data-dir=browser --dump-dom page.html)sh")
                               .out;
  CHECK_CONTAINS(page, "<title>&lt;img src=x&gt;.yaml:31: assertion failed");
  CHECK_CONTAINS(page, "<path class=\"cause\"");
  CHECK_CONTAINS(page, "<li id=\"f0-31\" class=\"fails\">");
  for (const char* foreign : {"<img", "<script", "http:", "https:"})
    BOOST_TEST(!contains(page, foreign), foreign);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(traces, Shell)

BOOST_AUTO_TEST_CASE(a_trace_goes_to_the_cache_and_needs_no_other_file) {
  const std::ptrdiff_t count = file_count();
  const std::string report = run(1, find_bug + " --set size=192 --without write-once").out;
  BOOST_TEST(file_count() == count);
  const std::string command = lines_after(report, "Replay: ").at(0);
  CHECK_CONTAINS(command, "'" + cache());
  BOOST_TEST(run(1, "rm flag.yaml; " + command).out == report.substr(0, report.find("  Replay:")));
}

BOOST_AUTO_TEST_CASE(every_violation_of_a_shipped_scenario_replays_as_printed) {
  std::size_t replayed = 0;
  for (const std::string& file : files::files_under("scenarios", {".yaml"})) {
    if (contains(file, "/_")) continue;
    const harness::Scenario scenario = harness::load_scenario(file);
    for (const harness::Expectation& entry : scenario.expect) {
      if (!entry.violation) continue;
      const std::string kind(name_of(*entry.violation));
      std::string report = run(1, command_for(file, entry)).out;
      if (!contains(report, ": " + kind)) report = run(1, command_for(file, entry) + " --all").out;
      BOOST_TEST(contains(report, ": " + kind), file << " does not show " << kind);
      BOOST_TEST(!lines_after(report, "Replay: ").empty(), file << " has no replay");
      for (const std::string& command : lines_after(report, "Replay: ")) {
        CHECK_CONTAINS(report, lines_of(run(1, command).out).at(0));
      }
      ++replayed;
    }
  }
  BOOST_TEST(replayed >= 28U);
}

BOOST_AUTO_TEST_CASE(a_damaged_trace_is_bad_input) {
  run(1, find_bug + " --trace good.json");
  const std::string good = read("good.json");
  const std::pair<std::string, std::string> cases[] = {
      {"", "the file is empty"},
      {good.substr(0, good.size() / 2), "cut short"},
      {read("flag.yaml"), "this is not a trace"},
      {"{\"format\": 1}", "this is not a trace"},
      {"{\"a\": " + std::string(100'000, '['), "nested more than"},
      {replaced(good, "\"format\": 1", "\"format\": 2"), "format 2 is newer"},
      {replaced(good, "\"sources\"", "\"sauces\""), "the key 'sources' is missing"},
      {replaced(good, "\"step 0", "\"stop 0"), "damaged: move"},
      {replaced(good, "\"step 0", "\"step 99"), "damaged"},
      {replaced(good, "\"assertion\"", "\"deadlock\""), "do not end in 'deadlock'"},
      {replaced(good, "\"guarantees\": [", "\"guarantees\": [\"write-order\","), "damaged"},
  };
  check_refusals(*this, "verbcheck replay", "bad.json", cases);
}

BOOST_AUTO_TEST_SUITE_END()

// Files of format 1. Later releases must keep passing these, so the samples never change.
BOOST_FIXTURE_TEST_SUITE(stored, Shell)

BOOST_AUTO_TEST_CASE(a_scenario_still_holds) { run(0, "verbcheck test " + sample("scenario-1.yaml")); }

BOOST_AUTO_TEST_CASE(a_trace_still_replays) {
  const Json violation =
      run(1, "verbcheck replay --json - " + sample("trace-1.json")).json().at("violations").at(0);
  BOOST_TEST(violation.at("kind") == "assertion");
}

// It places a small SEND, reads the clock, and has a profile that lacks the later keys.
BOOST_AUTO_TEST_CASE(a_trace_from_before_send_placement_still_replays) {
  CHECK_CONTAINS(run(1, "verbcheck replay " + sample("trace-of-a-send-1.json")).out, "#1 stores inbox = 7");
}

// Its size overflows, its u64() is signed, and its equalities do not chain.
BOOST_AUTO_TEST_CASE(a_trace_keeps_the_meaning_that_its_expressions_had) {
  CHECK_CONTAINS(run(1, "verbcheck replay " + sample("trace-of-expressions-1.json")).out, "2 == 2 == 2");
}

BOOST_AUTO_TEST_CASE(a_trace_that_needs_a_corrected_rule_replays_and_says_so) {
  for (const char* name : {"trace-of-a-loopback-fault-1.json", "trace-of-a-frozen-clock-1.json",
                           "trace-of-a-long-datagram-1.json"})
    CHECK_CONTAINS(run(1, "verbcheck replay " + sample(name)).out, "the corrected rules do not allow it");
}

BOOST_AUTO_TEST_CASE(results_keep_their_keys) {
  const std::pair<std::string, std::string> results[] = {{"check-1.json", "check --profile rc-relaxed --all"},
                                                         {"run-1.json", "run --repeat 2"},
                                                         {"test-1.json", "test"}};
  for (const auto& [name, command] : results) {
    const Json current = run("verbcheck " + command + " --json - " + sample("scenario-1.yaml")).json();
    check_keys_are_kept(files::parse_json(files::read_text("tests/cli/samples/" + name)), current, name);
  }
  run(0, "verbcheck compare " + sample("run-1.json") + " " + sample("run-1.json"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
