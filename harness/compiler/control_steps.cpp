// Variables, control flow, procedures and the side channel.
#include <fmt/core.h>

#include "files/quantity.hpp"
#include "harness/compiler/step.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlNode;

void compile_set(Step& step) {
  for (const auto& [name, node] : step.operand().entries()) {
    const std::size_t mark = step.builder.mark();
    const Value value = step.evaluator.kept(step.world.parse(node));
    step.builder.emit({Op::move}, {value.term}, {step.target(name, value.type)[0]});
    step.builder.release(mark);
  }
}

void compile_choose(Step& step) {
  for (const auto& [name, node] : step.operand().entries()) {
    const Term count =
        step.evaluator.bounded(step.world.parse(node), "the number to choose from", 1, INT64_MAX);
    step.builder.emit({Op::choose}, {count}, {step.target(name)[0]});
  }
}

void compile_await(Step& step) {
  const std::uint32_t start = step.builder.position();
  step.builder.loop_unless(step.evaluator.awaited(step.expr()), start);
}

void compile_if(Step& step) {
  const Context inner = step.inner();
  const auto otherwise = step.find("else");
  Builder::Fork fork = step.builder.begin_if(step.evaluator.condition(step.expr()));
  if (step.has("then") || !otherwise) compile_steps(inner, step.get("then"));
  if (otherwise) {
    step.builder.begin_else(fork);
    compile_steps(inner, *otherwise);
  }
  step.builder.end_if(fork);
}

void compile_body(Step& step, std::vector<Builder::Exit>& breaks) {
  Context inner = step.inner();
  inner.breaks = &breaks;
  compile_steps(inner, step.get("do"));
}

void compile_while(Step& step) {
  std::vector<Builder::Exit> breaks;
  const std::uint32_t start = step.builder.position();
  Builder::Fork fork = step.builder.begin_if(step.evaluator.condition(step.expr()));
  compile_body(step, breaks);
  step.builder.loop_unless(0, start);
  step.builder.end_if(fork);
  step.builder.arrive(breaks);
}

void compile_repeat(Step& step) {
  std::vector<Builder::Exit> breaks;
  step.repeat(step.evaluator.amount(step.expr()), step.target("as"), [&] { compile_body(step, breaks); });
  step.builder.arrive(breaks);
}

void compile_break(Step& step) {
  if (step.context.breaks == nullptr) step.key().fail("'break' must be inside a 'while' or a 'repeat'");
  step.context.breaks->push_back(step.builder.leave());
}

const Procedure& callee(const Step& step) {
  const Expr& call = step.expr();
  const bool is_name = call.kind == Expr::Kind::name && !call.has_owner;
  const Procedure* procedure = is_name ? find_in(step.world.procedures, call.name) : nullptr;
  if (procedure == nullptr) {
    call.fail(
        files::unknown_name("procedure", is_name ? call.name : call.text, names_in(step.world.procedures)));
  }
  if (call.arguments().size() != procedure->arguments.size()) {
    call.fail(fmt::format("{} takes {}", call.name, files::counted(procedure->arguments.size(), "argument")));
  }
  for (const Call* outer = step.context.call; outer != nullptr; outer = outer->caller) {
    if (outer->procedure == procedure)
      call.fail(fmt::format("{} calls itself, which a procedure cannot", call.name));
  }
  return *procedure;
}

void bind_argument(Step& step, const Expr& argument, const YamlNode& name, const Procedure& procedure,
                   Scope& scope) {
  Builder& builder = step.builder;
  if (const Assignment* assignment = find_in(procedure.effects.assigned, name.text())) {
    if (assignment->storage != Storage::variable) assignment->name.fail("this name is an argument's already");
    const Value start = step.evaluator.kept(argument);
    const Variable& variable = declare_variable(step.world, builder, scope, *assignment);
    step.world.address_slips.note_assignment(variable.number, start.type == Type::address);
    builder.move(variable.fields[0], start.term);
  } else if (auto binding = step.evaluator.by_name(argument)) {
    scope.names[name.text()] = std::move(*binding);
  } else {
    Value value = step.evaluator.value(argument);
    if (!value.term.is_constant())
      value.term = builder.copy(value.term);  // The procedure may change the variable that it came from.
    scope.names[name.text()] = std::move(value);
  }
}

void bind_variables(Step& step, const Procedure& procedure, Scope& scope) {
  for (const YamlNode& name : procedure.shares) {
    const Binding* shared = find_in(step.context.thread_scope.names, name.text());
    if (shared == nullptr) {
      name.fail(fmt::format("nothing sets the thread's variable {}{}", files::in_quotes(name.text()),
                            files::suggestion(name.text(), names_in(step.context.thread_scope.names))));
    }
    scope.names[name.text()] = *shared;
  }
  for (const auto& [name, assignment] : procedure.effects.assigned) {
    if (scope.names.contains(name)) continue;
    for (const Register field : declare_variable(step.world, step.builder, scope, assignment).fields) {
      step.builder.move(field, 0);
    }
  }
}

void compile_call(Step& step) {
  const Procedure& procedure = callee(step);
  Scope scope(step.context.thread_scope.outer);
  for (std::size_t i = 0; i < procedure.arguments.size(); ++i) {
    bind_argument(step, step.expr().arguments()[i], procedure.arguments[i], procedure, scope);
  }
  bind_variables(step, procedure, scope);
  Call call{&procedure, step.context.call, step.builder.take_register()};
  step.builder.move(call.result, 0);

  Context inner = step.inner();
  inner.scope = &scope;
  inner.call = &call;
  inner.breaks = nullptr;
  compile_steps(inner, procedure.steps);
  step.builder.arrive(call.returns);
  if (step.has("as")) step.builder.emit({Op::move}, {Term::in(call.result)}, {step.target("as")[0]});
}

void compile_return(Step& step) {
  Call* call = step.context.call;
  if (call == nullptr) step.key().fail("'return' must be inside a procedure");
  if (call == step.context.call_around_chain) step.key().fail("'return' cannot leave a chain");
  if (step.has_operand()) step.builder.move(call->result, step.evaluator.kept(step.expr()).term);
  call->returns.push_back(step.builder.leave());
}

// A single signal needs no declaring.
Value signal_of(Step& step) {
  World& world = step.world;
  const std::string name = step.label();
  if (name.find('(') != std::string::npos) return step.evaluator.signal(step.expr());
  if (const auto* passed = std::get_if<Value>(step.context.scope->find(name));
      passed && passed->type == Type::signal) {
    return *passed;
  }
  const auto [entry, is_new] = world.signals.try_emplace(name);
  if (is_new) {
    entry->second = world.add_family(name, Type::signal, 0);
    world.family(entry->second).members.ids.push_back(world.layout().signals.size());
    world.layout().signals.push_back(name);
  }
  const Family& family = world.family(entry->second);
  const bool is_plain = family.dimensions == 0 && family.members.ids[0] != Members::left_out;
  return is_plain ? Value{.term = family.members.ids[0], .family = entry->second}
                  : step.evaluator.signal(step.expr());
}

template <Op op>
void compile_signal(Step& step) {
  const Value signal = signal_of(step);
  step.builder.emit({.op = op, .queues = signal.family}, {signal.term});
  if (!step.builder.is_active()) return;
  SignalUses& uses = step.world.signal_uses;
  if (op == Op::signal) {
    uses.given.insert(signal.family);
  } else if (const auto entry = uses.awaited.try_emplace(step.builder.site, signal.family).first;
             entry->second != signal.family) {
    entry->second = FamilyId::none;
  }
}

void compile_barrier(Step& step) {
  const std::string name = step.label();
  if (name.find('(') != std::string::npos)
    step.operand().fail("barriers come in no groups; give it a plain name");
  std::vector<BarrierInfo>& barriers = step.world.layout().barriers;
  const auto [entry, is_new] = step.world.barriers.try_emplace(name, id_at<BarrierId>(barriers.size()));
  if (is_new) barriers.push_back({name});
  std::vector<ThreadId>& parties = barriers[index_of(entry->second)].parties;
  if (parties.empty() || index_of(parties.back()) < step.context.first_thread) {
    step.world.count_lanes(step.builder.member_count());
    for (std::size_t member = 0; member < step.builder.member_count(); ++member) {
      parties.push_back(id_at<ThreadId>(step.context.first_thread + member));
    }
  }
  for (const Op op : {Op::enter_barrier, Op::leave_barrier}) {
    step.builder.emit({.op = op, .extra = static_cast<std::uint32_t>(entry->second)});
  }
}

}  // namespace

std::vector<Verb> control_verbs() {
  constexpr std::string_view one = "expression";
  const Field body{"do", "steps", "The body"};
  return {
      {"set", "Assign variables, in order", compile_set, "map of expression", {}, {}, false, true},
      {"choose", "Set each variable to any value from 0 to N-1", compile_choose, "map of expression"},
      {"await", "Spin until this is true", compile_await, one},
      {"assert", "Fail if this is false", [](Step& step) { step.evaluator.assertion(step.expr()); }, one},
      {"if",
       "Take one of two ways",
       compile_if,
       one,
       {},
       {{"then", "steps", "If it is true"}, {"else", "steps", "If it is false"}},
       false,
       true},
      {"while", "Loop while this is true", compile_while, one, {}, {body}, false, true},
      {"repeat",
       "Loop this many times",
       compile_repeat,
       one,
       {},
       {body, {"as", "variable", "Counts from 0"}},
       false,
       true},
      {"break", "Leave the innermost loop", compile_break, {}, {}, {}, true, true},
      {"call",
       "Run a procedure: NAME(ARGUMENTS)",
       compile_call,
       one,
       {},
       {{"as", "variable", "Gets what it returns"}},
       false,
       true},
      {"return", "Leave a procedure, perhaps with a value", compile_return, one, {}, {}, true, true},
      {"signal", "Give a signal, outside RDMA", compile_signal<Op::signal>, "text"},
      {"wait_signal", "Wait for a signal and take it", compile_signal<Op::wait_signal>, "text"},
      {"barrier", "Meet every thread that names this barrier", compile_barrier, "text"},
  };
}

}  // namespace verbcheck::harness
