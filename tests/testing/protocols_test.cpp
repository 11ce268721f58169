// The same functions in every mode, and against their YAML.
#include "testing/protocols.hpp"

#include <malloc.h>

#include <random>

#include "harness/scenario.hpp"
#include "model/check/search.hpp"
#include "model/fabric/simulation.hpp"
#include "model/profiles/catalog.hpp"
#include "testing/pair.hpp"

namespace verbcheck::tests {
namespace {

using Kinds = std::set<std::string_view>;

Kinds kinds_of(const Result& result) {
  BOOST_TEST_REQUIRE(result.exhaustive, result);
  Kinds kinds;
  for (const Failure& failure : result.failures) kinds.insert(name_of(failure.kind));
  return kinds;
}

Kinds kinds_of_yaml(const std::string& name, const std::string& setting, const std::string& profile) {
  const harness::Scenario scenario =
      harness::load_scenario("scenarios/protocols/" + name + ".yaml", {harness::parse_setting(setting)});
  const model::SearchResult result =
      model::search(*scenario.program, model::find_profile(profile).device,
                    {.enough = [](const model::Findings&) { return false; }, .shrink = false});
  BOOST_TEST_REQUIRE(result.exhaustive);
  Kinds kinds;
  for (const auto& found : result.findings.counterexamples) kinds.insert(name_of(found.violation.kind));
  return kinds;
}

// Returns every kind that any profile has.
Kinds hold_to_yaml(const System& system, const std::string& name, const std::string& setting) {
  Kinds all;
  for (const char* profile : {"rc", "rc-inorder", "rc-relaxed", "srd"}) {
    BOOST_TEST_CONTEXT(name << " with " << setting << " on " << profile) {
      const Result result = system.run(Exhaustive{.profile = profile, .all = true});
      Kinds kinds = kinds_of(result);
      BOOST_TEST(kinds == kinds_of_yaml(name, setting, profile), boost::test_tools::per_element());
      BOOST_TEST_MESSAGE(name << " " << setting << " " << profile << ": " << result.verdict() << ", "
                              << result.states << " states");
      all.merge(kinds);
    }
  }
  return all;
}

// Each thread makes a few operations, which depend on what it has loaded so far.
System random_system(std::uint32_t seed) {
  System system("random");
  const std::array nodes{system.node("a"), system.node("b")};
  const std::array memory{system.buffer(nodes[0], "m", 192), system.buffer(nodes[1], "m", 192)};
  const Connection ab = system.connect("ab", nodes[0], nodes[1]);
  for (std::size_t side = 0; side < 2; ++side) {
    const ObservableId seen = system.observable("seen" + std::to_string(side));
    system.observe_at_end("last" + std::to_string(side), u64(memory[side]));
    system.thread(nodes[side], "t" + std::to_string(side), [=](Thread& t) {
      std::mt19937 random(seed * 2 + side);
      std::uint64_t history = 0;
      for (std::uint64_t step = 1; step <= 3; ++step) {
        const Buffer own = memory[side].slot((random() + history) % 2, 64).slice(0, 8);
        const Buffer far = memory[1 - side].slot((random() + history) % 2, 64);
        switch ((random() + history) % 8) {
          case 0: t.store(u64(own), step); break;
          case 1: t.read(ab, own, far); break;
          case 2: t.write(ab, own, far); break;
          case 3: t.write(ab, value(step), far); break;
          case 4: history += t.try_poll(ab.send) ? 1 : 0; break;
          case 5: t.await([&] { return t.load(u64(own)) != 2; }); break;
          default: history = history * 5 + t.load(u64(own));
        }
      }
      t.observe(seen, static_cast<std::int64_t>(history));
    });
  }
  return system;
}

std::size_t heap_in_use() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

}  // namespace

BOOST_AUTO_TEST_SUITE(protocols)

BOOST_AUTO_TEST_CASE(the_ring_has_the_verdicts_of_its_yaml) {
  const Kinds kinds = hold_to_yaml(polled_ring(), "polled-ring", "messages=4");
  BOOST_TEST((kinds.contains("assertion") && kinds.contains("invalid-request")));
}

BOOST_AUTO_TEST_CASE(the_credits_have_the_verdicts_of_their_yaml) {
  hold_to_yaml(two_way_credits(), "two-way-credits", "spare=1");
  BOOST_TEST(
      hold_to_yaml(two_way_credits({.spare = 0}), "two-way-credits", "spare=0").contains("completion-error"));
  BOOST_TEST(hold_to_yaml(two_way_credits({.updates_wait = true}), "two-way-credits", "updates_wait=1")
                 .contains("deadlock"));
}

BOOST_AUTO_TEST_CASE(the_reduced_search_loses_nothing_under_learnt_may_accesss) {
  std::size_t with_races = 0;
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    const System system = random_system(seed);
    const char* profile = seed % 2 == 0 ? "rc" : "rc-relaxed";
    const Result reduced = system.run(Exhaustive{.profile = profile, .all = true});
    const Result full = system.run(Exhaustive{.profile = profile, .all = true, .reduce = false});
    BOOST_TEST((kinds_of(reduced) == kinds_of(full) && reduced.outcomes == full.outcomes),
               "seed " << seed << reduced << full);
    with_races += full.outcomes.size() > 1 ? 1 : 0;
  }
  BOOST_TEST(with_races > 25U);
}

BOOST_AUTO_TEST_CASE(a_seeded_search_finds_the_bug_and_claims_no_proof) {
  const System ring = polled_ring({.slots = 4, .messages = 20});
  const Result sound = ring.run(Seeded{.runs = 20});
  BOOST_TEST(sound);
  BOOST_TEST(!sound.exhaustive);
  BOOST_TEST(contains(sound.report, "20 random executions"));
  BOOST_TEST(ring.run(Seeded{.profile = "rc-relaxed", .seed = 5}).failures.size() == 1U);
  BOOST_TEST(two_way_credits({.updates_wait = true}).run(Seeded{}).verdict() == "deadlock");
}

BOOST_AUTO_TEST_CASE(a_search_that_is_cut_off_does_not_pass) {
  const System ring = polled_ring({.slots = 16, .messages = 500, .size = 256});
  const Nanoseconds moment = std::chrono::milliseconds(20);
  BOOST_TEST(ring.run(Exhaustive{.time_limit = moment}).verdict() == "incomplete");
  BOOST_TEST(ring.run(Seeded{.runs = 1'000'000, .time_limit = moment}).verdict() == "incomplete");
}

BOOST_AUTO_TEST_CASE(a_timed_run_takes_as_long_as_its_yaml) {
  const Result result = two_way_credits({.messages = 50}).run(Timed{.runs = 2});
  BOOST_TEST(result);
  const harness::Scenario scenario = harness::load_scenario("scenarios/protocols/two-way-credits.yaml",
                                                            {harness::parse_setting("messages=50")});
  const model::Profile rc = model::find_profile("rc");
  BOOST_TEST(
      result.time.count() == model::simulate(*scenario.program, rc.device, rc.costs).result.time.count(),
      boost::test_tools::tolerance(0.01));
  const Result stuck = two_way_credits({.updates_wait = true}).run(Timed{});
  BOOST_TEST(stuck.verdict() == "deadlock");
  BOOST_TEST(contains(stuck.report, "Replay: "));
}

BOOST_FIXTURE_TEST_CASE(a_timed_run_keeps_no_history, Pair) {
  constexpr int rounds = 40'000;
  const MeasureId round = system.measure("round");
  std::size_t early = 0;
  std::size_t late = 0;
  system.thread(a, "writer", [&](Thread& t) {
    for (int i = 1; i <= rounds; ++i) {
      t.measure(round, [&] {
        t.write(ab, value(i), flag);
        t.await([&] { return t.try_poll(ab.send).has_value(); });
      });
      if (i == rounds / 2) early = heap_in_use();
    }
    late = heap_in_use();
  });
  system.thread(b, "reader", [&](Thread& t) { t.await(u64(flag) == rounds); });
  const Result result = system.run(Timed{});
  BOOST_TEST_REQUIRE(result);
  BOOST_TEST(result.measures.at(0).passes == rounds);
  BOOST_TEST(late < early + 1'000'000);
}

BOOST_AUTO_TEST_SUITE_END()

// These need a device: tests/guest/run testing_test --run_test=on_verbs
BOOST_AUTO_TEST_SUITE(on_verbs, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(both_protocols_run_unchanged) {
  for (const System& system : {polled_ring(), polled_ring({.slots = 4, .messages = 200, .size = 1000}),
                               two_way_credits(), two_way_credits({.messages = 100})}) {
    const Result result = system.run(Verbs{.runs = 3});
    BOOST_TEST(result);
    BOOST_TEST_MESSAGE(result.report);
  }
}

BOOST_FIXTURE_TEST_CASE(values_are_observed, Pair) {
  send_data_then_flag();
  const ObservableId byte = system.observable("byte");
  system.observe_at_end("flag", u64(flag));
  system.thread(b, "receiver", [&](Thread& t) {
    t.await(u64(flag) == 1);
    t.observe(byte, static_cast<std::int64_t>(t.load(u8(data, 100))));
  });
  BOOST_TEST((system.run(Verbs{}).outcomes == std::set<Result::Outcome>{{{"byte", 7}, {"flag", 1}}}));
}

BOOST_FIXTURE_TEST_CASE(a_failure_names_its_line_and_stops_the_others, Pair) {
  system.thread(a, "waiter", [&](Thread& t) { t.await(u64(scratch) == 1); });
  const int line = __LINE__ + 1;
  system.thread(b, "doubter", [&](Thread& t) { t.check(u64(flag) == 1); });
  const Result result = system.run(Verbs{});
  BOOST_TEST_REQUIRE(result.verdict() == "assertion");
  BOOST_TEST(result.failures[0].line == line);
}

BOOST_AUTO_TEST_CASE(a_hang_is_cut_off) {
  const Result result =
      two_way_credits({.updates_wait = true}).run(Verbs{.time_limit = std::chrono::seconds(1)});
  BOOST_TEST(result.verdict() == "incomplete");
  BOOST_TEST(contains(result.report, "protocols.cpp:"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
