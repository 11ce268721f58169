// Random YAML in every style, and a form in which two readings of it can be compared.
#pragma once

#include <random>

#include "verbcheck/files/yaml_runs.hpp"

namespace verbcheck::test {

struct YamlReading {
  std::string tree;  // Every node, with its place.
  std::string refusal;
};

inline std::string spelled_out(const files::YamlNode& node) {
  std::string text = std::to_string(node.place().line) + ":" + std::to_string(node.place().column);
  if (node.is_null()) return text + "~ ";
  if (node.is_scalar()) return text + "<" + node.text() + "> ";
  text += node.is_list() ? "[" : "{";
  if (node.is_list()) {
    for (const files::YamlNode& item : node.items()) text += spelled_out(item);
  } else {
    for (const auto& [key, value] : node.entries()) text += spelled_out(key) + spelled_out(value);
  }
  return text + "] ";
}

inline YamlReading read_yaml(const files::TextFile& file, const std::vector<files::PlainRun>& runs) {
  try {
    return {.tree = spelled_out(files::parse_yaml(file, runs))};
  } catch (const files::InputError& error) {
    return {.refusal = error.what()};
  }
}

class YamlGenerator {
 public:
  explicit YamlGenerator(unsigned seed) : random_(seed + 1) {}

  std::string document() { return "base: &base {k: v}\n" + lines(false, 0, 3); }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  std::string one_of(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }
  std::string key(std::size_t number) {
    return below(4) == 0 ? "\"k" + std::to_string(number) + '"' : "k" + std::to_string(number);
  }
  std::string anchor() { return below(8) == 0 ? one_of({"&base ", "&other "}) : ""; }

  std::string scalar() {
    if (below(12) == 0)
      return one_of({"*base", "null", "~", "\"a\\tb\"", "'it''s'", "a:b", "a#b", "-x", "!!str 1"});
    return anchor() +
           one_of({"a", "1", "-1", "data + 8", "u64(flag) == 1", "'x, y'", "\"a: b\"", "''", "\u00e9"});
  }

  std::string brackets(int depth) {
    const bool is_list = below(2) == 0;
    const std::string comma = one_of({", ", ",", " ,\n                "});
    std::string text = anchor() + (is_list ? "[" : "{");
    for (std::size_t i = 0, count = below(6); i < count; ++i) {
      text += (i == 0 ? "" : comma) + (is_list ? "" : key(i) + ": ");
      text += depth > 0 && below(3) == 0 ? brackets(depth - 1) : scalar();
    }
    return text + (is_list ? "]" : "}");
  }

  // What follows a key or a dash.
  std::string value(bool of_item, std::size_t indent, int depth) {
    const std::size_t choice = below(depth > 0 ? 10 : 5);
    if (choice < 5)
      return " " + (choice < 3 ? scalar() : brackets(1)) + one_of({"\n", "\n", " # a, b, c, d\n", "\n\n"});
    if (choice == 5) return " |\n" + lines(true, indent + 2, 0);  // It only looks like a list.
    const bool is_list = below(2) == 0;
    if (of_item && choice < 8) return " " + lines(is_list, indent + 2, depth - 1).substr(indent + 2);
    const std::size_t step = !of_item && is_list ? below(3) : 1 + below(3);
    return one_of({"\n", "\n", " &other\n"}) + lines(is_list, indent + step, depth - 1);
  }

  std::string lines(bool is_list, std::size_t indent, int depth) {
    std::string text;
    for (std::size_t i = 0, count = 1 + below(5); i < count; ++i) {
      text += std::string(indent, ' ') + (is_list ? "-" : key(i) + ":");
      text += value(is_list, indent, depth);
    }
    return text;
  }

  std::minstd_rand random_;
};

inline std::string generated_yaml(unsigned seed) { return YamlGenerator(seed).document(); }

}  // namespace verbcheck::test
