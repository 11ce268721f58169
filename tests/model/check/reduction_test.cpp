// The reduced search against the unreduced one, which is its reference.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include <filesystem>

#include "support/generator.hpp"
#include "support/loaded.hpp"
#include "support/sample_size.hpp"

namespace verbcheck::test {
namespace {

Loaded protocol(const std::string& name, const std::string& profile,
                const std::vector<std::string>& settings) {
  harness::Settings parsed;
  for (const std::string& setting : settings) parsed.push_back(harness::parse_setting(setting));
  return {harness::load_scenario("scenarios/protocols/" + name + ".yaml", parsed), profile};
}

std::vector<Loaded> checked_entries(const std::string& path) {
  const harness::Scenario scenario = harness::load_scenario(path);
  std::vector<Loaded> entries;
  for (const harness::Expectation& entry : scenario.expect) {
    if (entry.command != harness::Expectation::Command::check) continue;
    const std::string profile =
        entry.profile.value_or(scenario.profile.value_or(harness::ProfileName{"rc"})).name;
    const std::string folder = profile.ends_with(".yaml") ? path.substr(0, path.rfind('/') + 1) : "";
    DeviceTraits& device =
        entries.emplace_back(harness::load_scenario(scenario.sources, entry.set), folder + profile).device;
    device.guarantees = (device.guarantees | entry.assume) - entry.without;
  }
  return entries;
}

void compare_generated(Generated (*generate)(std::uint64_t), int count) {
  for (std::uint64_t seed = 0; count > 0; ++seed) {
    const Generated generated = generate(seed);
    const auto difference = reduction_difference(Loaded(generated.yaml, generated.profile), 1500);
    if (!difference) continue;
    --count;
    BOOST_REQUIRE_MESSAGE(difference->empty(), "seed " << seed << " on " << generated.profile << ": "
                                                       << *difference << '\n'
                                                       << generated.yaml);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(generated_programs_keep_their_kinds_and_outcomes) {
  compare_generated(generate_any, sample_size(700));
}

BOOST_AUTO_TEST_CASE(shipped_scenarios_keep_their_kinds_and_outcomes) {
  int compared = 0;
  for (const char* folder : {"scenarios/litmus", "scenarios/bugs", "scenarios/protocols"}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() != ".yaml" || file.path().filename().string().starts_with('_')) continue;
      if (compared > sample_size(500)) break;
      for (const Loaded& loaded : checked_entries(file.path())) {
        const auto difference = reduction_difference(loaded, 1500);
        compared += difference ? 1 : 0;
        BOOST_TEST(difference.value_or("").empty(),
                   file.path() << " on " << loaded.device.name << ": " << difference.value_or(""));
      }
    }
  }
  BOOST_TEST(compared > sample_size(200));
}

// A READ is on its way to `word` while another thread stores to its source, so a state is kept there.
BOOST_AUTO_TEST_CASE(old_bytes_under_a_read_are_kept_for_whatever_can_still_see_them) {
  const auto outcomes = [](std::string_view before, std::string_view onlooker) {
    const Loaded loaded(fmt::format(R"(version: 1
nodes:
  a: {{buffers: {{word: {{size: 8, value: 5}}}}}}
  b: {{buffers: {{source: {{size: 8, value: 1}}, copy: 8}}}}
connections: {{ab: {{between: [a, b]}}, other: {{between: [a, b]}}}}
threads:
  reader: {{node: a, steps: [{}{{read: {{qp: ab, local: word, remote: source}}}}]}}
  writer: {{node: b, steps: [{{store: {{at: source, value: 2}}}}]}}
  onlooker: {}
observe: {{word: u64(a.word), copy: u64(b.copy)}}
)",
                                    before, onlooker),
                        "rc");
    BOOST_TEST(reduction_difference(loaded, 100'000).value_or("too large") == "", onlooker);
  };
  outcomes("", "{node: b, steps: [{read: {qp: other, local: copy, remote: word}}]}");
  outcomes("", "{node: a, steps: [{write: {qp: other, local: word, remote: copy}}]}");
  outcomes("", "{node: a, steps: [{write: {qp: other, value: u64(word), remote: copy}}]}");
  outcomes("", "{node: a, steps: [{await: u64(word) < 5}, {assert: u64(word) != 0}]}");
  outcomes("", "{node: a, steps: [{await: u64(word) == 0}]}");
  // Behind a SEND that finds no receive, the READ never comes, and the end sees the old bytes.
  outcomes("{send: {qp: ab, value: 1}}, ", "{node: a, steps: [{compute: 1ns}]}");
}

// Counts of states, not times: a lost reduction shows as a search that is cut off.
BOOST_AUTO_TEST_CASE(protocols_are_proved_in_few_states) {
  const model::SearchOptions few{.state_limit = 5000};
  BOOST_TEST(
      verdict_of(protocol("polled-ring", "rc", {"slots=8", "messages=40", "size=1MiB"}).search_all(few)) ==
      "pass");
  BOOST_TEST(verdict_of(protocol("two-way-credits", "rc", {"window=4", "messages=40"}).search_all(few)) ==
             "pass");
  BOOST_TEST(verdict_of(protocol("ticket-lock", "rc", {"third=1", "rounds=2"}).search_all(few)) == "pass");
  BOOST_TEST(verdict_of(protocol("flag-after-data", "rc", {"size=1GiB"}).search_all(few)) == "pass");
}

BOOST_AUTO_TEST_CASE(error_paths_gpus_and_arm_are_proved_in_few_states) {
  const auto states = [](const std::string& name, const std::vector<std::string>& settings) {
    const model::SearchResult result = protocol(name, "rc", settings).search_all({.state_limit = 5000});
    BOOST_TEST(verdict_of(result) == "pass", name);
    return result.covered.states;
  };
  for (const char* ring : {"gpu-ring", "arm-ring", "sessions"})
    BOOST_TEST(states(ring, {"slots=4", "messages=12", "size=4096"}) < 100U, ring);
  BOOST_TEST(states("failover", {"window=4", "messages=12"}) < 1500U);
  BOOST_TEST(states("ticket-clients", {"clients=8"}) < 100U);
}

BOOST_AUTO_TEST_CASE(a_declaration_that_is_not_used_costs_no_states) {
  const auto states = [](const std::string& more) {
    const std::vector<files::TextFile> sources{
        {"more.yaml", "version: 1\ninclude: ring.yaml\n" + more},
        {"ring.yaml", files::read_text("scenarios/protocols/polled-ring.yaml", 1 << 20).text}};
    const Loaded loaded(harness::load_scenario(sources, {{"slots", "4"}, {"messages", "10"}}), "rc");
    const model::SearchResult result = loaded.search_all({.state_limit = 1000});
    BOOST_TEST(verdict_of(result) == "pass", more);
    return result.covered.states;
  };
  const std::uint64_t plain = states("");
  for (const char* more :
       {"nodes: {c: {buffers: {idle: {size: 64, memory: gpu}}}}", "allow: [completion-error]",
        "nodes: {c: {cpu: arm, buffers: {x: 8}}}\nthreads: {idle: {node: c, steps: [{assert: u64(x) == 0}]}}",
        "connections: {idle: {between: [a, b], max_incoming_reads: 1}}\nfaults: {kinds: [link-down], "
        "connections: idle}"})
    BOOST_TEST(states(more) <= plain + 2, more);
}

// Each client takes a number. Whatever can tell that the first got the last must be seen.
BOOST_AUTO_TEST_CASE(members_that_something_tells_apart_are_not_exchanged) {
  const auto clients = [](std::string_view buffer, std::string_view step, std::string_view ending) {
    return Loaded(fmt::format(R"(version: 1
nodes:
  home: {{buffers: {{next: 8, last: 8}}}}
  client: {{count: 3, buffers: {{word: 8, own: {}}}}}
connections: {{link: {{count: 3, between: [client(index), home]}}}}
threads:
  taker:
    count: 3
    as: me
    node: client(me)
    steps:
      - fetch_add: {{qp: link(me), local: word, remote: next, add: 1}}
      - poll: link(me).send
      - {{if: u64(word) == 2, then: [{}]}}
{}
)",
                              buffer, step, ending),
                  "rc");
  };
  const auto outcomes = [](const Loaded& loaded) {
    return loaded.search_all({.scout = false}).findings.outcomes.size();
  };
  const std::string_view write_own = "{write: {qp: link(me), local: own, remote: last}}";
  const std::string_view last = "observe: {last: u64(home.last)}";
  BOOST_TEST(clients("8", write_own, last).program().symmetric_groups().size() == 1U);
  BOOST_TEST(outcomes(clients("{size: 8, value: index}", write_own, last)) == 3U);
  BOOST_TEST(outcomes(clients("8", "{write: {qp: link(me), value: me, remote: last}}", last)) == 3U);
  BOOST_TEST(outcomes(clients("8", write_own, "observe: {first: u64(client(0).word)}")) == 3U);
  for (const char* member : {"0", "1", "2"}) {
    const std::string ending = fmt::format("final: [u64(client({}).word) != 1]", member);
    BOOST_TEST(verdict_of(clients("8", write_own, ending).search_all({.scout = false})) == "assertion");
    const std::string unregistered = fmt::format("{{size: 8, registered: index != {}}}", member);
    BOOST_TEST(verdict_of(clients(unregistered, write_own, "").search_all({.scout = false})) ==
               "completion-error");
  }
}

}  // namespace verbcheck::test
