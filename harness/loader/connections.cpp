#include <fmt/core.h>

#include "harness/loader/declarations.hpp"
#include "harness/loader/group.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlNode;

const Form& end_form() {
  static const Form form{
      "an end of a connection",
      {{"service", "text", "The kind of queue pair", spellings(Service{})},
       {"state", "text", "How it starts", spellings(QueueState{})},
       {"send_depth", "expression", "Slots of the send queue (16)"},
       {"recv_depth", "expression", "Slots of the receive queue (16)"},
       {"send_cq", "expression", "The CQ for sends; by default its own"},
       {"recv_cq", "expression", "The CQ for receives; by default its own"},
       {"srq", "expression", "The SRQ that it takes receives from"},
       {"max_inline", "expression", "Bytes of inline data (32)"},
       {"max_gather", "expression", "Gather entries of a request"},
       {"max_reads", "expression", "Outstanding READs and atomics"},
       {"max_incoming_reads", "expression", "Outstanding READs and atomics of the peer"},
       {"rnr_retry", "expression", "Retries when no receive is posted (7: for ever)"},
       {"retry_count", "expression", "Retries when nothing answers (6)"},
       {"rnr_timer", "expression", "How long it tells a sender to wait when it has no receive"},
       {"ack_timeout", "expression", "How long it waits before it sends again"},
       {"out_of_order", "expression", "Out-of-order placement"},
       {"pd", "expression", "Its protection domain"},
       {"nic", "expression", "Which of the node's NICs"},
       {"establish", "text", "When connecting is paid for", spellings(Establish{})}}};
  return form;
}

const Form& connection_form() {
  static const Form form = [] {
    std::vector<Field> fields{{"between", "list of text", "Its two nodes"},
                              {"node", "text", "The node of a single queue pair"},
                              {"first", "an end of a connection", "For the first end alone"},
                              {"second", "an end of a connection", "For the second end alone"}};
    fields.insert(fields.end(), end_form().fields.begin(), end_form().fields.end());
    Form connection = group_form("a connection", std::move(fields));
    connection.other_keys_hold = end_form().name;
    return connection;
  }();
  return form;
}

// What a declaration says about one of its ends, for all members of its group.
struct EndText {
  YamlNode node;
  ByName<YamlNode> keys;
};

std::string node_key(World& world, const YamlNode& node) {
  if (!node.is_scalar()) node.fail_expecting("the name of a node");
  return node.text().ends_with(')') ? std::string(world.parse(node).name) : node.text();
}

std::vector<YamlNode> end_nodes(const YamlNode& name, const YamlNode& declaration) {
  const auto between = declaration.find("between");
  const auto single = declaration.find("node");
  if (between && single && !single->is_map())
    single->fail("a connection takes 'between' or 'node', but not both");
  if (between) {
    if (!between->is_list() || between->items().size() != 2)
      between->fail("expected two nodes, as in [a, b]");
    return {between->items().begin(), between->items().end()};
  }
  if (single) return {*single};
  connection_form().read(declaration);
  name.fail("a connection needs the key 'between'");
}

std::vector<EndText> read_ends(World& world, const YamlNode& name, const YamlNode& declaration) {
  const std::vector<YamlNode> nodes = end_nodes(name, declaration);
  std::vector<std::string> node_keys;
  node_keys.reserve(nodes.size());
  for (const YamlNode& node : nodes) node_keys.push_back(node_key(world, node));
  files::Names keys = connection_form().keys();
  keys.insert(keys.end(), node_keys.begin(), node_keys.end());
  const files::YamlFields fields(declaration, std::string(connection_form().name), keys);

  const auto is_node_key = [&](std::string_view key) { return std::ranges::count(node_keys, key) != 0; };
  std::vector<EndText> ends;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    EndText& end = ends.emplace_back(EndText{nodes[i]});
    const auto take = [&](const YamlNode& map, bool is_own) {
      if (is_own) end_form().read(map);
      for (const auto& [key, value] : map.entries()) {
        if (is_own || !value.is_map() || !is_node_key(key.text()))
          end.keys.insert_or_assign(key.text(), value);
      }
    };
    take(declaration, false);
    const bool is_plain_key =
        std::ranges::count(keys, node_keys[i]) > std::ranges::count(node_keys, node_keys[i]);
    if (const auto own = fields.optional(node_keys[i]); own && (own->is_map() || !is_plain_key))
      take(*own, true);
    const std::string_view position = i == 0 ? "first" : "second";
    if (const auto own = fields.optional(position); own && !is_node_key(position)) take(*own, true);
  }
  return ends;
}

// Declares one queue pair.
class End {
 public:
  End(World& world, const EndText& text, const Member& member, Site site)
      : node(member.constants.node(text.node)),
        world_(world),
        text_(text),
        scope_(&member.scope),
        constants_(world, scope_),
        site_(site) {
    scope_.node = static_cast<std::int64_t>(node);
  }

  // Returns how it starts.
  QueueState declare(const std::string& name, std::optional<QpId> peer) {
    QpSpec spec;
    read_kind(spec);
    read_limits(spec);
    read_retries(spec);
    if (const YamlNode* srq = find("srq")) spec.srq = own<SrqId>(*srq, Type::srq, world_.layout().srqs);
    const std::uint32_t receives =
        spec.srq ? world_.directory().srqs[index_of(*spec.srq)].depth : spec.recv_depth;
    spec.send_cq = cq("send_cq", name + ".send", spec.send_depth);
    spec.recv_cq = cq("recv_cq", name + ".recv", receives);

    const YamlNode* word = find("state");
    const QueueState alone =
        peer || spec.service == Service::ud ? QueueState::connected : QueueState::created;
    const QueueState state = word == nullptr ? alone : constants_.member<QueueState>(*word, "state");
    if (word != nullptr && state < alone)
      word->fail("a queue pair without another end cannot start connected");
    world_.qp_starts.push_back({site_, state, find("send_cq") == nullptr, find("recv_cq") == nullptr});
    world_.count_text(3 * name.size());  // With its two CQs.
    world_.layout().qps.push_back({name, node});
    world_.layout().routes.push_back({spec.nic, peer});
    world_.directory().qps.push_back({node, peer, spec});
    return state;
  }

  const NodeId node;

 private:
  const YamlNode* find(std::string_view key) const { return find_in(text_.keys, key); }

  void read_count(std::string_view key, std::uint32_t& count, std::uint32_t least = 0) const {
    if (const YamlNode* value = find(key)) count = constants_.count(*value, least);
  }

  void read_kind(QpSpec& spec) const {
    if (const YamlNode* service = find("service"))
      spec.service = constants_.member<Service>(*service, "service");
    if (const YamlNode* flag = find("out_of_order")) spec.out_of_order = constants_.boolean(*flag);
    if (const YamlNode* when = find("establish"))
      spec.establish = constants_.member<Establish>(*when, "moment");
    read_count("pd", spec.protection_domain);
    read_count("nic", spec.nic);
    const NodeInfo& info = world_.layout().nodes[index_of(node)];
    if (spec.nic >= info.hardware.nic_count) {
      find("nic")->fail(fmt::format("nic is {}, but 'nics' of node {} is {}", spec.nic, info.name,
                                    info.hardware.nic_count));
    }
    if (spec.service != Service::rc)
      world_.use(spec.service == Service::uc ? Feature::uc : Feature::ud, site_);
    if (spec.out_of_order) world_.use(Feature::out_of_order, site_);
  }

  void read_limits(QpSpec& spec) const {
    read_count("send_depth", spec.send_depth, 1);
    read_count("recv_depth", spec.recv_depth);
    read_count("max_inline", spec.max_inline);
    read_count("max_gather", spec.max_gather);
    read_count("max_reads", spec.max_reads);
    read_count("max_incoming_reads", spec.max_incoming_reads);
  }

  void read_retries(QpSpec& spec) const {
    if (const YamlNode* count = find("rnr_retry"))
      spec.rnr_retry = constants_.integer(*count, 0, retry_for_ever);
    if (const YamlNode* count = find("retry_count"))
      spec.retry_count = constants_.integer(*count, 0, retry_for_ever);
    if (const YamlNode* time = find("rnr_timer")) spec.rnr_timer = constants_.time(*time);
    if (const YamlNode* time = find("ack_timeout")) spec.ack_timeout = constants_.time(*time);
  }

  template <class Id>
  Id own(const YamlNode& name, Type type, const std::vector<ObjectInfo>& queues) const {
    const auto id = from_handle<Id>(constants_.of_type(name, type), queues.size());
    if (id && queues[index_of(*id)].node == node) return *id;
    name.fail(fmt::format("expected {} of node {}", describe(type), world_.directory().node_name(node)));
  }

  CqId cq(std::string_view key, std::string name, std::uint32_t depth) const {
    Layout& layout = world_.layout();
    if (const YamlNode* given = find(key)) return own<CqId>(*given, Type::cq, layout.cqs);
    const auto id = id_at<CqId>(layout.cqs.size());
    layout.cqs.push_back({std::move(name), node});
    world_.directory().cqs.push_back({std::max(depth, 1U)});
    return id;
  }

  World& world_;
  const EndText& text_;
  Scope scope_;
  Constants constants_;
  Site site_;
};

struct Connection {
  YamlNode name;
  std::vector<EndText> ends;
  FamilyId family{};
  Site site{};
};

std::size_t declare_member(World& world, const Connection& connection, const Member& member) {
  const std::vector<QpFacts>& qps = world.directory().qps;
  const std::size_t first = qps.size();
  const std::size_t count = connection.ends.size();
  std::array<QueueState, 2> states{};
  for (std::size_t i = 0; i < count; ++i) {
    End end(world, connection.ends[i], member, connection.site);
    const bool is_far_end_of_loop = i == 1 && end.node == qps[first].node;
    const auto peer = id_at<QpId>(first + count - 1 - i);
    states[i] = end.declare(is_far_end_of_loop ? "peer(" + member.name + ")" : member.name,
                            count == 2 ? std::optional(peer) : std::nullopt);
    world.family(connection.family).on_node[end.node].ids.push_back(static_cast<std::int32_t>(first + i));
  }
  if (qps[first].spec.service != qps.back().spec.service)
    connection.name.fail("both ends need the same service");
  if (std::ranges::count(states, QueueState::absent) == 1 && count == 2 &&
      std::ranges::count(states, QueueState::connected) == 1) {
    connection.name.fail("an end cannot start connected while the other is absent; give it 'state: created'");
  }
  return first;
}

// What exists from the start needs its CQs and its SRQ from the start. Those of connections always are.
void require_queues_created(World& world, std::size_t cqs_of_nodes) {
  const Layout& layout = world.layout();
  std::vector<bool> has_cq(cqs_of_nodes);
  has_cq.resize(layout.cqs.size(), true);
  std::vector<bool> has_srq(layout.srqs.size());
  const auto refuse = [&](Site site) {
    const SourceLocation& at = world.image.sites[index_of(site)];
    throw files::InputError({at.file, at.line, at.column},
                            at.text + " uses a queue that starts absent, so it must start absent too");
  };
  for (const SetupStep& step : layout.setup) {
    if (const auto* cq = std::get_if<op::CreateCq>(&step.operation)) {
      if (cq->spec.channel_of && !has_cq[index_of(*cq->spec.channel_of)]) refuse(step.site);
      has_cq[index_of(cq->cq)] = true;
    } else if (const auto* srq = std::get_if<op::CreateSrq>(&step.operation)) {
      has_srq[index_of(srq->srq)] = true;
    }
  }
  for (std::size_t i = 0; i < world.qp_starts.size(); ++i) {
    const QpSpec& spec = world.directory().qps[i].spec;
    const bool lacks = !has_cq[index_of(spec.send_cq)] || !has_cq[index_of(spec.recv_cq)] ||
                       (spec.srq && !has_srq[index_of(*spec.srq)]);
    if (lacks && world.qp_starts[i].state != QueueState::absent) refuse(world.qp_starts[i].site);
  }
}

}  // namespace

std::vector<const Form*> connection_forms() { return {&connection_form(), &end_form(), &faults_form()}; }

void declare_connections(World& world, const Document& document) {
  const Scope scope;
  const std::size_t cqs_of_nodes = world.layout().cqs.size();
  for (const auto& [name, declaration] : document.section("connections")) {
    const Formulas::Lifetime lifetime(world.formulas, false);
    world.place = name;
    Connection connection{name, read_ends(world, name, declaration)};
    const Group group(world, scope, name.text(), declaration, 2);
    connection.family = declare_object(world, name, Type::qp, group.dimensions());
    connection.site = world.site_of(name, "connection " + name.text());
    world.family(connection.family).members = {{0, 0}};
    Members members =
        group.declare([&](const Member& member) { return declare_member(world, connection, member); });
    world.family(connection.family).members = std::move(members);
  }
  require_queues_created(world, cqs_of_nodes);
}

void set_up_connections(World& world) {
  constexpr std::size_t most_steps_of_one = 4;
  const Directory& directory = world.directory();
  std::vector<SetupStep>& setup = world.layout().setup;
  setup.reserve(setup.size() + most_steps_of_one * directory.qps.size());
  for (std::size_t i = 0; i < directory.qps.size(); ++i) {
    const QpFacts& qp = directory.qps[i];
    const QpStart& start = world.qp_starts[i];
    const auto create = [&](CqId cq) {
      setup.push_back({qp.node, op::CreateCq{cq, directory.cqs[index_of(cq)]}, start.site});
    };
    if (start.has_own_send_cq) create(qp.spec.send_cq);
    if (start.has_own_recv_cq) create(qp.spec.recv_cq);
    if (start.state != QueueState::absent)
      setup.push_back({qp.node, op::CreateQp{id_at<QpId>(i), qp.spec}, start.site});
  }
  for (std::size_t i = 0; i < directory.qps.size(); ++i) {
    const QpFacts& qp = directory.qps[i];
    const auto id = id_at<QpId>(i);
    if (world.qp_starts[i].state == QueueState::connected) {
      setup.push_back({qp.node, op::Connect{id, qp.peer.value_or(id)}, world.qp_starts[i].site});
    }
  }
}

}  // namespace verbcheck::harness
