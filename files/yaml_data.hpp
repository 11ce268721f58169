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

enum class YamlKind : std::uint8_t { null, scalar, list, map };

struct YamlData {
  using Items = std::vector<YamlNode>;
  using Entries = std::vector<YamlEntry>;

  YamlKind kind() const { return static_cast<YamlKind>(content.index()); }
  const std::string& text() const { return std::get<std::string>(content); }

  std::shared_ptr<const YamlSource> source;
  std::uint32_t offset = 0;  // Of the value itself, after any anchor or tag.
  std::variant<std::monostate, std::string, Items, Entries> content;  // By YamlKind.
};

}  // namespace verbcheck::files
