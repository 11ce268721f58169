// A timed run is one of the executions that the search explores.
#include <random>

#include "model/check/story.hpp"
#include "support/generator.hpp"
#include "support/loaded.hpp"
#include "support/sample_size.hpp"
#include "timed.hpp"

namespace verbcheck::tests {
namespace {

// With the default costs nearly every race goes the same way, so they are scaled over four powers of ten.
model::Costs scrambled_costs(std::uint64_t seed) {
  model::Costs costs{.jitter = 0.9};
  std::mt19937_64 random(seed);
  for (const model::CostInfo& cost : model::cost_table()) {
    if (cost.unit != model::CostUnit::time) continue;
    constexpr std::array times{0.0, 1.0, 10.0, 100.0, 1000.0, 10'000.0};
    costs.*cost.member = times[random() % times.size()];
  }
  return costs;
}

struct Agreement {
  int programs = 0;
  int with_outcomes = 0;
  int with_violations = 0;
  int with_several_ends = 0;

  void check(const std::string& yaml, const std::string& profile, std::uint64_t seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed << " on " << profile << "\n" << yaml);
    const test::Loaded loaded(yaml, profile);
    const model::SearchResult search = loaded.search_all({.shrink = false, .state_limit = 3000});
    if (!search.exhaustive) return;

    std::set<Outcome> outcomes;
    ViolationKinds kinds;
    for (const model::Costs& costs : {model::Costs{}, scrambled_costs(seed), scrambled_costs(~seed)}) {
      const model::Simulation run =
          model::simulate(loaded.program(), loaded.device, costs, {.seed = seed, .keep_schedule = true});
      const model::Story story = model::replay(loaded.program(), loaded.device, run.schedule.value());
      if (const auto& violation = run.result.violation) {
        BOOST_TEST(test::kinds_in(search).has(violation->kind), "the search lacks: " << violation->what());
        BOOST_TEST(name_of(story.violation.value().kind) == name_of(violation->kind));
        kinds.add(violation->kind);
      }
      for (const auto& counted : run.result.outcome_counts) {
        BOOST_TEST(search.findings.outcomes.contains(counted.first));
        BOOST_TEST((story.outcome == counted.first));
        outcomes.insert(counted.first);
      }
    }
    ++programs;
    with_outcomes += outcomes.empty() ? 0 : 1;
    with_violations += kinds.empty() ? 0 : 1;
    with_several_ends += outcomes.size() + (kinds.empty() ? 0 : 1) > 1 ? 1 : 0;
  }

  void require_variety() const {
    BOOST_TEST_MESSAGE(programs << " programs: " << with_outcomes << " with outcomes, " << with_violations
                                << " with violations, " << with_several_ends
                                << " that ended in several ways");
    BOOST_TEST(with_outcomes > programs / 3);
    BOOST_TEST(with_violations > 0);
    BOOST_TEST(with_several_ends > programs / 20);
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(agreement)

BOOST_AUTO_TEST_CASE(every_outcome_of_a_run_is_one_that_the_search_lists) {
  for (const std::string profile : {"rc", "rc-inorder", "rc-relaxed", "srd"}) {
    Agreement agreement;
    for (std::uint64_t seed = 0; agreement.programs < test::sample_size(200); ++seed) {
      BOOST_REQUIRE(seed < 400);
      agreement.check(test::generate_scenario(seed, test::Breadth::core, profile == "srd"), profile, seed);
    }
    agreement.require_variety();
  }
}

BOOST_AUTO_TEST_CASE(also_with_failures_life_cycle_datagrams_and_gpus) {
  Agreement agreement;
  for (std::uint64_t seed = 0; agreement.programs < test::sample_size(400); ++seed) {
    BOOST_REQUIRE(seed < 800);
    const test::Generated generated = test::generate_case(seed);
    agreement.check(generated.yaml, generated.profile, seed);
  }
  agreement.require_variety();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
