#include "harness/constants.hpp"

#include "harness/compiler/evaluator.hpp"
#include "harness/interpreter/decoder.hpp"
#include "harness/limits.hpp"

namespace verbcheck::harness {
namespace {

template <class Evaluate>
std::int64_t constant(World& world, const Scope& scope, const files::YamlNode& node, Evaluate evaluate) {
  Builder builder(world, 1);
  Evaluator evaluator(world, builder, scope);
  const auto value = evaluate(evaluator, world.parse(node)).uniform();
  if (!value) node.fail(files::in_quotes(node.text()) + " is not a constant");
  return *value;
}

}  // namespace

// Only sizes and counts must not overflow. A value that may be negative, such as a byte to fill with, may
// wrap.
std::int64_t Constants::in_range(const files::YamlNode& node, Type type, std::int64_t least,
                                 std::int64_t most) const {
  const std::int64_t value = constant(*world_, *scope_, node, [&](Evaluator& evaluator, const Expr& expr) {
    return least < 0 ? evaluator.typed(expr, type).term : evaluator.amount(expr, type);
  });
  if (value < least || value > most) node.fail(out_of_range("the value", value, least, most));
  return value;
}

std::int64_t Constants::of_type(const files::YamlNode& node, Type type) const {
  return constant(*world_, *scope_, node, [type](Evaluator& evaluator, const Expr& expr) {
    return (type == Type::unknown ? evaluator.value(expr) : evaluator.typed(expr, type)).term;
  });
}

std::int64_t Constants::integer(const files::YamlNode& node, std::int64_t least, std::int64_t most) const {
  return in_range(node, Type::number, least, most);
}

std::uint32_t Constants::count(const files::YamlNode& node, std::uint32_t least) const {
  return integer(node, least, INT32_MAX);
}

bool Constants::boolean(const files::YamlNode& node) const { return integer(node) != 0; }

ByteCount Constants::size(const files::YamlNode& node) const { return integer(node, 0); }

Nanoseconds Constants::time(const files::YamlNode& node) const {
  return Nanoseconds(static_cast<double>(in_range(node, Type::time, 0, INT64_MAX)) / picoseconds_per_ns);
}

double Constants::bandwidth(const files::YamlNode& node) const {
  return static_cast<double>(in_range(node, Type::rate, 1, INT64_MAX));
}

std::size_t Constants::word(const files::YamlNode& node, std::string_view what,
                            const files::Names& words) const {
  world_->count_terms(node.text().size() / limits::bytes_per_term);
  if (node.text().find(" if ") == std::string::npos) return node.one_of(what, words);
  return constant(*world_, *scope_, node, [&](Evaluator& evaluator, const Expr& expr) {
    return Term(static_cast<std::int64_t>(evaluator.word(expr, what, words)));
  });
}

NodeId Constants::node(const files::YamlNode& node) const {
  if (!node.is_scalar()) node.fail_expecting("the name of a node");
  return id_at<NodeId>(constant(*world_, *scope_, node,
                                [](Evaluator& evaluator, const Expr& expr) { return evaluator.node(expr); }));
}

Rights Constants::rights(const files::YamlNode& node) const {
  files::Names words = spellings(Right{});
  words.emplace_back("none");
  Rights rights;
  const std::vector<files::YamlNode> items = node.one_or_more();
  // It is read for each member of a group, and only repeats can make it longer than this.
  if (items.size() > words.size()) world_->count_terms(items.size());
  for (const files::YamlNode& item : items) {
    const std::size_t index = word(item, "right", words);
    if (index + 1 < words.size()) rights.add(id_at<Right>(index));
  }
  return rights;
}

}  // namespace verbcheck::harness
