// The reduced search against the unreduced one, which is its reference.
#include <boost/test/unit_test.hpp>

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

}  // namespace

BOOST_AUTO_TEST_CASE(generated_programs_keep_their_kinds_and_outcomes) {
  int compared = 0;
  for (std::uint64_t seed = 0; compared < sample_size(400); ++seed) {
    const Generated generated = generate_case(seed);
    const auto difference = reduction_difference(Loaded(generated.yaml, generated.profile), 1500);
    if (!difference) continue;
    ++compared;
    BOOST_TEST(difference->empty(), "seed " << seed << " on " << generated.profile << ": " << *difference
                                            << '\n'
                                            << generated.yaml);
  }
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

// Counts of states, not times: a lost reduction shows as a search that is cut off.
BOOST_AUTO_TEST_CASE(protocols_are_proved_in_few_states) {
  const model::SearchOptions few{.state_limit = 5000};
  BOOST_TEST(
      verdict_of(protocol("polled-ring", "rc", {"slots=8", "messages=40", "size=1MiB"}).search_all(few)) ==
      "pass");
  BOOST_TEST(verdict_of(protocol("two-way-credits", "rc", {"window=4", "messages=40"}).search_all(few)) ==
             "pass");
  BOOST_TEST(verdict_of(protocol("ticket-lock", "rc", {"third=1"}).search_all(few)) == "pass");
  BOOST_TEST(verdict_of(protocol("flag-after-data", "rc", {"size=1GiB"}).search_all(few)) == "pass");
}

}  // namespace verbcheck::test
