// A search explores one state for each fingerprint, so whatever a fingerprint leaves out must not matter.
#include <boost/test/unit_test.hpp>

#include <deque>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "model/check/expander.hpp"
#include "support/generator.hpp"
#include "support/loaded.hpp"
#include "support/sample_size.hpp"

namespace verbcheck::test {
namespace {

// All that can follow a state in one move.
struct Successors final : model::Expander::Listener {
  void reached(model::StatePointer& state, model::StateHash hash, bool is_optional,
               const model::Schedule&) override {
    hashes.insert({hash.low, hash.high, is_optional});
    states.push_back(std::move(state));
  }
  void violated(const Violation& violation, const model::Schedule&) override { kinds.add(violation.kind); }
  void ended(const model::Execution&, const Outcome& reached) override { outcome = reached; }

  bool equals(const Successors& other) const {
    return hashes == other.hashes && kinds == other.kinds && outcome == other.outcome;
  }

  std::set<std::tuple<std::uint64_t, std::uint64_t, bool>> hashes;
  ViolationKinds kinds;
  std::optional<Outcome> outcome;
  std::vector<model::StatePointer> states;
};

// Expands a state even if its fingerprint is known, and counts how often that was so. Unset on a difference.
std::optional<int> compare_twins(const Loaded& loaded, int most_states) {
  model::Expander expander(false, nullptr);
  std::unordered_map<model::StateHash, Successors, model::HashOfHash> known;
  std::deque<model::StatePointer> open;
  try {
    open.push_back(std::make_unique<model::Execution>(loaded.program(), loaded.device));
  } catch (const Violation&) {
    return 0;
  }
  int twins = 0;
  for (; !open.empty() && most_states > 0; --most_states) {
    const model::StatePointer state = std::move(open.back());
    open.pop_back();
    Successors next;
    expander.expand(*state, true, next);
    std::vector<model::StatePointer> found = std::exchange(next.states, {});
    const auto [entry, is_new] = known.try_emplace(expander.hash(*state));
    if (is_new) {
      entry->second = std::move(next);
      std::ranges::move(found, std::back_inserter(open));
    } else if (++twins; !entry->second.equals(next)) {
      return std::nullopt;
    }
  }
  return twins;
}

}  // namespace

BOOST_AUTO_TEST_CASE(states_with_equal_fingerprints_have_equal_successors) {
  int twins = 0;
  for (std::uint64_t seed = 0; twins < sample_size(20'000); ++seed) {
    const Generated generated = generate_any(seed);
    const std::optional<int> compared = compare_twins(Loaded(generated.yaml, generated.profile), 400);
    BOOST_REQUIRE_MESSAGE(compared, "seed " << seed << " on " << generated.profile << '\n' << generated.yaml);
    twins += compared.value_or(0);
  }
}

}  // namespace verbcheck::test
