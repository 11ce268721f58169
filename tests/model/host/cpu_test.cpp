// What litmus tests of loads and stores leave out: loops, polls, copies, stories and old traces.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "model/check/story.hpp"
#include "report/trace.hpp"
#include "support/loaded.hpp"

namespace verbcheck::test {
namespace {

using Outcomes = std::set<Outcome>;

Loaded two_threads(const std::string& first, const std::string& second, const std::string& rest,
                   const std::string& cpu = "arm") {
  return {fmt::format(R"(version: 1
nodes: {{h: {{cpu: {}, buffers: {{x: 8, y: 8, z: 8, ones: {{size: 128, fill: 1}}, record: 128, mine: 128}}}}}}
connections: {{q: {{between: [h, h]}}}}
threads:
  first: {{node: h, steps: [{}]}}
  second: {{node: h, steps: [{}]}}
{}
)",
                      cpu, first, second, rest),
          "rc"};
}

Outcomes outcomes_of(const Loaded& loaded) {
  const model::SearchResult result = loaded.search_all();
  BOOST_TEST(verdict_of(result) == "pass");
  return result.findings.outcomes;
}

// The second thread stores x only once it has seen y, so the first gets 1 only if a store passes its load.
const std::string answer = "{await: u64(y) != 0}, {store: {at: x, value: 1}}";
const std::string load_x = "{set: {v: u64(x)}}, ";
const std::string store_y = "{store: {at: y, value: 1}}";

bool passes_the_load(const std::string& steps) {
  return outcomes_of(two_threads(load_x + steps, answer, "observe: {v: first.v}")).contains({1});
}

// All that the report of the first violation says, once its moves have been saved and read again.
std::string story_of(const Loaded& loaded) {
  const model::SearchResult result = model::search(loaded.program(), loaded.device, {});
  model::Schedule saved;
  for (const model::Move& move : result.findings.counterexamples.at(0).schedule)
    saved.push_back(model::move_from_text(model::to_text(move)).value());
  const model::Story story = model::replay(loaded.program(), loaded.device, saved);
  BOOST_TEST(story.violation.has_value());
  std::string text;
  for (const std::string& detail : story.details) text += detail + "\n";
  for (const model::Scene& scene : story.scenes) text += scene.text + " " + scene.note + "\n";
  return text;
}

void expect_words(const std::string& text, std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases)
    BOOST_TEST(text.find(phrase) != std::string::npos, "no '" << phrase << "' in\n" << text);
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_store_passes_a_load_across_all_that_does_not_order_them) {
  for (const std::string between :
       {"{compute: 1us}", "{clock: t}", "{choose: {c: 3}}", "{try_poll: q.send}", "{recv: {qp: q}}",
        "{repeat: 3, do: [{set: {w: u64(z)}}]}", "{await: u64(z) == 0}", "{store: {at: z, value: v}}",
        "{set: {w: v and u64(z)}}", "{copy: {to: mine, from: ones, size: 16}}"})
    BOOST_TEST(passes_the_load(between + ", " + store_y), between);
  for (const std::string store :
       {"{copy: {to: y, from: ones, size: 8}}", "{fill: {at: y, byte: 1}}", "{lock: y}",
        "{write: {qp: q, local: ones, size: 8, remote: y, inline: true}}",
        "{chain: q, do: [{write: {value: 1, remote: y}}]}"})
    BOOST_TEST(passes_the_load(store), store);
}

BOOST_AUTO_TEST_CASE(a_store_stays_behind_a_load_that_it_depends_on) {
  for (const std::string between :
       {"{assert: v < 2}", "{set: {w: u64(z + (v ^ v))}}", "{await: v >= 0}", "{while: v > 1, do: []}",
        "{repeat: v, do: []}", "{write: {qp: q, value: 1, remote: z}}, {poll: q.send}", "{signal: s}"})
    BOOST_TEST(!passes_the_load(between + ", " + store_y), between);
  for (const std::string store :
       {"{store: {at: y, value: 1 if v else 1}}", "{store: {at: y, value: v or 1}}",
        "{copy: {to: y, from: ones + v, size: 8}}", "{write: {qp: q, value: 1, remote: y, id: v}}",
        "{chain: q, do: [{write: {value: v + 1, remote: y}}]}",
        "{store: {at: z, value: v + 1}}, {write: {qp: q, local: z, remote: y}}"})
    BOOST_TEST(!passes_the_load(store), store);
}

BOOST_AUTO_TEST_CASE(no_promise_is_made_that_could_be_broken) {
  // The store of y needs z to be 0, and z changes once y is seen.
  const Loaded loaded =
      two_threads(load_x + "{if: u64(z) == 0, then: [" + store_y + ", {set: {stored: 1}}]}",
                  "{set: {saw: u64(y)}}, {store: {at: z, value: 1}}, {store: {at: x, value: saw}}",
                  "observe: {v: first.v, stored: first.stored, saw: second.saw}");
  BOOST_CHECK(outcomes_of(loaded) == (Outcomes{{0, 0, 0}, {0, 1, 0}, {0, 1, 1}, {1, 1, 1}}));
  BOOST_TEST(loaded.search_all({.random_runs = 200}).findings.counterexamples.empty());
}

// Each of the 30 loads could be stale, and each combination gives another sum.
BOOST_AUTO_TEST_CASE(looking_ahead_is_bounded) {
  const Loaded loaded = two_threads(
      "{await: u64(x)}, {repeat: 30, as: i, do: [{set: {sum: 2 * sum + u8(record + i)}}]}, "
      "{store: {at: y, value: sum}}, {assert: sum == (1 << 30) - 1}",
      "{fill: {at: record, byte: 1}}, {store: {at: x, value: 1, order: release}}", "");
  BOOST_TEST(verdict_of(model::search(loaded.program(), loaded.device, {})) == "assertion");
}

BOOST_AUTO_TEST_CASE(a_lock_excludes_on_arm) {
  const auto count = [](int rounds, const std::string& unlock) {
    const std::string steps = fmt::format(
        "{{repeat: {}, do: [{{lock: y}}, {{store: {{at: x, value: u64(x) + 1}}}}, {}]}}", rounds, unlock);
    return outcomes_of(two_threads(steps, steps, "observe: {x: u64(h.x)}"));
  };
  BOOST_CHECK(count(2, "{unlock: y}") == Outcomes{{4}});
  BOOST_TEST(count(1, "{store: {at: y, value: 0}}").contains({1}));
}

BOOST_AUTO_TEST_CASE(a_poll_shows_a_small_send_on_arm) {
  const Loaded loaded =
      two_threads("{recv: {qp: peer(q), local: x}}, {poll: peer(q).recv}, {set: {v: u64(x)}}",
                  "{send: {qp: q, value: 5}}", "observe: {v: first.v}");
  BOOST_CHECK(outcomes_of(loaded) == Outcomes{{5}});
}

BOOST_AUTO_TEST_CASE(loads_see_every_subset_of_the_words_of_a_copy) {
  for (const char* cpu : {"x86", "arm"}) {
    const Loaded loaded = two_threads("{copy: {to: record, from: ones}}",
                                      "{set: {a: acquire(u8(record + 80)), b: acquire(u8(record + 16)), "
                                      "c: acquire(u8(record + 96)), d: acquire(u8(record))}}",
                                      "observe: {a: second.a, b: second.b, c: second.c, d: second.d}", cpu);
    BOOST_TEST(outcomes_of(loaded).size() == 16U);
    BOOST_TEST(reduction_difference(loaded, 100'000).value_or("too large") == "");
  }
}

BOOST_AUTO_TEST_CASE(a_header_of_several_words_can_be_ahead_of_its_line) {
  for (const char* cpu : {"x86", "arm"}) {
    const Loaded loaded =
        two_threads("{copy: {to: record, from: ones, size: 64}}",
                    "{copy: {to: mine, from: record + 16, size: 24}}, {cpu_fence: acquire}, "
                    "{assert: 'not filled(mine, 24, 1) or u8(record) or u8(record + 56)'}",
                    "", cpu);
    BOOST_TEST(verdict_of(model::search(loaded.program(), loaded.device, {})) == "assertion");
  }
}

BOOST_AUTO_TEST_CASE(a_copy_that_races_with_nothing_costs_what_a_fill_does) {
  for (const char* cpu : {"x86", "arm"}) {
    const auto states = [&](const std::string& step) {
      return two_threads(step + ", {store: {at: y, value: 1, order: release}}",
                         "{await: acquire(u64(y))}, {assert: 'filled(record, 128, 1)'}", "", cpu)
          .search_all({.reduce = false})
          .covered.states;
    };
    BOOST_TEST(states("{copy: {to: record, from: ones}}") <= states("{fill: {at: record, byte: 1}}"));
  }
}

BOOST_AUTO_TEST_CASE(a_story_says_what_passed_what) {
  expect_words(
      story_of(two_threads(load_x + store_y, answer, "final: [first.v == 0]")),
      {"store y = 1 <- passes line 5", "first's store (line 5) was made before its earlier load (line 5)"});
  const std::string check = "{await: acquire(u64(y))}, {assert: u64(x) == 1}";
  expect_words(
      story_of(two_threads("{cpu_swap: {at: x, value: 1, order: acquire}}, " + store_y, check, "")),
      {"<- passes an earlier store", "first's atomic on h.x was not visible before its later store"});
  expect_words(
      story_of(two_threads("{store: {at: x, value: 1}}, {store: {at: y, value: 1, order: full}}", check, "")),
      {"first's store to h.x was not visible before its later store; on Arm"});
  expect_words(story_of(two_threads("{copy: {to: record, from: ones}}",
                                    "{await: u64(record + 120)}, {assert: u64(record + 64)}", "", "x86")),
               {"(record[120..128) becomes visible) <- before the rest", "first's copy stores in any order"});
  expect_words(
      story_of(two_threads("{store: {at: record, value: 1}}, {store: {at: record + 8, value: 1}}",
                           "{copy: {to: mine, from: record, size: 16}}, {assert: u64(mine) >= u64(mine + 8)}",
                           "", "x86")),
      {"<- out of order", "second's copy (line 6) loads in any order"});
}

BOOST_AUTO_TEST_CASE(traces_of_the_first_release_replay) {
  const std::tuple<std::string, std::string_view, bool> samples[] = {{"arm-stale-load", "deadlock", true},
                                                                     {"arm-copy", "assertion", true},
                                                                     {"arm-copy-run", "pass", true},
                                                                     {"x86-copy", "assertion", true},
                                                                     {"arm-dependency", "assertion", false}};
  for (const auto& [name, verdict, is_allowed] : samples) {
    const model::Story story =
        report::replay_trace(files::read_text("tests/model/host/samples/" + name + "-1.json")).story;
    BOOST_TEST((story.violation ? name_of(story.violation->kind) : "pass") == verdict, name);
    const bool is_refuted = !story.details.empty() && story.details.back().starts_with("version 0.1.0 saved");
    BOOST_TEST(is_refuted != is_allowed, name);
  }
}

}  // namespace verbcheck::test
