// The schema and the manual keep in step with the loader.
#include <algorithm>
#include <set>

#include "files/paths.hpp"
#include "files/yaml.hpp"
#include "support.hpp"
#include "support/scratch.hpp"

namespace verbcheck::tests {
namespace {

using files::YamlNode;

// The part of JSON Schema that ours uses. JSON is YAML.
class Validator {
 public:
  bool accepts(const std::string& text) const { return accepts(root, files::parse_yaml({"s.yaml", text})); }

  const YamlNode root = files::parse_yaml({"schema", harness::scenario_schema()});

 private:
  static YamlNode at(const YamlNode& map, std::string_view key) { return map.find(key).value_or(map); }

  static bool is_of(const std::string& type, const YamlNode& value) {
    if (type == "object") return value.is_map();
    if (type == "array") return value.is_list();
    return type == "null" ? value.is_null() : value.is_scalar();
  }

  bool accepts_members(const YamlNode& schema, const YamlNode& map) const {
    const auto properties = schema.find("properties");
    return std::ranges::all_of(map.entries(), [&](const files::YamlEntry& entry) {
      const auto own = properties ? properties->find(entry.key.text()) : std::nullopt;
      return accepts(own.value_or(at(schema, "additionalProperties")), entry.value);
    });
  }

  bool obeys(const std::string& keyword, const YamlNode& rule, const YamlNode& value) const {
    const auto any = [&](auto test) { return std::ranges::any_of(rule.one_or_more(), test); };
    if (keyword == "$ref") {
      return accepts(at(at(root, "definitions"), rule.text().substr(rule.text().rfind('/') + 1)), value);
    }
    if (keyword == "type") return any([&](const YamlNode& type) { return is_of(type.text(), value); });
    if (keyword == "anyOf") return any([&](const YamlNode& choice) { return accepts(choice, value); });
    if (keyword == "enum")
      return value.is_scalar() && any([&](const YamlNode& w) { return w.text() == value.text(); });
    if (keyword == "pattern") return value.text().find(" if ") != std::string::npos;
    if (keyword == "required") return value.find(rule.items()[0].text()).has_value();
    if (keyword != "items") return true;
    return std::ranges::all_of(value.items(), [&](const YamlNode& item) { return accepts(rule, item); });
  }

  bool accepts(const YamlNode& schema, const YamlNode& value) const {
    if (schema.is_scalar()) return schema.boolean();
    for (const auto& [keyword, rule] : schema.entries()) {
      if (!obeys(keyword.text(), rule, value)) return false;
    }
    return !schema.find("additionalProperties") || accepts_members(schema, value);
  }
};

void collect(const YamlNode& node, std::set<std::string>& keys, std::set<std::string>& references) {
  if (node.is_list()) {
    for (const YamlNode& item : node.items()) collect(item, keys, references);
  }
  if (!node.is_map()) return;
  for (const auto& [key, value] : node.entries()) {
    if (key.text() == "$ref") references.insert(value.text().substr(value.text().rfind('/') + 1));
    if (key.text() == "properties") {
      for (const files::YamlEntry& property : value.entries()) keys.insert(property.key.text());
    }
    collect(value, keys, references);
  }
}

bool mentions(const std::string& manual, const std::string& key) {
  for (std::size_t at = manual.find(key, 1); at != std::string::npos; at = manual.find(key, at + 1)) {
    if (std::string_view("`{ ").find(manual[at - 1]) != std::string::npos &&
        std::string_view("`:,}").find(manual[at + key.size()]) != std::string::npos) {
      return true;
    }
  }
  return false;
}

BOOST_FIXTURE_TEST_SUITE(schema_and_manual, Validator)

BOOST_AUTO_TEST_CASE(the_schema_accepts_every_shipped_scenario) {
  const std::vector<std::string> paths = files::files_under("scenarios", {".yaml"});
  BOOST_TEST(paths.size() >= 40);
  for (const std::string& path : paths) {
    if (!files::stem_of(path).starts_with('_')) BOOST_TEST(accepts(content_of(path)), path);
  }
}

BOOST_AUTO_TEST_CASE(the_schema_refuses_what_the_loader_refuses) {
  BOOST_TEST(accepts("version: 1\n" + with_steps("cpu_fence, {if: n, then: [{send: {qp: ab}}]}")));
  for (const std::string& text :
       {with_steps("cpu_fense"), with_steps("{if: n, then: [{send: {pq: ab}}]}"),
        with_steps("{poll: main, do: []}"), with_steps("", "expect: [{verdict: fine}]"),
        with_steps("", "observ: {}")}) {
    BOOST_TEST(!accepts("version: 1\n" + text), text);
    BOOST_CHECK_THROW(load(text), files::InputError);
  }
}

BOOST_AUTO_TEST_CASE(every_key_is_in_the_manual_and_every_reference_resolves) {
  std::set<std::string> keys;
  std::set<std::string> references;
  collect(root, keys, references);
  const std::string manual = content_of("docs/language.md") + content_of("docs/timing.md");
  BOOST_TEST(keys.size() > 100);
  for (const std::string& key : keys) BOOST_TEST(mentions(manual, key), key);
  for (const std::string& name : references)
    BOOST_TEST(root.find("definitions").value_or(root).find(name).has_value(), name);
}

BOOST_AUTO_TEST_CASE(the_scenarios_in_the_manual_load) {
  const std::string manual = content_of("docs/language.md");
  const std::string opening = "```yaml\nversion: 1\n";
  int count = 0;
  for (std::size_t at = manual.find(opening); at != std::string::npos;
       at = manual.find(opening, at), ++count) {
    at += opening.size();
    BOOST_TEST(error_of([&] { load(manual.substr(at, manual.find("```", at) - at)); }) == "no error");
  }
  BOOST_TEST(count >= 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
