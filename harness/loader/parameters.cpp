#include <fmt/core.h>

#include "harness/compiler/evaluator.hpp"
#include "harness/loader/declarations.hpp"

namespace verbcheck::harness {
namespace {

Value evaluate(World& world, const Expr& expr) {
  const Scope scope;
  Builder builder(world, 1);
  Value value = Evaluator(world, builder, scope).value(expr);
  if (!value.term.uniform()) expr.fail(files::in_quotes(expr.text) + " is not a constant");
  return value;
}

std::string exact_text(const Value& value) {
  const std::int64_t number = value.term.lanes[0];
  if (value.type != Type::time && value.type != Type::rate) return std::to_string(number);
  // No literal has these values.
  if (number == INT64_MIN || (number == 0 && value.type == Type::rate)) {
    return fmt::format("{} * 1{}", number, value.type == Type::rate ? "b/s" : "ps");
  }
  if (value.type == Type::rate) return fmt::format("{}b/s", number);
  return number % picoseconds_per_ns == 0 ? fmt::format("{}ns", number / picoseconds_per_ns)
                                          : fmt::format("{}ps", number);
}

ByName<const Setting*> by_parameter(const Settings& settings, std::span<const files::YamlEntry> params) {
  ByName<const Setting*> latest;
  for (const files::YamlEntry& param : params) latest[param.key.text()] = nullptr;
  for (const Setting& setting : settings) {
    if (!latest.contains(setting.name)) {
      throw files::InputError(setting.place,
                              files::unknown_name("parameter", setting.name, names_in(latest)) +
                                  (params.empty() ? "; the scenario has none" : ""));
    }
    latest[setting.name] = &setting;
  }
  return latest;
}

}  // namespace

Setting parse_setting(std::string_view text) {
  const std::size_t equals = text.find('=');
  Setting setting{std::string(files::trimmed(text.substr(0, equals)))};
  if (equals != std::string_view::npos) setting.value = files::trimmed(text.substr(equals + 1));
  if (setting.name.empty() || setting.value.empty()) {
    throw files::InputError(setting.place, "expected PARAM=VALUE, but found " + files::in_quotes(text));
  }
  return setting;
}

std::vector<Parameter> declare_parameters(World& world, const Document& document, const Settings& settings) {
  const ByName<const Setting*> replaced = by_parameter(settings, document.section("params"));
  std::vector<Parameter> params;
  for (const auto& [name, node] : document.section("params")) {
    world.place = name;
    world.require_free(name, "parameter");
    const Expr& written = world.parse(node);
    const Setting* setting = replaced.at(name.text());
    const Value value =
        setting == nullptr
            ? evaluate(world, written)
            : evaluate(world, Formula(setting->value, setting->place, world.formulas.edition).root());
    params.push_back({name.text(), value.term.lanes[0], exact_text(value)});
    world.params[name.text()] = value;
  }
  return params;
}

}  // namespace verbcheck::harness
