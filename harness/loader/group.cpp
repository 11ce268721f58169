#include "harness/loader/group.hpp"

namespace verbcheck::harness {

using files::YamlNode;

Form group_form(std::string_view name, std::vector<Field> fields) {
  fields.push_back({"count", "list of expression", "Makes it a group of this many"});
  fields.push_back({"as", "list of text", "The name of a member's number (index)"});
  fields.push_back({"where", "expression", "Leaves out the members for which this is false"});
  return {name, std::move(fields)};
}

Group::Group(World& world, const Scope& outer, std::string name, const YamlNode& declaration,
             std::size_t most_dimensions)
    : world_(world), outer_(outer), name_(std::move(name)) {
  if (!declaration.is_map()) return;
  condition_ = declaration.find("where");
  const auto count = declaration.find("count");
  const auto as = declaration.find("as");
  if (!count) {
    if (as) as->fail("'as' needs a 'count'");
    return;
  }
  const std::vector<YamlNode> counts = count->one_or_more();
  if (counts.empty() || counts.size() > most_dimensions) {
    count->fail(most_dimensions == 1 ? "expected one count" : "expected one count or two");
  }
  for (std::size_t i = 0; i < counts.size(); ++i) counts_[i] = Constants(world, outer).count(counts[i]);
  const std::vector<YamlNode> names = as ? as->one_or_more() : std::vector<YamlNode>{};
  for (const YamlNode& index : names) {
    world.require_free(index, "group's number");
    if (std::ranges::count(indices_, index.text()) != 0) index.fail("the two numbers need two names");
    indices_.push_back(index.text());
  }
  if (!as && counts.size() == 1) {
    if (world.params.contains("index") || world.objects.contains("index")) {
      count->fail("the name 'index' is taken, so give this group's number another with 'as'");
    }
    indices_.emplace_back("index");
  }
  if (indices_.size() != counts.size()) as.value_or(*count).fail("'as' needs one name for each count");
}

void Group::bind(std::int64_t row, std::int64_t column, Scope& scope) const {
  for (std::size_t i = 0; i < dimensions(); ++i) {
    scope.names[indices_[i]] = Value{i == 0 ? row : column, Type::number};
  }
}

Members Group::declare(const std::function<std::size_t(const Member&)>& declare) const {
  const auto [rows, columns] = counts_;
  Scope scope(&outer_);
  const Constants constants(world_, scope);
  // All are counted before any is made, so that too large a group is refused at once.
  condition_ ? world_.count_terms(rows * columns) : world_.count_objects(rows * columns);
  Members members{counts_, std::vector<std::int32_t>(rows * columns)};
  for (std::int64_t flat = 0; condition_ && flat < rows * columns; ++flat) {
    bind(flat / columns, flat % columns, scope);
    const bool exists = constants.boolean(*condition_);
    world_.count_objects(exists ? 1 : 0);
    if (!exists) members.ids[flat] = Members::left_out;
  }
  for (std::int64_t flat = 0; flat < rows * columns; ++flat) {
    if (members.ids[flat] == Members::left_out) continue;
    bind(flat / columns, flat % columns, scope);
    const Member member{member_name(name_, dimensions(), flat / columns, flat % columns), scope, constants};
    world_.count_text(member.name.size());
    members.ids[flat] = static_cast<std::int32_t>(declare(member));
  }
  return members;
}

void Group::bind_lanes(const Members& members, Scope& scope) const {
  std::vector<std::int64_t> numbers;
  for (std::size_t i = 0; i < members.ids.size(); ++i) {
    if (members.ids[i] != Members::left_out) numbers.push_back(static_cast<std::int64_t>(i));
  }
  if (dimensions() == 0) return;
  const auto number = [&](std::size_t member) { return numbers.empty() ? 0 : numbers[member]; };
  scope.names[indices_[0]] = Value{Term(Lanes::of(numbers.size(), number)), Type::number};
}

}  // namespace verbcheck::harness
