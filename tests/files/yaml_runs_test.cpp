#include <boost/test/unit_test.hpp>

#include "support/messages.hpp"
#include "support/sample_size.hpp"
#include "support/yaml_samples.hpp"

namespace verbcheck::files {
namespace {

std::size_t bytes_cut_from(const std::string& text, std::size_t least_bytes) {
  std::size_t total = 0;
  for (const PlainRun& run : find_plain_runs(text, least_bytes)) total += run.to - run.from;
  return total;
}

std::string numbered_entries(std::string_view before, std::string_view after) {
  std::string text;
  for (int i = 0; i < 3000; ++i) text.append(before).append(std::to_string(i)).append(after);
  return text;
}

// Damaged at one place, since a run must not change what is refused either.
std::string with_a_slip(std::string text, unsigned seed) {
  constexpr std::string_view slips = " \n\t-:,#'\"[]{}&*|?";
  std::minstd_rand random(seed + 1);
  random.discard(2);
  const std::size_t at = random() % text.size();
  const std::size_t length = random() % 2;
  return text.replace(at, length, slips.substr(random() % (slips.size() + 1), 1));
}

BOOST_AUTO_TEST_SUITE(yaml_runs)

BOOST_AUTO_TEST_CASE(most_of_a_generated_file_is_kept_from_yaml_cpp) {
  for (const std::string& text : {"steps:\n" + numbered_entries("  - write: {qp: ab, value: ", "}  # note\n"),
                                  "steps:\n" + numbered_entries("- write: &w\n    <<: *w\n    value: ", "\n"),
                                  "nodes:\n" + numbered_entries("  node", ": {buffers: {data: 4 KiB}}\n"),
                                  R"({"steps":[)" + numbered_entries(R"({"assert":"x == )", "\"},") + "1]}",
                                  "{\n" + numbered_entries("  \"key", "\": 1,\n") + "}",
                                  "{\n" + numbered_entries("  \"key", "\": [\n    1\n  ],\n") + "}"}) {
    BOOST_TEST(bytes_cut_from(text, least_run_bytes) > text.size() * 99 / 100, text.substr(0, 60));
    BOOST_TEST(find_plain_runs(text, least_run_bytes).at(0).in_brackets == text.starts_with('{'));
  }
}

BOOST_AUTO_TEST_CASE(runs_change_no_tree_and_no_verdict) {
  std::size_t with_runs = 0;
  std::size_t refused = 0;
  const auto count = static_cast<unsigned>(test::sample_size(600));
  for (unsigned seed = 0; seed < count; ++seed) {
    const std::string sound = test::generated_yaml(seed);
    const TextFile file{"f.yaml", seed % 2 == 0 ? sound : with_a_slip(sound, seed)};
    const std::vector<PlainRun> runs = find_plain_runs(file.text, 1);
    const test::YamlReading whole = test::read_yaml(file, {});
    BOOST_TEST(test::read_yaml(file, runs).tree == whole.tree, file.text);
    with_runs += runs.empty() ? 0 : 1;
    refused += whole.refusal.empty() ? 0 : 1;
  }
  BOOST_TEST(with_runs > count / 3);
  BOOST_TEST((refused > count / 20 && refused < count / 2));
}

BOOST_AUTO_TEST_CASE(what_only_looks_like_a_run_stays_text) {
  const std::string list = numbered_entries("  - item ", "\n");
  BOOST_TEST(bytes_cut_from("a: |\n" + list, least_run_bytes) > 0U);
  const std::string text = parse_yaml({"f.yaml", "a: |\n" + list}).find("a").value().text();
  BOOST_TEST(std::ranges::count(text, '\n') == 3000);
}

BOOST_AUTO_TEST_CASE(an_alias_finds_an_anchor_inside_a_run) {
  const std::string list = "list:\n" + numbered_entries("  - &item", " value\n  - &same 1\n");
  const YamlNode root = parse_yaml({"f.yaml", "same: &same 0\n" + list + "  - x\na: *same\nb: *item7\n"});
  BOOST_TEST(root.find("a").value().text() == "1");
  BOOST_TEST(root.find("b").value().place().line == 17);
}

BOOST_AUTO_TEST_CASE(faults_in_and_after_a_run_have_their_places) {
  const std::string map = numbered_entries("key", ": value\n");
  const auto refusal_of = [](const std::string& text) {
    return tests::error_of([&] { parse_yaml({"f.yaml", text}); });
  };
  BOOST_TEST(refusal_of(map + map) == "f.yaml:3001:1: duplicate key 'key0'; it is already on line 1");
  BOOST_TEST(refusal_of(map + "key2000: 1\n") ==
             "f.yaml:3001:1: duplicate key 'key2000'; it is already on line 2001");
  BOOST_TEST(refusal_of(map + "a: [1") == "f.yaml:3001:4: this '[' is never closed; is the file cut short?");
  BOOST_TEST(refusal_of(map + "a: *b\nc: 1\n") == "f.yaml:3001:4: this alias names no earlier anchor");
  BOOST_TEST(refusal_of(map + "a: &a [*a]\nc: 1\n") ==
             "f.yaml:3001:8: this alias is inside its own anchor: a cycle");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::files
