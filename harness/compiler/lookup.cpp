#include <fmt/core.h>

#include "harness/compiler/evaluator.hpp"

namespace verbcheck::harness {
namespace {

constexpr std::string_view function_names[] = {"u8",  "u16", "u32",     "u64", "filled",
                                               "min", "max", "acquire", "peer"};
constexpr Type types_with_words[] = {Type::status, Type::event_kind, Type::opcode};

Spellings words_of(Type type) {
  if (type == Type::status) return spellings(Status{});
  if (type == Type::opcode) return spellings(Opcode{});
  return type == Type::event_kind ? spellings(AsyncEventKind{}) : Spellings{};
}

void append(files::Names& names, const files::Names& more) {
  names.insert(names.end(), more.begin(), more.end());
}

std::size_t field_index(const Expr& expr, Storage storage) {
  files::Names names;
  for (const FieldInfo& field : fields_of(storage)) names.push_back(field.name);
  const auto found = std::ranges::find(names, expr.name);
  if (found == names.end()) expr.fail(files::unknown_name("field", expr.name, names));
  return found - names.begin();
}

// The node that all the ends of a connection on `node` lead to, if there is just one.
std::int64_t only_peer_node(World& world, const Family& family, NodeId node) {
  const Directory& directory = world.directory();
  const auto ends = family.on_node.find(node);
  if (ends == family.on_node.end()) return not_given;
  std::optional<NodeId> only;
  for (const std::int32_t end : ends->second.ids) {
    world.count_lanes(1);
    const std::optional<QpId>& peer = directory.qps[end].peer;
    if (!peer || (only && *only != directory.qps[index_of(*peer)].node)) return not_given;
    only = directory.qps[index_of(*peer)].node;
  }
  return only ? static_cast<std::int64_t>(*only) : not_given;
}

}  // namespace

std::optional<Value> named_constant(std::string_view word, Type type) {
  const Spellings words = words_of(type);
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) return std::nullopt;
  return Value{found - words.begin(), type};
}

std::string_view Evaluator::unaliased(std::string_view name) const {
  const auto* alias = std::get_if<Alias>(scope_.find(name));
  return alias == nullptr ? name : alias->name;
}

std::optional<Binding> Evaluator::by_name(const Expr& expr) const {
  if (!expr.is_bare_name()) return std::nullopt;
  if (const Binding* binding = scope_.find(expr.name)) {
    const auto* held = std::get_if<Variable>(binding);
    if (held != nullptr && held->storage == Storage::variable) return std::nullopt;
    return *binding;
  }
  if (world_.params.contains(expr.name)) return std::nullopt;
  return Alias{std::string(expr.name)};
}

void Evaluator::refuse_name(const Expr& expr, std::string_view name) const {
  files::Names names = expr.is_call ? files::Names(function_names) : names_in(world_.params);
  append(names, names_in(world_.objects));
  for (const Scope* scope = &scope_; scope != nullptr; scope = scope->outer)
    append(names, names_in(scope->names));
  if (!expr.is_call) append(names, spellings(Status{}));
  if (!expr.is_call) append(names, {"true", "false"});
  std::string message = fmt::format("unknown name {}", files::in_quotes(name));
  if (!expr.is_call) message += scope_.node ? ": nothing declares or sets it" : "";
  for (const auto& [thread, group] : world_.thread_groups) {
    if (scope_.is_at_end && group.variables.contains(name)) {
      expr.fail(fmt::format("{}; did you mean '{}.{}'?", message, thread, name));
    }
  }
  if (const auto nearest = files::nearest_spelling(name, names))
    message += "; did you mean '" + *nearest + "'?";
  expr.fail(message);
}

Value Evaluator::name(const Expr& expr) { return expr.has_owner ? owned_name(expr) : plain_name(expr); }

Value Evaluator::plain_name(const Expr& expr) {
  const Binding* binding = expr.is_call ? nullptr : scope_.find(expr.name);
  if (const auto* held = std::get_if<Variable>(binding)) return variable(expr, *held, nullptr, false);
  if (const auto* bound = std::get_if<Value>(binding)) {
    witness(expr, *bound, false);
    return *bound;
  }
  const std::string_view name = unaliased(expr.name);
  const FamilyId* id = find_in(world_.objects, name);
  if (expr.is_call && (id == nullptr || world_.family(*id).dimensions == 0)) {
    for (const FamilyId* group : {find_in(world_.nodes, name), find_in(world_.signals, name)}) {
      if (group != nullptr && world_.family(*group).dimensions != 0) return pick(*group, 0, expr);
    }
    if (auto result = function(expr)) return *result;
  }
  if (id != nullptr) return pick(*id, home_of(expr, world_.family(*id)), expr);
  if (!expr.is_call) {
    if (const Value* param = find_in(world_.params, name)) return *param;
    for (const Type type : types_with_words) {
      // In a thread, and without a field to compare with, `read` is more likely a variable that nothing sets.
      if (type == Type::opcode && scope_.node && binding == nullptr) continue;
      if (auto constant = named_constant(name, type)) return *constant;
    }
  }
  refuse_name(expr, name);
}

// The node that a name without an owner is looked up on.
Term Evaluator::home_of(const Expr& expr, const Family& family) {
  if (remote_qp_ != nullptr && family.type == Type::address) return peer_node(*remote_qp_, expr);
  if (scope_.node) return *scope_.node;
  if (peeked_node_ && family.type != Type::address) return *peeked_node_;
  std::optional<NodeId> first;
  for (const auto& entry : family.on_node) first = std::min(entry.first, first.value_or(entry.first));
  expr.fail(fmt::format("name the node of {} {} here, as in '{}.{}'", kind_of(family), family.name,
                        first ? world_.directory().node_name(*first) : "NODE", expr.text));
}

Term Evaluator::peer_node(const Value& qp, const Expr& blamed) {
  if (!qp.term.is_constant() && qp.family != FamilyId::none && scope_.node) {
    const Lanes& nodes = scope_.node->lanes;
    world_.count_lanes(nodes.size());
    bool is_known = true;
    Lanes peers = Lanes::of(nodes.size(), [&](std::size_t member) {
      const auto peer = only_peer_node(world_, world_.family(qp.family), id_at<NodeId>(nodes[member]));
      is_known &= peer != not_given;
      return peer;
    });
    if (is_known) return Term(std::move(peers));
  }
  const Term peer = builder_.query(Query::peer, FamilyId::none, {qp.term}, blamed);
  return builder_.query(Query::node, FamilyId::none, {peer}, blamed);
}

Value Evaluator::pick(FamilyId id, const Term& node, const Expr& expr) {
  const Family& family = world_.family(id);
  if (expr.arguments().size() != family.dimensions || (expr.is_call && family.dimensions == 0)) {
    expr.fail(family.dimensions == 0
                  ? fmt::format("{} {} is not a group, and takes no number", kind_of(family), family.name)
                  : fmt::format("{} is a group; pick a member, as in '{}'", family.name,
                                member_name(family.name, family.dimensions, 0, 1)));
  }
  std::array<Term, 3> about{node};
  for (std::size_t i = 0; i < family.dimensions; ++i)
    about[i + 1] = typed(expr.arguments()[i], Type::number).term;
  Value picked{.term = builder_.query(Query::pick, id, about, expr), .type = family.type, .family = id};
  if (family.type == Type::address) {
    picked.base = picked.term;
    picked.is_whole = true;
  }
  return picked;
}

Value Evaluator::object(const Expr& expr, std::string_view name, const Term& node) {
  if (const FamilyId* id = find_in(world_.objects, name)) return pick(*id, node, expr);
  expr.fail(files::unknown_name("buffer or queue", name, names_in(world_.objects)));
}

const FamilyId* Evaluator::group_named(const Expr& expr, const ByName<FamilyId>& groups) const {
  return expr.kind == Expr::Kind::name && !expr.has_owner ? find_in(groups, unaliased(expr.name)) : nullptr;
}

// The variable that THREAD.NAME means at the end.
const Variable* Evaluator::thread_variable(const Expr& expr) const {
  if (!scope_.is_at_end || !expr.has_owner || group_named(expr.owner(), world_.threads) == nullptr)
    return nullptr;
  return std::get_if<Variable>(
      find_in(world_.thread_groups.find(expr.owner().name)->second.variables, expr.name));
}

Value Evaluator::owned_name(const Expr& expr) {
  const Expr& owner = expr.owner();
  const Binding* binding = owner.is_bare_name() ? scope_.find(owner.name) : nullptr;
  const auto* record = std::get_if<Variable>(binding);
  const bool is_node = group_named(owner, world_.nodes) != nullptr;
  const bool is_nodes_object = is_node && world_.objects.contains(unaliased(expr.name));
  if (record != nullptr && record->storage != Storage::variable && !is_nodes_object) {
    return variable(expr, *record, nullptr, true);
  }
  if (const Variable* held = thread_variable(expr)) return variable(expr, *held, &owner, false);
  if (const Variable* held = thread_variable(owner); held != nullptr && held->storage != Storage::variable) {
    return variable(expr, *held, &owner.owner(), true);
  }
  const bool names_cq = !expr.is_call && (expr.name == "send" || expr.name == "recv");
  const bool is_value = owner.kind != Expr::Kind::name || owner.has_owner ||
                        (binding != nullptr && !std::holds_alternative<Alias>(*binding)) ||
                        world_.objects.contains(unaliased(owner.name)) ||
                        (owner.is_call && owner.name == "peer");
  if (group_named(owner, world_.threads) != nullptr && !is_nodes_object && !is_value) {
    if (!scope_.is_at_end) owner.fail("only 'final' and 'observe' can look into a thread");
    if (!is_node || !world_.thread_groups.find(owner.name)->second.variables.empty()) {
      expr.fail(fmt::format(
          "thread {} sets no variable {}{}", owner.name, files::in_quotes(expr.name),
          files::suggestion(expr.name, names_in(world_.thread_groups.find(owner.name)->second.variables))));
    }
  }
  if (is_node && !(names_cq && is_value)) return object(expr, unaliased(expr.name), node(owner));
  if (!is_value) {
    files::Names names = names_in(world_.nodes);
    append(names, names_in(scope_.is_at_end ? world_.threads : world_.objects));
    append(names, names_in(scope_.names));
    owner.fail(files::unknown_name("name", owner.name, names));
  }

  const Value holder = value(owner);
  if (holder.type == Type::node) return object(expr, unaliased(expr.name), holder.term);
  if (holder.type != Type::qp && holder.type != Type::unknown) {
    owner.fail(fmt::format("{} is {}, which has no '{}'", files::in_quotes(owner.text), describe(holder.type),
                           expr.name));
  }
  if (names_cq) {
    const Query query = expr.name == "send" ? Query::send_cq : Query::recv_cq;
    return {builder_.query(query, FamilyId::none, {holder.term}, expr), Type::cq};
  }
  if (!world_.objects.contains(unaliased(expr.name))) {
    if (record != nullptr)
      owner.fail(fmt::format("no poll sets {} with 'as', so it has no fields", owner.name));
    expr.fail(files::unknown_name("CQ", expr.name, {"send", "recv"}));
  }
  return object(expr, unaliased(expr.name), builder_.query(Query::node, FamilyId::none, {holder.term}, expr));
}

Term Evaluator::peek(const Expr& thread, Register held) {
  const Term id = pick(*group_named(thread, world_.threads), 0, thread).term;
  const Layout& layout = world_.layout();
  if (id.is_constant()) {
    peeked_node_ = Term(Lanes::of(id.lanes.size(), [&](std::size_t m) {
      return id.lanes[m] < 0 ? id.lanes[m] : static_cast<std::int64_t>(layout.threads[id.lanes[m]].node);
    }));
  }
  const std::size_t routine = world_.thread_groups.find(thread.name)->second.routine;
  std::vector<std::uint32_t>& exports = world_.image.thread_groups[routine].exports;
  auto exported = std::ranges::find(exports, held);
  if (exported == exports.end()) exported = exports.insert(exported, held);
  return builder_.emit_for_value(
      {.op = Op::peek, .extra = static_cast<std::uint32_t>(exported - exports.begin())}, {id});
}

Value Evaluator::variable(const Expr& expr, const Variable& variable, const Expr* thread, bool names_field) {
  if (!names_field && variable.storage != Storage::variable) {
    expr.fail(
        fmt::format("{} has fields; name one, as in '{}.found'", files::in_quotes(expr.text), expr.text));
  }
  if (expr.is_call) expr.fail(fmt::format("{} is not a group, and takes no number", expr.name));
  const auto read = [&](std::size_t field) {
    return thread == nullptr ? Term::in(variable.fields[field]) : peek(*thread, variable.fields[field]);
  };
  const std::size_t field = names_field ? field_index(expr, variable.storage) : 0;
  if (variable.storage == Storage::completion && field >= index_of(CompletionField::is_recv)) {
    const Term status = read(index_of(CompletionField::status));
    builder_.emit({.op = Op::check_field, .extra = builder_.add_note({std::string(expr.text)})}, {status});
  }
  Value result{read(field), fields_of(variable.storage)[field].type};
  witness(expr, result, thread != nullptr);
  return result;
}

Term Evaluator::node(const Expr& expr) {
  if (const FamilyId* id = find_in(world_.nodes, expr.text); id != nullptr && expr.kind != Expr::Kind::name) {
    return pick(*id, 0, Expr{.text = expr.text, .formula = expr.formula}).term;  // A name such as "node-1".
  }
  if (const FamilyId* id = group_named(expr, world_.nodes)) return pick(*id, 0, expr).term;
  if (expr.kind == Expr::Kind::conditional) {
    const auto part = [&](std::size_t index) {
      return [=, this, &expr] { return Value{node(expr.parts[index])}; };
    };
    return builder_.select(condition(expr.parts[1]), part(0), part(2)).term;
  }
  expr.fail(files::unknown_name("node", expr.is_call ? expr.name : expr.text, names_in(world_.nodes)));
}

Value Evaluator::signal(const Expr& expr) {
  if (const FamilyId* id = group_named(expr, world_.signals)) return pick(*id, 0, expr);
  expr.fail(fmt::format("unknown group of signals {}; declare it under 'signals' with a count",
                        files::in_quotes(expr.kind == Expr::Kind::name ? expr.name : expr.text)));
}

}  // namespace verbcheck::harness
