// A YAML document as a tree that knows its places. Aliases and merge keys are expanded, and keys are unique
// scalars. An accessor that does not fit a node's kind throws an InputError with the node's place.
#pragma once

#include <limits>
#include <memory>
#include <span>

#include "files/spelling.hpp"
#include "files/text.hpp"
#include "transport/enum_set.hpp"
#include "transport/names.hpp"

namespace verbcheck::files {

inline constexpr std::size_t yaml_depth_limit = 100;
inline constexpr std::size_t yaml_node_limit = 500'000;  // With every alias expanded.

struct YamlData;
struct YamlEntry;

// A handle: cheap to copy, and it keeps its part of the tree alive.
class YamlNode {
 public:
  explicit YamlNode(std::shared_ptr<const YamlData> data) : data_(std::move(data)) {}

  bool is_null() const;  // Nothing, `~` or `null`.
  bool is_scalar() const;
  bool is_list() const;
  bool is_map() const;

  Place place() const;
  Place place_at(std::size_t offset) const;  // Of that byte of a scalar's text, or else of the scalar.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;  // "expected WHAT, but found a list"

  // These treat null as an empty list or map.
  std::span<const YamlNode> items() const;
  std::span<const YamlEntry> entries() const;  // In the file's order.
  std::optional<YamlNode> find(std::string_view key) const;

  // A list's items, or else the node itself.
  std::vector<YamlNode> one_or_more() const;

  // Quotes make no difference to these. See quantity.hpp for the spellings.
  const std::string& text() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                       std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  double number() const;
  ByteCount size() const;
  Nanoseconds time() const;
  double bandwidth() const;

  // The index of the text among `names`. `what` is for the message: "unknown guarantee 'x'; did you mean...".
  std::size_t one_of(std::string_view what, const Names& names) const;

  template <class Enum>
  Enum member(std::string_view what) const {
    return static_cast<Enum>(one_of(what, spellings(Enum{})));
  }

  template <class Enum>
  EnumSet<Enum> members(std::string_view what) const {
    EnumSet<Enum> set;
    for (const YamlNode& item : one_or_more()) set.add(item.member<Enum>(what));
    return set;
  }

 private:
  std::shared_ptr<const YamlData> data_;
};

struct YamlEntry {
  YamlNode key;
  YamlNode value;
};

// A map with a fixed set of keys. Any other key is refused at once, with the nearest spelling.
class YamlFields {
 public:
  // `what` names the map in messages: "a connection", "write".
  YamlFields(YamlNode map, std::string what, const Names& keys);

  YamlNode required(std::string_view key) const;
  std::optional<YamlNode> optional(std::string_view key) const { return map_.find(key); }
  bool has(std::string_view key) const { return optional(key).has_value(); }
  const YamlNode& node() const { return map_; }

 private:
  YamlNode map_;
  std::string what_;
};

// The file must hold exactly one document that is not empty.
YamlNode parse_yaml(const TextFile& file);

// Refuses a document that is not a map, or whose `key` is missing or above `newest`. Call it before
// YamlFields, so that a newer file is refused for its version and not for its new keys.
void require_version(const YamlNode& root, std::string_view key, int newest);

}  // namespace verbcheck::files
