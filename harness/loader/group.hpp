// The keys `count`, `as` and `where`, which make a declaration stand for several members.
#pragma once

#include <functional>

#include "harness/compiler/world.hpp"
#include "harness/constants.hpp"
#include "harness/form.hpp"

namespace verbcheck::harness {

// `fields`, with the three keys added.
Form group_form(std::string_view name, std::vector<Field> fields);

struct Member {
  std::string name;

  const Scope& scope;  // With its numbers bound.
  Constants constants;
};

class Group {
 public:
  // `declaration` need not be a map: it then has none of the keys.
  Group(World& world, const Scope& outer, std::string name, const files::YamlNode& declaration,
        std::size_t most_dimensions = 1);

  std::size_t dimensions() const { return indices_.size(); }

  // Calls `declare` for each member that is not left out, which returns its id.
  Members declare(const std::function<std::size_t(const Member&)>& declare) const;

  // For compiling all members together: binds the group's number to those of the members that exist.
  void bind_lanes(const Members& members, Scope& scope) const;

 private:
  void bind(std::int64_t row, std::int64_t column, Scope& scope) const;

  World& world_;
  const Scope& outer_;
  std::string name_;
  std::vector<std::string> indices_;
  std::array<std::int64_t, 2> counts_{1, 1};
  std::optional<files::YamlNode> condition_;
};

}  // namespace verbcheck::harness
