#include <fmt/core.h>

#include "harness/hardware.hpp"
#include "harness/loader/declarations.hpp"
#include "harness/loader/group.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlFields;
using files::YamlNode;

const Form& buffer_form() {
  static const Form form = group_form(
      "a buffer", {{"size", "expression", "Bytes"},
                   {"fill", "expression", "The byte that it is filled with"},
                   {"value", "expression", "A 64-bit value at its start"},
                   {"registered", "expression", "Whether it starts with keys that every peer knows (true)"},
                   {"rights", "list of text", "The rights of its keys (all)", spellings(Right{})},
                   {"relaxed", "expression", "Registered with relaxed ordering"},
                   {"pd", "expression", "Its protection domain"},
                   {"memory", "text", "Where it lies", spellings(MemoryKind{})},
                   {"write_combining", "expression", "Its node's CPU stores are write-combined"},
                   {"window", "text", "How other nodes' CPUs may map it", spellings(Window{})},
                   {"location", "expression", "Which GPU, or which socket"},
                   {"page", "expression", "The page size"},
                   {"cold", "expression", "Its first use misses the caches"}});
  return form;
}

const Field depth_field{"depth", "expression", "How many entries it holds"};
const Field state_field{"state", "text", "Whether it starts created or absent",
                        spellings(QueueState{}).subspan(1)};

const Form& cq_form() {
  static const Form form = group_form(
      "a CQ", {depth_field, state_field, {"channel", "expression", "An earlier CQ whose channel it shares"}});
  return form;
}

const Form& srq_form() {
  static const Form form =
      group_form("an SRQ", {depth_field, state_field, {"pd", "expression", "Its protection domain"}});
  return form;
}

const Form& node_form() {
  static const Form form = [] {
    std::vector<Field> fields{{"buffers", "map of expression or a buffer", "Its memory"},
                              {"cqs", "map of a CQ", "Its completion queues"},
                              {"srqs", "map of an SRQ", "Its shared receive queues"},
                              {"cpu", "text", "Its memory model", spellings(CpuModel{})},
                              {"pinned_limit", "expression", "Bytes that may be registered at once"}};
    for (const Field& field : node_hardware_fields()) fields.push_back(field);
    return group_form("a node", std::move(fields));
  }();
  return form;
}

void read_placement(const YamlFields& fields, const Constants& constants, const NodeHardware& hardware,
                    BufferSpec& spec) {
  if (const auto memory = fields.optional("memory"))
    spec.memory = constants.member<MemoryKind>(*memory, "memory");
  if (const auto location = fields.optional("location")) {
    const bool on_gpu = spec.memory == MemoryKind::gpu;
    const std::uint32_t count = on_gpu ? hardware.gpu_count : hardware.socket_count;
    spec.location = constants.count(*location);
    if (spec.location >= count) {
      location->fail(fmt::format("location is {}, but the node's '{}' is {}", spec.location,
                                 on_gpu ? "gpus" : "sockets", count));
    }
  }
  if (const auto page = fields.optional("page"))
    spec.page = constants.integer(*page, line_size, largest_buffer);
  if (const auto cold = fields.optional("cold")) spec.cold = constants.boolean(*cold);
}

void read_access(const YamlFields& fields, const Constants& constants, BufferFacts& facts) {
  if (const auto rights = fields.optional("rights")) facts.region.rights = constants.rights(*rights);
  if (const auto relaxed = fields.optional("relaxed")) facts.region.relaxed = constants.boolean(*relaxed);
  if (const auto pd = fields.optional("pd")) facts.region.protection_domain = constants.count(*pd);
  if (const auto combines = fields.optional("write_combining"))
    facts.write_combining = constants.boolean(*combines);
  if (const auto window = fields.optional("window"))
    facts.window = constants.member<Window>(*window, "window");
}

// Declares what one node holds.
class NodeContents {
 public:
  NodeContents(World& world, NodeId node, const Scope& member_scope)
      : world_(world), layout_(world.layout()), node_(node), scope_(&member_scope) {
    scope_.node = static_cast<std::int64_t>(node);
  }

  void declare(const YamlFields& node) {
    declare_all(node.optional("buffers"), Type::address, buffer_form(), &NodeContents::buffer);
    declare_all(node.optional("cqs"), Type::cq, cq_form(), &NodeContents::cq);
    declare_all(node.optional("srqs"), Type::srq, srq_form(), &NodeContents::srq);
  }

 private:
  using Declare = std::size_t (NodeContents::*)(const YamlNode&, const Member&);

  void declare_all(const std::optional<YamlNode>& section, Type type, const Form& form, Declare declare_one) {
    if (!section) return;
    for (const files::YamlEntry& entry : section->entries()) {
      world_.place = entry.key;
      const std::optional<Site> known = world_.known_site(entry.key);
      if (type != Type::address || !entry.value.is_scalar()) form.read(entry.value);
      const Group group(world_, scope_, entry.key.text(), entry.value);
      const FamilyId family = declare_object(world_, entry.key, type, group.dimensions());
      site_ = known ? *known
                    : world_.site_of(entry.key,
                                     fmt::format("{} {}", kind_of(world_.family(family)), entry.key.text()));
      Members members =
          group.declare([&](const Member& member) { return (this->*declare_one)(entry.value, member); });
      world_.family(family).on_node[node_] = std::move(members);
    }
  }

  void set_up(Operation operation) { layout_.setup.push_back({node_, std::move(operation), site_}); }

  std::size_t buffer(const YamlNode& declaration, const Member& member) {
    const Constants& constants = member.constants;
    const auto id = id_at<BufferId>(layout_.buffers.size());
    BufferSpec spec;
    BufferFacts facts{node_};
    bool is_registered = true;
    if (declaration.is_scalar()) {
      spec.size = constants.integer(declaration, 0, largest_buffer);
    } else {
      const YamlFields fields = buffer_form().read(declaration);
      spec.size = constants.integer(fields.required("size"), 0, largest_buffer);
      if (const auto fill = fields.optional("fill"))
        spec.fill = constants.integer(*fill, INT8_MIN, UINT8_MAX);
      if (const auto value = fields.optional("value")) spec.value = constants.of_type(*value, Type::unknown);
      if (const auto registered = fields.optional("registered"))
        is_registered = constants.boolean(*registered);
      read_placement(fields, constants, layout_.nodes[index_of(node_)].hardware, spec);
      read_access(fields, constants, facts);
    }
    facts.region.at = {id};
    facts.region.size = spec.size;
    spec.is_window = facts.window != Window::none;
    set_up(op::CreateBuffer{id, spec});
    if (is_registered) set_up(op::Register{facts.region});
    note_features(spec, facts);
    layout_.buffers.push_back({member.name, node_});
    world_.directory().buffers.push_back(facts);
    return index_of(id);
  }

  void note_features(const BufferSpec& spec, const BufferFacts& facts) {
    if (spec.memory == MemoryKind::gpu) world_.use(Feature::gpu_memory, site_);
    if (facts.window != Window::none) world_.use(Feature::mapped_windows, site_);
    if (facts.write_combining || facts.window == Window::write_combining)
      world_.use(Feature::write_combining, site_);
  }

  static bool starts_created(const YamlFields& fields, const Constants& constants) {
    const auto state = fields.optional("state");
    return !state || constants.word(*state, "state", state_field.words) == 0;
  }

  std::size_t cq(const YamlNode& declaration, const Member& member) {
    const YamlFields fields = cq_form().read(declaration);
    std::vector<CqSpec>& specs = world_.directory().cqs;
    const auto id = id_at<CqId>(specs.size());
    CqSpec spec{member.constants.count(fields.required("depth"), 1)};
    if (const auto channel = fields.optional("channel")) {
      const auto other = from_handle<CqId>(member.constants.of_type(*channel, Type::cq), specs.size());
      if (!other || layout_.cqs[index_of(*other)].node != node_)
        channel->fail("expected an earlier CQ of this node");
      spec.channel_of = specs[index_of(*other)].channel_of.value_or(*other);
    }
    if (starts_created(fields, member.constants)) set_up(op::CreateCq{id, spec});
    layout_.cqs.push_back({member.name, node_});
    specs.push_back(spec);
    return index_of(id);
  }

  std::size_t srq(const YamlNode& declaration, const Member& member) {
    const YamlFields fields = srq_form().read(declaration);
    const auto id = id_at<SrqId>(layout_.srqs.size());
    SrqSpec spec{member.constants.count(fields.required("depth"), 1)};
    if (const auto pd = fields.optional("pd")) spec.protection_domain = member.constants.count(*pd);
    if (starts_created(fields, member.constants)) set_up(op::CreateSrq{id, spec});
    world_.use(Feature::srq, site_);
    layout_.srqs.push_back({member.name, node_});
    world_.directory().srqs.push_back(spec);
    return index_of(id);
  }

  World& world_;
  Layout& layout_;
  NodeId node_;
  Scope scope_;
  Site site_ = Site::none;
};

// Steps that are switched off along with a node may still name what it would hold.
void declare_names_only(World& world, const YamlFields& node) {
  for (const auto& [key, type] :
       {std::pair{"buffers", Type::address}, {"cqs", Type::cq}, {"srqs", Type::srq}}) {
    const auto section = node.optional(key);
    if (!section) continue;
    for (const auto& [name, declaration] : section->entries()) {
      declare_object(world, name, type, declaration.is_map() && declaration.find("count") ? 1 : 0);
    }
  }
}

std::size_t declare_node(World& world, const YamlFields& fields, const Member& member, Site site) {
  NodeInfo info{.name = member.name, .hardware = read_node_hardware(fields, member.constants)};
  if (const auto cpu = fields.optional("cpu")) info.cpu = member.constants.member<CpuModel>(*cpu, "CPU");
  if (const auto limit = fields.optional("pinned_limit")) info.pinned_limit = member.constants.size(*limit);
  if (info.cpu == CpuModel::arm) world.use(Feature::weak_cpu, site);
  world.has_weak_cpu |= info.cpu == CpuModel::arm;
  const std::size_t index = world.layout().nodes.size();
  world.layout().nodes.push_back(std::move(info));
  NodeContents(world, id_at<NodeId>(index), member.scope).declare(fields);
  return index;
}

}  // namespace

Spellings spellings(QueueState) {
  static constexpr std::string_view names[] = {"connected", "created", "absent"};
  return names;
}

std::vector<const Form*> node_forms() { return {&node_form(), &buffer_form(), &cq_form(), &srq_form()}; }

FamilyId declare_object(World& world, const YamlNode& name, Type type, std::size_t dimensions) {
  const FamilyId* known = find_in(world.objects, name.text());
  if (known == nullptr || world.family(*known).type != type) {
    world.require_free(name, kind_of({.type = type}));
    return world.objects[name.text()] = world.add_family(name.text(), type, dimensions);
  }
  if (world.family(*known).dimensions != dimensions) {
    name.fail(files::in_quotes(name.text()) +
              " is a group on one node but not on another; rename one of them");
  }
  return *known;
}

void declare_nodes(World& world, const Document& document) {
  const Scope scope;
  for (const auto& [name, declaration] : document.section("nodes")) {
    const Formulas::Lifetime lifetime(world.formulas, false);
    world.place = name;
    const YamlFields fields = node_form().read(declaration);
    const Group group(world, scope, name.text(), declaration);
    const Site site = world.site_of(name, "node " + name.text());
    Members members =
        group.declare([&](const Member& member) { return declare_node(world, fields, member, site); });
    if (members.size() == 0) declare_names_only(world, fields);
    const FamilyId family = world.nodes[name.text()] =
        world.add_family(name.text(), Type::node, group.dimensions());
    world.family(family).members = std::move(members);
  }
  if (const auto network = document.find("network")) {
    world.layout().network = read_network(*network, world.layout(), Constants(world, scope));
  }
}

}  // namespace verbcheck::harness
