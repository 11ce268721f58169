// Threads, what they call and signal, and the conditions at their end.
#include <set>

#include "harness/compiler/step.hpp"
#include "harness/hardware.hpp"
#include "harness/loader/declarations.hpp"
#include "harness/loader/group.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlFields;
using files::YamlNode;

const Form& thread_form() {
  static const Form form = [] {
    std::vector<Field> fields{{"node", "text", "Where it runs"}, {"steps", "steps", "What it does"}};
    for (const Field& field : thread_placement_fields()) fields.push_back(field);
    return group_form("a thread", std::move(fields));
  }();
  return form;
}

const Form& procedure_form() {
  static const Form form{"a procedure",
                         {{"args", "list of text", "The names of its arguments"},
                          {"shares", "list of text", "The thread's variables that it uses"},
                          {"steps", "steps", "What it does"}}};
  return form;
}

const Form& signals_form() {
  static const Form form = group_form("a group of signals", {});
  return form;
}

const Form& final_form() {
  static const Form form = group_form("a final condition", {{"assert", "expression", "What must hold"}});
  return form;
}

void declare_signals(World& world, const YamlNode& name, const YamlNode& declaration) {
  const Scope scope;
  signals_form().read(declaration);
  const Group group(world, scope, name.text(), declaration);
  const FamilyId family = world.signals[name.text()] =
      world.add_family(name.text(), Type::signal, group.dimensions());
  world.family(family).members = group.declare([&](const Member& member) {
    world.layout().signals.push_back(member.name);
    return world.layout().signals.size() - 1;
  });
}

void declare_procedure(World& world, const YamlNode& name, const YamlNode& declaration) {
  const YamlFields fields = procedure_form().read(declaration);
  Procedure procedure{.steps = fields.required("steps")};
  if (const auto arguments = fields.optional("args")) procedure.arguments = arguments->one_or_more();
  if (const auto shares = fields.optional("shares")) procedure.shares = shares->one_or_more();
  std::set<std::string_view> listed;
  for (const auto* names : {&procedure.arguments, &procedure.shares}) {
    for (const YamlNode& entry : *names) {
      if (!is_identifier(entry.text())) world.require_free(entry, "variable");
      if (!listed.insert(entry.text()).second)
        entry.fail(files::in_quotes(entry.text()) + " is listed twice");
    }
  }
  find_effects(world, procedure.steps, procedure.effects);
  for (const auto& [variable, assignment] : procedure.effects.assigned) {
    if (!listed.contains(variable)) world.require_free(assignment.name, "variable");
  }
  world.procedures.emplace(name.text(), std::move(procedure));
}

// What the thread's steps set, and what the procedures that it calls set of what they share.
Effects thread_effects(World& world, const YamlNode& steps) {
  Effects effects;
  find_effects(world, steps, effects);
  std::set<const Procedure*> seen;
  for (std::size_t next = 0; next < effects.called.size(); ++next) {
    const Procedure* procedure = find_in(world.procedures, effects.called[next]);
    if (procedure == nullptr || !seen.insert(procedure).second) continue;
    const Effects& inner = procedure->effects;
    effects.called.insert(effects.called.end(), inner.called.begin(), inner.called.end());
    for (const YamlNode& shared : procedure->shares) {
      if (const Assignment* set = find_in(inner.assigned, shared.text()))
        effects.assign(set->name, set->storage);
    }
  }
  return effects;
}

// A group without members is compiled too, which finds most mistakes in its steps.
void compile_thread(World& world, const YamlNode& name, const YamlNode& declaration) {
  const YamlFields fields = thread_form().read(declaration);
  const YamlNode steps = fields.required("steps");
  const YamlNode node = fields.required("node");
  Scope members_scope;
  const Group group(world, members_scope, name.text(), declaration);
  Layout& layout = world.layout();
  const std::size_t first = layout.threads.size();
  Members members = group.declare([&](const Member& member) {
    const NodeId id = member.constants.node(node);
    layout.threads.push_back(
        {member.name, id, read_thread_placement(fields, layout.nodes[index_of(id)], member.constants)});
    return layout.threads.size() - 1;
  });
  const std::size_t count = members.size();
  group.bind_lanes(members, members_scope);
  members_scope.node = Term(Lanes::of(count, [&](std::size_t member) {
    return count == 0 ? Answer{}.value : static_cast<std::int64_t>(layout.threads[first + member].node);
  }));
  const FamilyId family = world.threads[name.text()] =
      world.add_family(name.text(), Type::thread, group.dimensions());
  world.family(family).members = std::move(members);

  Builder builder(world, count);
  Scope scope(&members_scope);
  for (const auto& [variable, assignment] : thread_effects(world, steps).assigned) {
    world.require_free(assignment.name, "variable");
    if (members_scope.names.contains(variable)) {
      assignment.name.fail(files::in_quotes(variable) +
                           " is the thread's number in its group, and cannot be set");
    }
    declare_variable(world, builder, scope, assignment);
  }
  compile_steps({.world = world, .builder = builder, .thread_scope = scope, .first_thread = first}, steps);
  world.thread_groups[name.text()] = {world.image.thread_groups.size(), std::move(scope.names)};
  world.image.thread_groups.push_back(builder.finish());
}

void compile_final(World& world, const YamlNode& entry) {
  const YamlNode condition = entry.is_map() ? final_form().read(entry).required("assert") : entry;
  const Expr& expr = world.parse(condition);
  Scope scope;
  const Group group(world, scope, "", entry);
  const Members members = group.declare([](const Member&) { return 0; });
  group.bind_lanes(members, scope);
  scope.is_at_end = true;
  Builder builder(world, members.size());
  builder.site = world.site_of(condition, "final " + condition.text());
  Evaluator(world, builder, scope).assertion(expr);
  world.image.finals.push_back(builder.finish());
}

void compile_observation(World& world, const YamlNode& name, const YamlNode& value) {
  const Expr& expr = world.parse(value);
  Scope scope;
  scope.is_at_end = true;
  Builder builder(world, 1);
  builder.site = world.site_of(name, "observe " + name.text());
  const Register result = builder.take_register();
  builder.move(result, Evaluator(world, builder, scope).observation(expr));
  world.image.observations.push_back(builder.finish());
  world.image.observations.back().exports = {result};
  world.layout().observed.push_back(name.text());
}

// A scenario may mean such a thread to hang, so this is no error. Its deadlock tells the cause instead.
void explain_unanswered_waits(World& world) {
  constexpr std::size_t most_comparisons = 10'000;
  const SignalUses& uses = world.signal_uses;
  if (uses.given.contains(FamilyId::none)) return;
  files::Names given;
  for (const FamilyId family : uses.given) given.push_back(world.family(family).name);
  if (given.size() * uses.awaited.size() > most_comparisons) given.clear();
  for (const auto& [site, family] : uses.awaited) {
    if (family == FamilyId::none || uses.given.contains(family)) continue;
    const auto nearest = files::nearest_spelling(world.family(family).name, given);
    world.image.sites[index_of(site)].text +=
        " (nothing signals it" + (nearest ? "; did you mean " + files::in_quotes(*nearest) + "?)" : ")");
  }
}

}  // namespace

std::vector<const Form*> thread_forms() {
  return {&thread_form(), &procedure_form(), &signals_form(), &final_form(), &gather_form()};
}

void compile_threads(World& world, const Document& document) {
  using Reader = void (*)(World&, const YamlNode&, const YamlNode&);
  const std::pair<std::string_view, Reader> sections[] = {{"signals", declare_signals},
                                                          {"procedures", declare_procedure},
                                                          {"threads", compile_thread},
                                                          {"observe", compile_observation}};
  for (const auto& [section, read] : sections) {
    for (const auto& [name, declaration] : document.section(section)) {
      world.place = name;
      read(world, name, declaration);
    }
  }
  for (const YamlNode& entry : document.finals()) {
    world.place = entry;
    compile_final(world, entry);
  }
  explain_unanswered_waits(world);
}

}  // namespace verbcheck::harness
