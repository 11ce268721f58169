// The values in declarations: expressions of parameters and of the numbers of the group being declared.
#pragma once

#include <limits>

#include "files/yaml.hpp"
#include "harness/interpreter/values.hpp"
#include "transport/resources.hpp"

namespace verbcheck::harness {

struct World;
class Scope;

// Each reader throws an InputError at the node if its value is of another kind, or out of range.
class Constants {
 public:
  Constants(World& world, const Scope& scope) : world_(&world), scope_(&scope) {}

  std::int64_t integer(const files::YamlNode& node,
                       std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                       std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  std::uint32_t count(const files::YamlNode& node, std::uint32_t least = 0) const;
  bool boolean(const files::YamlNode& node) const;
  ByteCount size(const files::YamlNode& node) const;
  Nanoseconds time(const files::YamlNode& node) const;
  double bandwidth(const files::YamlNode& node) const;  // In bits a second.

  // The index among `words` of a word, or of the one that "A if CONDITION else B" picks.
  std::size_t word(const files::YamlNode& node, std::string_view what, const files::Names& words) const;

  template <class Enum>
  Enum member(const files::YamlNode& node, std::string_view what) const {
    return static_cast<Enum>(word(node, what, spellings(Enum{})));
  }

  // "b" or "rank(i + 1)". All nodes must have been declared.
  NodeId node(const files::YamlNode& node) const;

  Rights rights(const files::YamlNode& node) const;
  std::int64_t of_type(const files::YamlNode& node, Type type) const;

 private:
  std::int64_t in_range(const files::YamlNode& node, Type type, std::int64_t least, std::int64_t most) const;

  World* world_;
  const Scope* scope_;
};

}  // namespace verbcheck::harness
