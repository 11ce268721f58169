#include <boost/test/unit_test.hpp>

#include <algorithm>

#include "model/fabric/shrinker.hpp"

namespace verbcheck::tests {
namespace {

using model::ChoiceKind;
using model::Chooser;
using model::Decision;

std::uint64_t ask(Chooser& chooser, std::uint64_t number, ChoiceKind kind = ChoiceKind::delay) {
  return chooser.choose({kind, {number}}, [](model::Random& random) { return random.below(4); });
}

std::vector<std::uint64_t> answers(Chooser& chooser, ChoiceKind kind = ChoiceKind::delay) {
  std::vector<std::uint64_t> all;
  for (std::uint64_t number = 0; number < 64; ++number) all.push_back(ask(chooser, number, kind));
  return all;
}

std::vector<Decision> numbered(std::uint64_t count) {
  std::vector<Decision> decisions;
  for (std::uint64_t number = 0; number < count; ++number) decisions.push_back({{}, number + 1});
  return decisions;
}

bool has_both(const std::vector<Decision>& decisions) {
  return std::ranges::count(decisions, 77, &Decision::answer) +
             std::ranges::count(decisions, 901, &Decision::answer) ==
         2;
}

BOOST_AUTO_TEST_SUITE(chooser)

BOOST_AUTO_TEST_CASE(an_answer_depends_on_seed_and_key_alone) {
  Chooser upwards = Chooser::seeded(1);
  Chooser downwards = Chooser::seeded(1);
  Chooser other = Chooser::seeded(2);
  const std::vector<std::uint64_t> first = answers(upwards);
  for (std::uint64_t number = first.size(); number-- > 0;)
    BOOST_TEST(ask(downwards, number) == first[number]);
  BOOST_TEST(answers(other) != first);
}

BOOST_AUTO_TEST_CASE(the_decisions_replay_a_seed) {
  Chooser seeded = Chooser::seeded(3);
  const std::vector<std::uint64_t> first = answers(seeded);
  BOOST_TEST(answers(seeded) == first);
  BOOST_TEST(seeded.decisions().size() + std::ranges::count(first, 0) == first.size());
  Chooser scripted = Chooser::scripted(seeded.decisions());
  BOOST_TEST(answers(scripted) == first);
  BOOST_TEST((scripted.decisions() == seeded.decisions()));
}

BOOST_AUTO_TEST_CASE(faults_share_a_budget) {
  Chooser seeded = Chooser::seeded(3, 2);
  answers(seeded, ChoiceKind::link_down);
  answers(seeded, ChoiceKind::lost_ack);
  BOOST_TEST(seeded.decisions().size() == 2U);
  BOOST_TEST(seeded.may_choose(ChoiceKind::delay));
}

BOOST_AUTO_TEST_CASE(shrinking_keeps_just_what_the_failure_needs) {
  const model::ShrunkDecisions shrunk = model::shrink_decisions(numbered(1000), has_both, 1000);
  BOOST_TEST(shrunk.decisions.size() == 2U);
  BOOST_TEST(has_both(shrunk.decisions));
  BOOST_TEST(shrunk.is_minimal);
  BOOST_TEST(shrunk.runs < 45U);
  BOOST_TEST(model::shrink_decisions(
                 numbered(9), [](const auto&) { return true; }, 9)
                 .runs == 1U);
}

BOOST_AUTO_TEST_CASE(shrinking_that_is_cut_off_says_so_and_still_fails) {
  const model::ShrunkDecisions shrunk = model::shrink_decisions(numbered(1000), has_both, 6);
  BOOST_TEST(shrunk.runs == 6U);
  BOOST_TEST(!shrunk.is_minimal);
  BOOST_TEST(has_both(shrunk.decisions));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
