#include <boost/test/unit_test.hpp>

#include "model/check/portability.hpp"
#include "model/check/remedies.hpp"
#include "model/check/story.hpp"
#include "support/generator.hpp"
#include "support/loaded.hpp"
#include "support/sample_size.hpp"

namespace verbcheck::test {
namespace {

using model::SearchOptions;
using model::SearchResult;

const std::string flag_after_data = R"(version: 1
nodes:
  a: {buffers: {data: {size: 4096, fill: 7}}}
  b: {buffers: {data: 4096, flag: 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - write: {qp: ab, local: data, remote: data}
      - write: {qp: ab, value: 1, remote: flag}
      - poll: {cq: ab.send, count: 2}
  receiver:
    node: b
    steps:
      - await: u64(flag) == 1
      - assert: filled(data, 4096, 7)
)";

// It counts its spins, so its states have no end.
std::string counting_spinner(const std::string& then) {
  return R"(version: 1
nodes:
  a: {buffers: {flag: 8}}
threads:
  raiser: {node: a, steps: [{store: {at: flag, value: 1}}]}
  spinner:
    node: a
    steps:
      - {while: u64(flag) == 0, do: [{set: {spins: spins + 1}}]}
      - assert: )" +
         then + "\n";
}

SearchResult search(const Loaded& loaded, const SearchOptions& options = {}) {
  return model::search(loaded.program(), loaded.device, options);
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_search_that_is_cut_off_is_no_pass) {
  const Loaded endless(counting_spinner("spins >= 0"), "rc");
  const std::atomic<bool> interrupted = true;
  for (const SearchOptions& limited :
       {SearchOptions{.state_limit = 3000}, SearchOptions{.time_limit = Nanoseconds(1e6)},
        SearchOptions{.memory_limit = 1}, SearchOptions{.interrupted = &interrupted}}) {
    const SearchResult result = search(endless, limited);
    BOOST_TEST(verdict_of(result) == "incomplete");
    BOOST_TEST(result.cut_off.has_value());
    BOOST_TEST(result.covered.states > 0U);
  }
}

BOOST_AUTO_TEST_CASE(a_shallow_bug_is_found_beside_endless_states) {
  BOOST_TEST(verdict_of(search(Loaded(counting_spinner("spins != 3"), "rc"), {.state_limit = 100'000})) ==
             "assertion");
}

// The search sinks into the spins behind the last value, and is out of states before its first round ends.
BOOST_AUTO_TEST_CASE(a_search_that_runs_out_of_space_first_tries_random_executions) {
  const Loaded loaded(R"(version: 1
nodes: {a: {buffers: {x: 8}}}
threads:
  only:
    node: a
    steps:
      - choose: {way: 2}
      - {if: way == 0, then: [{choose: {again: 2}}, {assert: again == 2}]}
      - {repeat: 1000, do: [{choose: {bit: 2}}, {set: {bits: bits * 3 + bit}}]}
      - assert: bits != -1
)",
                      "rc");
  BOOST_TEST(verdict_of(search(loaded, {.scout = false, .state_limit = 1900})) == "incomplete");
  std::set<std::string> verdicts;
  for (std::uint64_t seed = 0; seed < 8; ++seed)
    verdicts.insert(verdict_of(search(loaded, {.seed = seed, .state_limit = 1900})));
  BOOST_TEST(verdicts.contains("assertion"));
}

BOOST_AUTO_TEST_CASE(an_endless_stream_of_writes_hides_no_bug) {
  const Loaded loaded(R"(version: 1
nodes: {a: {}, b: {buffers: {beat: 8, other: 8}}}
connections:
  ab: {between: [a, b]}
threads:
  heart: {node: a, steps: [{while: 1, do: [{write: {qp: ab, value: 1, remote: beat}}, {poll: ab.send}]}]}
  doctor: {node: b, steps: [{await: u64(beat) == 1}, {assert: u64(other) == 1}]}
)",
                      "rc");
  BOOST_TEST(verdict_of(search(loaded, {.scout = false, .state_limit = 1000})) == "assertion");
}

BOOST_AUTO_TEST_CASE(one_late_line_of_a_long_message_is_found) {
  const Loaded loaded(R"(version: 1
nodes: {a: {buffers: {x: {size: 2048, fill: 1}}}, b: {buffers: {x: 2048}}}
connections:
  ab: {between: [a, b]}
threads:
  sender: {node: a, steps: [{write: {qp: ab, local: x, remote: x}}]}
  receiver:
    node: b
    steps:
      - await: filled(x, 2048 - 64, 1)
      - assert: filled(x, 2048, 1)
)",
                      "rc");
  BOOST_TEST(verdict_of(search(loaded, {.scout = false, .state_limit = 5000})) == "assertion");
  BOOST_TEST(verdict_of(search(loaded, {.random_runs = 200})) == "assertion");
}

BOOST_AUTO_TEST_CASE(a_thread_that_spins_alone_hides_no_other) {
  const Loaded loaded(R"(version: 1
nodes:
  a: {buffers: {x: 8, y: 8, z: 8}}
threads:
  spinner: {node: a, steps: [{await: u64(x) + u64(y) == 1}]}
  worker: {node: a, steps: [{store: {at: z, value: 1}}, {assert: u64(z) == 2}]}
)",
                      "rc");
  BOOST_TEST(verdict_of(loaded.search_all({.scout = false})) == "assertion");
}

BOOST_AUTO_TEST_CASE(random_executions_find_a_rare_order_and_prove_nothing) {
  const SearchOptions random{.random_runs = 50, .seed = 5};
  const SearchResult broken = search(Loaded(flag_after_data, "rc-relaxed"), random);
  BOOST_REQUIRE_EQUAL(verdict_of(broken), "assertion");
  BOOST_TEST((broken.findings.counterexamples[0].schedule ==
              search(Loaded(flag_after_data, "rc-relaxed"), random).findings.counterexamples.at(0).schedule));

  const SearchResult correct = search(Loaded(flag_after_data, "rc"), random);
  BOOST_TEST(verdict_of(correct) == "incomplete");
  BOOST_TEST(correct.covered.random_runs == 50U);
}

BOOST_AUTO_TEST_CASE(jobs_change_neither_kinds_nor_outcomes_nor_states) {
  int shared_out = 0;
  for (std::uint64_t seed = 0; shared_out < sample_size(3); ++seed) {
    const Generated generated = generate_case(seed);
    const Loaded loaded(generated.yaml, generated.profile);
    const SearchResult alone = loaded.search_all({.reduce = false, .shrink = false, .state_limit = 8000});
    if (!alone.exhaustive || alone.covered.states < 3000) continue;
    ++shared_out;
    const SearchResult together = loaded.search_all({.reduce = false, .shrink = false, .jobs = 3});
    BOOST_TEST(verdict_of(together) == verdict_of(alone));
    BOOST_TEST((together.findings.outcomes == alone.findings.outcomes));
    BOOST_TEST(together.covered.states == alone.covered.states);
  }
}

BOOST_AUTO_TEST_CASE(every_counterexample_replays_to_its_violation) {
  int replayed = 0;
  for (std::uint64_t seed = 0; replayed < sample_size(150); ++seed) {
    const Generated generated = generate_case(seed);
    const Loaded loaded(generated.yaml, generated.profile);
    for (const auto& [violation, schedule] :
         loaded.search_all({.state_limit = 500}).findings.counterexamples) {
      ++replayed;
      model::Schedule stored;
      for (const model::Move& move : schedule)
        stored.push_back(model::move_from_text(model::to_text(move)).value());
      const model::Story story = model::replay(loaded.program(), loaded.device, stored);
      BOOST_REQUIRE_MESSAGE(story.violation, "seed " << seed);
      BOOST_TEST(story.violation.value().what() == violation.what());
      BOOST_TEST((story.violation.value().site == violation.site));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_counterexample_is_shrunk_to_the_one_reordering_and_explained) {
  const Loaded loaded(flag_after_data, "rc-relaxed");
  const model::Schedule schedule = search(loaded).findings.counterexamples.at(0).schedule;
  const model::Story story = model::replay(loaded.program(), loaded.device, schedule);
  std::string told;
  for (const model::Scene& scene : story.scenes) told += scene.text + "|" + scene.note + "\n";
  BOOST_TEST(told ==
             "post WRITE #1 data|\npost WRITE #2 flag = 1|\n#2 stores flag = 1|<- passes #1\nflag == "
             "1|\ndata[0] == 0|FAILS\n");
  BOOST_TEST(story.details.at(0) == "b.data[0..64) holds 0; WRITE #1 (line 11) has not stored it yet");
  BOOST_TEST((model::preventing_guarantees(loaded.program(), loaded.device, schedule) ==
              std::vector{Guarantee::write_order}));
  BOOST_CHECK_THROW(model::replay(loaded.program(), DeviceTraits(), schedule), model::ScheduleMismatch);
}

// Each remedy is held to an unbounded search of its own.
BOOST_AUTO_TEST_CASE(no_remedy_leaves_a_violation) {
  int remedies = 0;
  int passed_over = 0;
  for (std::uint64_t seed = 0; seed < static_cast<std::uint64_t>(sample_size(150)); ++seed) {
    const Generated generated = generate_case(seed);
    const Loaded loaded(generated.yaml, generated.profile);
    const SearchResult result = search(loaded, {.state_limit = 1500});
    if (result.findings.counterexamples.empty()) continue;
    const model::Schedule& schedule = result.findings.counterexamples.front().schedule;
    const auto trial = [&](const DeviceTraits& device, SearchOptions options) {
      options.state_limit = 1500;
      return model::search(loaded.program(), device, options);
    };
    const std::vector<Guarantees> sets =
        model::proven_remedies(loaded.program(), loaded.device, schedule, trial);
    passed_over +=
        sets.empty() && !model::preventing_guarantees(loaded.program(), loaded.device, schedule).empty();
    for (const Guarantees set : sets) {
      ++remedies;
      DeviceTraits stronger = loaded.device;
      stronger.guarantees |= set;
      BOOST_TEST(verdict_of(model::search(loaded.program(), stronger, {})) == "pass", "seed " << seed);
    }
  }
  BOOST_TEST(remedies + passed_over > 0);
}

BOOST_AUTO_TEST_CASE(a_remedy_can_be_several_guarantees) {
  std::string text = flag_after_data;
  text.replace(text.find("write: {qp: ab, local: data, remote: data}"), 42,
               "send: {qp: ab, local: data, size: 8}");
  text.replace(
      text.find("- await"), std::string::npos,
      "- recv: {qp: ab, local: data}\n      - await: u64(flag) == 1\n      - assert: u8(data) == 7\n");
  const Loaded loaded(text, "rc-relaxed");
  const auto trial = [&](const DeviceTraits& device, SearchOptions options) {
    options.time_limit.reset();
    return model::search(loaded.program(), device, options);
  };
  const model::Schedule schedule = search(loaded).findings.counterexamples.at(0).schedule;
  BOOST_TEST((model::proven_remedies(loaded.program(), loaded.device, schedule, trial) ==
              std::vector{Guarantees{Guarantee::write_order, Guarantee::send_placement}}));
}

BOOST_AUTO_TEST_CASE(a_pass_that_rests_on_whole_lines_says_so) {
  BOOST_TEST(search(Loaded(flag_after_data, "rc")).not_modelled.empty());
  std::string one_line = flag_after_data;
  one_line.replace(one_line.find("- await"), std::string::npos,
                   "- await: u8(data + 63) == 7\n      - assert: u8(data) == 7\n");
  const SearchResult result = search(Loaded(one_line, "rc"));
  BOOST_TEST(verdict_of(result) == "pass");
  BOOST_TEST((result.not_modelled == std::vector<std::string>{"tearing inside a 64-byte line"}));
}

BOOST_AUTO_TEST_CASE(the_smallest_sets_of_guarantees_are_found) {
  const Loaded loaded(flag_after_data, "rc");
  const model::NeededGuarantees needed = model::needed_guarantees(loaded.program(), loaded.device, {});
  BOOST_TEST(needed.complete);
  BOOST_TEST(
      (needed.smallest_sets == std::vector{Guarantees{Guarantee::delivery_order, Guarantee::write_order}}));
}

BOOST_AUTO_TEST_CASE(unreached_steps_and_stranded_sends_are_warnings) {
  const SearchResult result = search(Loaded(R"(version: 1
nodes: {a: {buffers: {x: 8}}, b: {}}
connections:
  ab: {between: [a, b]}
threads:
  only:
    node: a
    steps:
      - send: {qp: ab}
      - {if: u64(x) == 1, then: [{assert: u64(x) == 2}]}
)",
                                            "rc"));
  BOOST_TEST(verdict_of(result) == "pass");
  BOOST_REQUIRE_EQUAL(result.warnings.size(), 2U);
  BOOST_TEST(result.warnings[0].message == "this send waits for a receive that never comes");
  BOOST_TEST(result.warnings[1].message == "no execution reaches this step: assert u64(x) == 2");
}

}  // namespace verbcheck::test
