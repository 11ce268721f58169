#include <boost/test/unit_test.hpp>

#include <random>

#include "files/text.hpp"
#include "model/profiles/catalog.hpp"
#include "model/profiles/reader.hpp"
#include "model/profiles/settings.hpp"
#include "model/profiles/writer.hpp"
#include "support/messages.hpp"

namespace verbcheck::model {
namespace {

using enum Guarantee;

using tests::error_of;

constexpr const char* samples = "tests/model/profiles/samples";

// `body` begins on line 2.
void expect_refusal(const std::string& body, const std::string& place, const std::string& words) {
  const std::string error = error_of([&] { read_profile("version: 1\n" + body + "\n", "p.yaml"); });
  BOOST_TEST(error.starts_with("p.yaml:" + place + ": "), error);
  BOOST_TEST(error.find(words) != std::string::npos, error);
}

Profile with_random_costs(std::mt19937& random) {
  Profile profile;
  std::uniform_real_distribution<double> exponent(-7, 11);
  for (const CostInfo& cost : cost_table()) {
    double& value = profile.costs.*cost.member;
    value = std::pow(10, exponent(random));
    if (cost.unit == CostUnit::ratio) value = 1 / (1 + value);
    if (cost.unit == CostUnit::bytes || cost.unit == CostUnit::count) value = 1 + random() % 100'000;
    if (!cost.positive && random() % 8 == 0) value = 0;
  }
  return profile;
}

BOOST_AUTO_TEST_CASE(generic_profiles_have_exactly_their_guarantees) {
  const std::pair<const char*, Guarantees> table[] = {
      {"rc", {delivery_order, write_order, write_once}},
      {"rc-inorder", {delivery_order, write_order, write_once, line_order}},
      {"rc-relaxed", {delivery_order, write_once}},
      {"srd", {completion_visibility}},
  };
  for (const auto& [name, guarantees] : table) {
    const DeviceTraits device = find_profile(name).device;
    BOOST_TEST(device.name == name);
    BOOST_TEST(device.guarantees.bits() == guarantees.bits());
    BOOST_CHECK(device.limits == Limits{});
    BOOST_CHECK(device.habits == Habits{});
  }
}

BOOST_AUTO_TEST_CASE(rc_is_the_default_profile) {
  BOOST_CHECK(find_profile("rc").device == Profile{}.device);
  BOOST_CHECK(find_profile("rc").costs == Profile{}.costs);
}

BOOST_AUTO_TEST_CASE(srd_lacks_atomics_fences_and_unsignaled_requests) {
  const Features lacking = find_profile("rc").device.features - find_profile("srd").device.features;
  BOOST_CHECK((lacking == Features{Feature::atomics, Feature::fence, Feature::unsignaled}));
}

BOOST_AUTO_TEST_CASE(shipped_profiles_load_and_come_back_from_their_text) {
  BOOST_TEST(shipped_profile_names().front() == "rc");
  const Profile base = find_profile("connectx-5");
  for (const std::string& name : shipped_profile_names()) {
    BOOST_TEST_CONTEXT(name) {
      const Profile profile = find_profile(name);
      BOOST_TEST(profile.device.name == name);
      BOOST_TEST(!profile.description.empty());
      BOOST_CHECK(read_profile(to_yaml(profile), "other.yaml") == profile);
      BOOST_CHECK(read_profile(to_yaml(profile, base), "other.yaml") == profile);
    }
  }
}

BOOST_AUTO_TEST_CASE(every_guarantee_of_a_device_names_its_source) {
  for (const std::string& name : shipped_profile_names()) {
    if (name.starts_with("rc") || name == "srd") continue;  // These describe no device.
    const Profile profile = find_profile(name);
    for (const Guarantee guarantee : all_of<Guarantee>()) {
      if (!profile.device.guarantees.has(guarantee)) continue;
      const Origin origin = profile.origin_of("guarantees." + std::string(name_of(guarantee)));
      BOOST_TEST((origin.basis == Basis::documented && origin.source.find("https://") != std::string::npos),
                 name << " has " << name_of(guarantee) << " without a source");
    }
  }
}

BOOST_AUTO_TEST_CASE(the_stored_sample_keeps_its_meaning) {
  const Profile profile = find_profile("version-1.yaml", samples);
  BOOST_TEST(profile.device.name == "lab");
  BOOST_CHECK((profile.device.guarantees == Guarantees{delivery_order, write_once, line_order}));
  BOOST_TEST(!profile.device.features.has(Feature::atomics));
  BOOST_CHECK((profile.device.limits ==
               Limits{.max_inline = 220, .max_gather = unlimited, .max_message = ByteCount{1} << 30}));
  BOOST_CHECK(
      (profile.device.habits == Habits{.frees_slots_unpolled = true, .no_receive = Status::retry_exc_err}));
  BOOST_TEST(profile.costs.post == 250);
  BOOST_TEST(profile.costs.link_bandwidth == 200);
  BOOST_TEST(profile.costs.pcie_bandwidth == 0);
  BOOST_TEST(profile.costs.mtu == 2048);
  BOOST_TEST(profile.costs.qp_cache == 300);
  BOOST_TEST(profile.costs.jitter == 0.05);
  BOOST_CHECK(
      (profile.origin_of("guarantees.line-order") == Origin{Basis::documented, "The adapter's manual"}));
  BOOST_CHECK((profile.origin_of("costs.post") == Origin{Basis::fitted}));
  BOOST_CHECK(
      (profile.origin_of("costs.pcie_bandwidth") == Origin{Basis::undetermined, "the link is slower"}));
  BOOST_CHECK(profile.origin_of("costs.mtu") == Origin{});
  BOOST_TEST(profile.calibration.at(0).rows.at(0).residual == 0.25);
  BOOST_TEST(profile.probe.queried.at("max_qp_wr") == "32768");
  BOOST_CHECK(read_profile(to_yaml(profile), "other.yaml") == profile);
}

BOOST_AUTO_TEST_CASE(the_example_in_the_manual_loads) {
  const std::string page = files::read_text("docs/profiles.md").text;
  const std::size_t begin = page.find("version: 1\n");
  const Profile profile = read_profile(page.substr(begin, page.find("```", begin) - begin), "ours.yaml");
  BOOST_TEST(!profile.device.guarantees.has(write_order));
  BOOST_TEST(profile.device.limits.max_gather == 30U);
  BOOST_TEST(profile.costs.link_bandwidth == 200);
}

BOOST_AUTO_TEST_CASE(a_changed_value_does_not_inherit_its_source) {
  const Profile child = find_profile(std::string(samples) + "/child.yaml");
  BOOST_TEST(child.device.name == "child");
  BOOST_TEST(child.description.empty());
  BOOST_TEST(child.device.limits.max_inline == 64U);
  BOOST_CHECK(child.origin_of("limits.max_inline") == Origin{});
  BOOST_CHECK(child.origin_of("costs.post").basis == Basis::fitted);
  BOOST_TEST(child.calibration.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_profile_over_a_base_holds_only_the_difference) {
  const Profile base = find_profile("efa");
  Profile profile = base;
  profile.device.name = "mine";
  profile.description.clear();
  profile.costs.post = 1.0 / 3;
  profile.origins["costs.post"] = {Basis::fitted};
  BOOST_TEST(to_yaml(profile, base) ==
             "version: 1\nname: mine\nextends: efa\n"
             "costs:\n  post: {value: 0.3333333333333333 ns, basis: fitted}\n");
}

BOOST_AUTO_TEST_CASE(costs_come_back_to_the_last_bit) {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    const Profile profile = with_random_costs(random);
    BOOST_TEST(to_yaml(read_profile(to_yaml(profile), "p.yaml")) == to_yaml(profile));
    BOOST_CHECK(read_profile(to_yaml(profile), "p.yaml") == profile);
  }
}

BOOST_AUTO_TEST_CASE(any_text_comes_back) {
  for (const std::string text : {"null", "a: b, [c] # d", "two\nlines", " \"quoted\" ", "*star", "größe"}) {
    BOOST_TEST_CONTEXT(text) {
      Profile profile{.description = text};
      profile.device.name = text;
      profile.origins["limits.max_inline"] = {Basis::documented, text};
      profile.calibration = {{text, text, text, {{8, text, -0.1}}}, {text, "", "", {}}};
      profile.probe.device = {{text, text}, {"empty", ""}};
      BOOST_CHECK(read_profile(to_yaml(profile), "p.yaml") == profile);
    }
  }
}

// Structured bindings stop compiling when a member is added, so the table cannot fall behind unseen.
BOOST_AUTO_TEST_CASE(every_limit_and_habit_has_a_setting) {
  [[maybe_unused]] const auto [l1, l2, l3, l4, l5, l6, l7, l8, l9, l10, l11, l12, l13, l14] = Limits{};
  [[maybe_unused]] const auto [h1, h2, h3, h4, h5, h6, h7, h8, h9, h10, h11, h12, h13, h14, h15, h16, h17] =
      Habits{};
  std::map<std::string_view, std::size_t> counts;
  for (const Section& section : profile_sections()) counts[section.name] = section.settings.size();
  BOOST_TEST(counts["limits"] == 14U);
  BOOST_TEST(counts["habits"] == 17U);
}

BOOST_AUTO_TEST_CASE(without_overrides_assume) {
  const Profile profile = adjusted(find_profile("srd"), {delivery_order, line_order}, {line_order});
  BOOST_CHECK((profile.device.guarantees == Guarantees{delivery_order, completion_visibility}));
  BOOST_CHECK(profile.origin_of("guarantees.delivery-order").basis == Basis::assumed);
  BOOST_CHECK(profile.origin_of("guarantees.write-order").basis == Basis::documented);
}

BOOST_AUTO_TEST_CASE(bad_values_are_refused_at_their_place) {
  expect_refusal("limts: {}", "2:1", "'limits'");
  expect_refusal("guarantees: {write-ordr: true}", "2:14", "'write-order'");
  expect_refusal("guarantees: [write-order]", "2:13", "map");
  expect_refusal("features: {faults: false}", "2:12", "unknown feature");
  expect_refusal("limits: {max_gather: 0}", "2:22", "1");
  expect_refusal("limits: {max_gather: none}", "2:22", "'unlimited'");
  expect_refusal("costs: {pcie_bandwidth: Unlimited}", "2:25", "'unlimited'");
  expect_refusal("limits: {max_message: 0}", "2:23", "above 0");
  expect_refusal("limits: {max_gather: {source: manual}}", "2:22", "value");
  expect_refusal("limits: {max_gather: {value: 2, basis: documented}}", "2:40", "source");
  expect_refusal("habits: {no_receive: success}", "2:22", "error");
  expect_refusal("costs: {post: 80}", "2:15", "unit");
  expect_refusal("costs: {jitter: 1.5}", "2:17", "0 to 1");
  expect_refusal("costs: {link_bandwidth: unlimited}", "2:25", "above 0");
  expect_refusal("extends: rc-relaxd", "2:10", "'rc-relaxed'");
  expect_refusal("extends: absent.yaml", "2:10", "no profile file 'absent.yaml'");
}

BOOST_AUTO_TEST_CASE(a_newer_version_is_refused) {
  const std::string error = error_of([] { read_profile("version: 2\nnovelty: 1\n", "p.yaml"); });
  BOOST_TEST(error.starts_with("p.yaml:1:10: "), error);
}

BOOST_AUTO_TEST_CASE(an_unknown_name_gets_the_nearest) {
  BOOST_TEST(error_of([] { find_profile("conectx-5", "", {"--profile"}); }) ==
             "--profile: unknown profile 'conectx-5'; did you mean 'connectx-5'?");
}

BOOST_AUTO_TEST_CASE(standard_input_is_no_base_and_a_standalone_profile_reads_no_file) {
  expect_refusal("extends: '-'", "2:10", "standard input cannot be extended");
  const auto extending = [](const std::string& base) {
    return parse_standalone_profile({"p", "version: 1\nextends: " + base});
  };
  BOOST_CHECK(extending("rc-relaxed").device.guarantees == find_profile("rc-relaxed").device.guarantees);
  const std::string error = error_of([&] { extending(std::string(samples) + "/version-1.yaml"); });
  BOOST_TEST(error.starts_with("p:2:10: unknown shipped profile"), error);
}

BOOST_AUTO_TEST_CASE(a_character_that_only_looks_plain_is_named) {
  expect_refusal("name\u00a0: mine", "2:1", "column 5 holds a no-break space");
}

BOOST_AUTO_TEST_CASE(a_cycle_is_refused) {
  const std::string error = error_of([] { find_profile("cycle-a.yaml", samples); });
  BOOST_TEST(error.find("cycle-b.yaml:2:10: ") != std::string::npos, error);
  BOOST_TEST(error.ends_with("cycle-a.yaml' extends itself"), error);
}

}  // namespace
}  // namespace verbcheck::model
