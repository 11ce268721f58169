#include "files/quantity.hpp"
#include "harness/compiler/evaluator.hpp"
#include "harness/constants.hpp"
#include "harness/loader/declarations.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlNode;

// In order, and each once.
std::vector<NodeId> nodes_named(World& world, const YamlNode& names) {
  const Scope scope;
  std::set<NodeId> nodes;
  std::set<FamilyId> groups;
  for (const YamlNode& name : names.one_or_more()) {
    if (const FamilyId* group = find_in(world.nodes, name.text())) {
      groups.insert(*group);
    } else {
      nodes.insert(Constants(world, scope).node(name));
    }
  }
  for (const FamilyId group : groups) {
    for (const std::int32_t id : world.family(group).members.ids) {
      if (id != Members::left_out) nodes.insert(id_at<NodeId>(id));
    }
  }
  return {nodes.begin(), nodes.end()};
}

// The first ends of a connection, of a whole group, or of one member such as "lanes(0)".
std::vector<std::int32_t> first_ends_of(World& world, const YamlNode& name) {
  const Expr& expr = world.parse(name);
  const FamilyId* id =
      expr.kind == Expr::Kind::name && !expr.has_owner ? find_in(world.objects, expr.name) : nullptr;
  if (id == nullptr || world.family(*id).type != Type::qp) {
    files::Names known;
    for (const auto& [other, family] : world.objects) {
      if (world.family(family).type == Type::qp) known.push_back(other);
    }
    name.fail(files::unknown_name("connection", name.text(), known));
  }
  const Family& family = world.family(*id);
  if (!expr.is_call) return family.members.ids;
  if (family.dimensions == 0 || expr.arguments().size() != family.dimensions)
    name.fail("connection " + family.name + " takes " + files::counted(family.dimensions, "number"));

  const Scope scope;
  Builder builder(world, 1);
  Evaluator evaluator(world, builder, scope);
  std::array<std::int64_t, 2> numbers{};
  for (std::size_t i = 0; i < family.dimensions; ++i)
    numbers[i] = evaluator.typed(expr.arguments()[i], Type::number).term.uniform().value_or(-1);
  const Members& members = family.members;
  const auto member = [&](std::int64_t row, std::int64_t column) {
    const bool is_inside = row >= 0 && row < members.counts[0] && column >= 0 && column < members.counts[1];
    return is_inside ? members.ids[row * members.counts[1] + column] : Members::left_out;
  };
  std::int32_t end = member(numbers[0], numbers[1]);
  if (end == Members::left_out && family.dimensions == 2) end = member(numbers[1], numbers[0]);
  if (end == Members::left_out) name.fail("there is no connection " + files::in_quotes(name.text()));
  return {end};
}

std::vector<QpId> ends_named(World& world, const YamlNode& names) {
  std::set<QpId> ends;
  std::set<std::string> seen;
  for (const YamlNode& name : names.one_or_more()) {
    if (!seen.insert(name.text()).second) continue;
    for (const std::int32_t first : first_ends_of(world, name)) {
      if (first == Members::left_out) continue;
      ends.insert(id_at<QpId>(first));
      if (const std::optional<QpId> peer = world.directory().qps[first].peer) ends.insert(*peer);
    }
  }
  if (ends.empty()) names.fail("this names no connection; leave the key out to let faults touch all");
  return {ends.begin(), ends.end()};
}

// Those at the ends of the plan's connections, or else all.
std::vector<NodeId> nodes_covered(World& world, const FaultPlan& plan) {
  std::set<NodeId> nodes;
  for (const QpId end : plan.qps) nodes.insert(world.directory().qps[index_of(end)].node);
  for (std::size_t i = 0; plan.qps.empty() && i < world.layout().nodes.size(); ++i)
    nodes.insert(id_at<NodeId>(i));
  return {nodes.begin(), nodes.end()};
}

}  // namespace

const Form& faults_form() {
  static const Form form{
      "the faults",
      {{"budget", "expression", "How many may happen in an execution (1)"},
       {"kinds", "list of text", "Which may happen", spellings(Fault{})},
       {"nodes", "list of text", "The nodes that may die, or whose ports may flap (all)"},
       {"connections", "list of text", "The connections that faults are limited to (all)"},
       {"at", "expression", "In a timed run, when a fault happens; by default the seed picks"},
       {"for", "expression",
        "In a timed run, how long a link or a port stays down; by default the seed picks"}}};
  return form;
}

void declare_faults(World& world, const Document& document) {
  FaultPlan& plan = world.layout().faults;
  const auto faults = document.find("faults");
  if (!faults) {
    const auto is_lossy = [](const QpFacts& qp) { return qp.spec.service != Service::rc; };
    plan = default_faults(std::ranges::any_of(world.directory().qps, is_lossy));
    return;
  }
  const Scope scope;
  const Constants constants(world, scope);
  const files::YamlFields fields = faults_form().read(*faults);
  const auto budget = fields.optional("budget");
  plan.budget = budget ? constants.count(*budget) : 1;
  if (plan.budget == 0 && !fields.has("kinds")) return;
  const std::vector<YamlNode> kinds = fields.required("kinds").one_or_more();
  for (const YamlNode& kind : kinds) plan.kinds.add(constants.member<Fault>(kind, "fault"));
  if (plan.budget > 0 && !kinds.empty()) world.use(Feature::faults, world.site_of(kinds.front(), "faults"));
  if (const auto connections = fields.optional("connections")) plan.qps = ends_named(world, *connections);
  if (const auto at = fields.optional("at")) plan.at = constants.time(*at);
  if (const auto duration = fields.optional("for")) {
    if (!plan.kinds.meets({Fault::link_down, Fault::port_flap}))
      duration->fail("'for' needs the kind link-down or port-flap");
    plan.duration = constants.time(*duration);
  }
  if (const auto nodes = fields.optional("nodes")) {
    plan.mortal = nodes_named(world, *nodes);
  } else if (plan.kinds.has(Fault::dead_peer)) {
    plan.mortal = nodes_covered(world, plan);
  }
}

}  // namespace verbcheck::harness
