#include "files/yaml.hpp"

#include <boost/test/unit_test.hpp>

#include "support/messages.hpp"
#include "transport/device_traits.hpp"

namespace verbcheck::files {
namespace {

using tests::error_of;
using tests::repeated;

YamlNode parse(const std::string& text) { return parse_yaml({"f.yaml", text}); }

YamlNode at(const YamlNode& map, std::string_view key) { return map.find(key).value(); }

std::string refusal(const std::string& text) {
  return error_of([&] { parse(text); });
}

std::string flattened(const YamlNode& map) {
  std::string result;
  for (const auto& [key, value] : map.entries()) result += key.text() + "=" + value.text() + " ";
  return result;
}

BOOST_AUTO_TEST_SUITE(yaml)

BOOST_AUTO_TEST_CASE(nodes_know_their_places_in_characters) {
  const YamlNode root = parse("a: 1\n\u00e9\u00e9: [x, &n y]\nempty:\nlast: 2\n");
  BOOST_TEST(to_text(at(root, "a").place()) == "f.yaml:1:4");
  BOOST_TEST(to_text(at(root, "\u00e9\u00e9").items()[1].place()) == "f.yaml:2:12");
  BOOST_TEST(to_text(at(root, "empty").place()) == "f.yaml:3:1");
}

BOOST_AUTO_TEST_CASE(a_second_byte_order_mark_moves_no_place) {
  const YamlNode root = parse("\ufeffa: 1\nb: &name x\nc: *name\n");
  BOOST_TEST(to_text(at(root, "c").place()) == "f.yaml:2:10");
}

BOOST_AUTO_TEST_CASE(a_place_inside_a_scalar_follows_quotes_and_folds) {
  const YamlNode root = parse("a: x + y\nb: \"x + y\"\nc: >\n  x +\n  y\nd: x +\n   y\n");
  BOOST_TEST(to_text(at(root, "a").place_at(4)) == "f.yaml:1:8");
  BOOST_TEST(to_text(at(root, "b").place_at(4)) == "f.yaml:2:9");
  BOOST_TEST(to_text(at(root, "c").place_at(4)) == "f.yaml:5:3");
  BOOST_TEST(to_text(at(root, "d").place_at(4)) == "f.yaml:7:4");
}

BOOST_AUTO_TEST_CASE(ordinary_forms_give_the_same_tree) {
  for (const char* text : {"a: 1\nb: 2", "---\na: 1\nb: 2\n...\n", "%YAML 1.2\n---\na: '1'\nb: \"2\"\n---\n",
                           "{\n\t\"a\": 1,\n\t\"b\": 2\n}\n", "# note\n\t\na: !!str 1\t# note\nb:\t2\n"}) {
    BOOST_TEST(flattened(parse(text)) == "a=1 b=2 ", text);
  }
  BOOST_TEST(at(parse("a: |\n  x\n  \ty\n"), "a").text() == "x\n\ty\n");
}

BOOST_AUTO_TEST_CASE(an_item_of_a_list_may_be_a_block_of_text_with_an_anchor) {
  const YamlNode root =
      parse("s:\n  - &a >-\n    one\n    two\n  - &b |\n    - &c >\n    k: v\nuse: [*a, *b]\n");
  BOOST_TEST(at(root, "use").items()[0].text() == "one two");
  BOOST_TEST(at(root, "use").items()[1].text() == "- &c >\nk: v\n");
  BOOST_TEST(to_text(at(root, "s").items()[0].place()) == "f.yaml:2:8");
}

BOOST_AUTO_TEST_CASE(own_keys_beat_merged_ones_and_earlier_merges_beat_later) {
  const YamlNode root = parse("x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz: {d: 3, <<: [*x, *y], a: 3}\n");
  BOOST_TEST(flattened(at(root, "z")) == "a=3 b=1 c=2 d=3 ");
  BOOST_TEST(flattened(parse("'<<': 1")) == "<<=1 ");
}

BOOST_AUTO_TEST_CASE(bad_syntax_is_named_with_its_place) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "f.yaml:1:1: the file is empty"},
      {"# only a comment\n", "f.yaml:1:1: the file is empty"},
      {",", "f.yaml:1:1: not valid YAML"},
      {"a: 1\nb: 2\na: 3\n", "f.yaml:3:1: duplicate key 'a'; it is already on line 1"},
      {"a:\n\tb: 1\n", "f.yaml:2:1: a tab cannot indent"},
      {"a:\n  b: 1\n\tc: 1\n", "f.yaml:3:1: a tab cannot indent"},
      {"a:\n  - x\n  \t- y\n", "f.yaml:3:3: a tab cannot indent"},
      {"a: 1\n---\nb: 2\n", "f.yaml:3:1: a second document"},
      {"a: &x [*x]\n", "f.yaml:1:8: this alias is inside its own anchor"},
      {"a: *x\n", "f.yaml:1:4: this alias names no earlier anchor"},
      {"a: {b: 1, c: [2\n", "f.yaml:1:14: this '[' is never closed"},
      {"a: \"cut\n", "f.yaml:1:4: this quote is never closed"},
      {"a: {size: min(x, y)}\n", "f.yaml:1:11: inside {...} or [...] a comma ends the value"},
      {"assert: ! done\n", "f.yaml:1:9: '!' begins a YAML tag"},
      {"assert: !done\n", "f.yaml:1:9: '!' begins a YAML tag"},
      {"[a]: 1\n", "f.yaml:1:1: expected a name as the key, but found a list"},
      {"a: {<<: 3}\n", "f.yaml:1:9: expected a map to merge"},
      {"a: 1\n  b: 2\n", "f.yaml:2:4: a ':' cannot stand here"},
      {"a:\u00a01\nb: 2\n", "f.yaml:1:3: this is a no-break space"},
      {"a:\u20091\nb: 2\n", "f.yaml:1:3: this is a thin space"},
      {"```yaml\na: 1\n```\n", "f.yaml:1:1: this is a Markdown fence"},
      {"a: \x1b\n", "f.yaml:1:4: YAML cannot hold the control character '\\x1b'"},
  };
  for (const auto& [text, start] : cases) BOOST_TEST(refusal(text).substr(0, start.size()) == start);
}

BOOST_AUTO_TEST_CASE(bombs_and_deep_nesting_are_stopped) {
  std::string bomb = "a0: &a0 [x, x]\n";
  std::string chain = "a0: &a0 [x]\n";
  for (int i = 1; i < 200; ++i) {
    const std::string head = "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    const std::string last = "*a" + std::to_string(i - 1);
    bomb.append(head).append(last).append(", ").append(last).append("]\n");
    chain.append(head).append(last).append("]\n");
  }
  BOOST_TEST(refusal(bomb).ends_with("more than 500,000 values, with every alias expanded"));
  std::string merges = repeated("{<<: ", 90) + "{";
  for (int i = 0; i < 6000; ++i) merges.append("k").append(std::to_string(i)).append(": 1, ");
  BOOST_TEST(
      refusal(merges + repeated("}", 91)).ends_with("more than 500,000 values, with every alias expanded"));
  for (const std::string& deep :
       {chain, repeated("[", 5000), repeated("[", 1'000'000), repeated("- ", 5000)}) {
    BOOST_TEST(refusal(deep).ends_with("nested more than 100 levels deep"));
  }
}

// yaml-cpp reads all of a value in brackets, as of a JSON file, before its first event.
BOOST_AUTO_TEST_CASE(punctuation_counts_against_no_limit) {
  const std::string marks = repeated("[", 5000) + repeated("-", yaml_node_limit + 1);
  BOOST_TEST(at(parse("{\"a\": \"" + marks + "\"}"), "a").text().size() == marks.size());
}

BOOST_AUTO_TEST_CASE(fields_refuse_unknown_missing_and_mistyped_keys) {
  const auto read = [](const std::string& text) {
    return error_of([&] {
      YamlFields(parse(text), "a buffer", {"size", "fill"}).required("size").integer(1, 9);
    });
  };
  BOOST_TEST(read("size: '3'") == "no error");
  BOOST_TEST(read("sise: 3") == "f.yaml:1:1: unknown key 'sise' in a buffer; did you mean 'size'?");
  BOOST_TEST(read("other: 3") == "f.yaml:1:1: unknown key 'other' in a buffer; expected size or fill");
  BOOST_TEST(read("{size:3}") ==
             "f.yaml:1:2: unknown key 'size:3' in a buffer; a colon needs a space after it");
  BOOST_TEST(read("fill: 3") == "f.yaml:1:1: a buffer needs the key 'size'");
  BOOST_TEST(read("size: [3]") == "f.yaml:1:7: expected a whole number, but found a list");
  BOOST_TEST(read("size: 10") == "f.yaml:1:7: 10 is too large; the most is 9");
  BOOST_TEST(read("[size]") == "f.yaml:1:1: expected a map for a buffer, but found a list");
}

BOOST_AUTO_TEST_CASE(members_of_an_enumeration_are_read_by_name) {
  BOOST_TEST(parse("[line-order]").members<Guarantee>("guarantee").has(Guarantee::line_order));
  BOOST_TEST(error_of([] { parse("line_order").members<Guarantee>("guarantee"); }) ==
             "f.yaml:1:1: unknown guarantee 'line_order'; did you mean 'line-order'?");
}

BOOST_AUTO_TEST_CASE(a_version_must_be_there_and_not_too_new) {
  const auto read = [](const std::string& text) {
    return error_of([&] { require_version(parse(text), "version", 1); });
  };
  BOOST_TEST(read("version: 1") == "no error");
  BOOST_TEST(read("version: 2").starts_with("f.yaml:1:10: version 2 is newer"));
  BOOST_TEST(read("verison: 1") == "f.yaml:1:1: unknown key 'verison'; did you mean 'version'?");
  BOOST_TEST(read("a: 1").starts_with("f.yaml:1:1: the key 'version' is missing"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::files
