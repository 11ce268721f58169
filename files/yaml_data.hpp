// What lies behind a YamlNode. Only the parser and the node itself need this.
#pragma once

#include <variant>

#include "files/yaml.hpp"

namespace verbcheck::files {

// A text, indexed so that any offset gives its place quickly, however long the lines are.
class YamlSource {
 public:
  explicit YamlSource(TextFile file);

  const std::string& text() const { return file_.text; }
  Place place(std::size_t offset) const;
  std::size_t line_start(std::size_t offset) const;
  [[noreturn]] void fail(std::size_t offset, const std::string& cause) const;

 private:
  TextFile file_;
  std::vector<std::uint32_t> line_starts_;
  std::vector<std::uint32_t> continuations_;  // The bytes that begin no character.
};

struct YamlData {
  using Items = std::vector<YamlNode>;
  using Entries = std::vector<YamlEntry>;
  using Content = std::variant<std::monostate, std::string, Items, Entries>;  // Null, scalar, list or map.

  std::shared_ptr<const YamlSource> source;
  std::size_t offset = 0;  // Of the value itself, after any anchor or tag.
  Content content;
};

}  // namespace verbcheck::files
