#include "harness/compiler/step.hpp"

#include <fmt/core.h>

#include "harness/limits.hpp"

namespace verbcheck::harness {

using files::YamlNode;

void compile_steps(const Context& context, const YamlNode& steps) {
  World& world = context.world;
  Builder& builder = context.builder;
  if (context.depth > limits::step_depth) {
    steps.fail(fmt::format("steps and calls may nest at most {} deep", limits::step_depth));
  }
  const std::size_t assignments = world.address_slips.mark();
  for (const YamlNode& node : steps.items()) {
    const Formulas::Lifetime lifetime(world.formulas, context.call != nullptr);
    Step step(context, node);
    if (context.chain_qp != nullptr && !step.verb().fits_in_chain) {
      step.key().fail(fmt::format("a chain cannot hold '{}'", step.verb().name));
    }
    world.place = step.key();
    const std::optional<Site> known = world.known_site(step.key());
    builder.site = known ? *known : world.site_of(step.key(), step.summary());
    if (builder.is_active()) world.image.steps.push_back({builder.site, context.parent});
    // Parameters switch steps off on purpose, but a proof should not lose an assertion unnoticed.
    if (!builder.is_active() && step.verb().name == "assert")
      world.image.steps.push_back({builder.site, Site::none});
    builder.emit({Op::reach});
    const std::size_t mark = builder.mark();
    step.verb().compile(step);
    builder.release(mark);
  }
  world.address_slips.end_steps(assignments);
  builder.site = context.parent;
}

const Variable& declare_variable(World& world, Builder& builder, Scope& scope, const Assignment& assignment) {
  Variable variable{assignment.storage, world.address_slips.add_variable()};
  world.place = assignment.name;
  while (variable.fields.size() < fields_of(variable.storage).size()) {
    variable.fields.push_back(builder.take_register());
  }
  return std::get<Variable>(scope.names[assignment.name.text()] = std::move(variable));
}

Term Step::value_or(std::string_view key, std::int64_t otherwise) {
  return has(key) ? evaluator.kept(expr(key)).term : otherwise;
}

Term Step::truth_or(std::string_view key, std::int64_t otherwise) {
  return has(key) ? evaluator.truth(expr(key)) : otherwise;
}

Term Step::bounded_or(std::string_view key, std::int64_t otherwise, std::int64_t least, std::int64_t most) {
  return has(key) ? evaluator.bounded(expr(key), key, least, most) : otherwise;
}

MemoryOrder Step::order_or(MemoryOrder otherwise) {
  if (!has("order")) return otherwise;
  return id_at<MemoryOrder>(evaluator.word(expr("order"), "order", spellings(MemoryOrder{})));
}

Term Step::size_or_whole(const Value& address, const Expr& blamed) {
  if (has("size")) return bounded_or("size", 0, 0);
  if (address.is_whole) return evaluator.size_of(address, blamed);
  blamed.fail(fmt::format("'{}' needs a 'size', since {} is not just the name of a buffer", verb().name,
                          files::in_quotes(blamed.text)));
}

std::vector<Term> Step::target(const YamlNode& name, Type type) const {
  const auto& variable = std::get<Variable>(*context.scope->find(name.text()));
  world.address_slips.note_assignment(variable.number, type == Type::address);
  std::vector<Term> registers;
  for (const Register field : variable.fields) registers.push_back(Term::in(field));
  return registers;
}

std::vector<Term> Step::target(std::string_view key) const {
  const auto name = find(key);
  return name ? target(*name) : std::vector<Term>{};
}

std::string Step::label() const { return std::string(evaluator.unaliased(operand().text())); }

Context Step::inner() const {
  Context nested = context;
  nested.parent = builder.site;
  ++nested.depth;
  return nested;
}

Step::Repetition Step::begin_repeat(const Term& count, const std::vector<Term>& index) {
  Term fixed = count.is_constant() ? count : builder.copy(count);
  Builder::Fork fork = builder.begin_if(builder.binary(Operator::greater, fixed, 0));
  Term passes = fixed.is(1) ? Term(0) : builder.copy(0);
  const std::uint32_t start = builder.position();
  if (!index.empty()) builder.emit({Op::move}, {passes}, {index[0]});
  return {std::move(fixed), std::move(fork), std::move(passes), start};
}

void Step::end_repeat(Repetition& repetition) {
  const Term& passes = repetition.passes;
  if (!passes.is_constant()) {
    builder.emit({.op = Op::repeat, .extra = repetition.start}, {passes, repetition.count}, {passes});
  }
  builder.end_if(repetition.fork);
}

}  // namespace verbcheck::harness
