#include "real/run/path_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace verbcheck::real {
namespace {

constexpr ByteCount largest_packet = bytes_of(IBV_MTU_4096);
// A device gives up within a few seconds, but on iWARP only TCP does, after minutes.
constexpr std::chrono::seconds path_time_limit{20};

QpId other_end(QpId qp) { return id_at<QpId>(index_of(qp) ^ 1); }
bool sends_first(QpId qp) { return qp < other_end(qp); }

// A queue pair that has no fixed peer, as on UD, is tried against the first such one on the same NIC number.
Layout layout_of_paths(const Layout& program) {
  using End = std::pair<NodeId, std::uint32_t>;
  std::set<std::pair<End, End>> paths;
  std::map<std::uint32_t, End> first_without_peer;
  const auto end_of = [&](std::size_t qp) { return End(program.qps[qp].node, program.routes[qp].nic); };
  for (std::size_t qp = 0; qp < program.routes.size(); ++qp) {
    const auto& [nic, peer] = program.routes[qp];
    const End own = end_of(qp);
    const End other = peer ? end_of(index_of(*peer)) : first_without_peer.try_emplace(nic, own).first->second;
    if (own != other) paths.insert(std::minmax(own, other));
  }

  Layout layout{.allowed = {ViolationKind::completion_error}, .most_gather_entries = 1};
  for (const NodeInfo& node : program.nodes) {
    layout.buffers.push_back({"the buffer of the path test", id_at<NodeId>(layout.nodes.size())});
    layout.cqs.push_back({"the CQ of the path test", id_at<NodeId>(layout.nodes.size())});
    layout.nodes.push_back({node.name});
  }
  for (const auto& [first, second] : paths) {
    for (const auto& [node, nic] : {first, second}) {
      layout.routes.push_back({nic, other_end(id_at<QpId>(layout.qps.size()))});
      layout.qps.push_back({"the path test", node});
    }
  }
  return layout;
}

std::vector<QpId> qps_on(NodeId node, const Layout& layout) {
  std::vector<QpId> qps;
  for (std::size_t qp = 0; qp < layout.qps.size(); ++qp) {
    if (layout.qps[qp].node == node) qps.push_back(id_at<QpId>(qp));
  }
  return qps;
}

}  // namespace

PathTest::PathTest(const Layout& program, Team& team)
    : team_(team), layout_(layout_of_paths(program)), directory_(layout_, team) {}

void PathTest::run(NicsByNode& nics) {
  if (layout_.qps.empty()) return;
  Nodes nodes(nics.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (nics[i].empty()) continue;
    nodes[i] =
        std::make_unique<Node>(layout_, id_at<NodeId>(i), nics[i].front().traits(), nics[i], directory_);
    create_queues(*nodes[i], id_at<NodeId>(i));
  }
  team_.meet();
  for (std::size_t i = 0; i < layout_.qps.size(); ++i) {
    const auto qp = id_at<QpId>(i);
    compare_ports(qp);
    if (const auto& node = nodes[index_of(layout_.qps[i].node)])
      node->manage(op::Connect{qp, other_end(qp)}, Site::none);
  }
  finish_connecting(nodes, team_);
  exchange(nodes, nics);
  team_.meet();
}

void PathTest::create_queues(Node& node, NodeId id) const {
  const std::vector<QpId> qps = qps_on(id, layout_);
  if (qps.empty()) return;
  const auto buffer = id_at<BufferId>(index_of(id));
  const auto cq = id_at<CqId>(index_of(id));
  node.manage(op::CreateBuffer{buffer, {.size = 2 * largest_packet}}, Site::none);
  node.manage(op::Register{{{buffer}, 2 * largest_packet, {Right::local_write}}}, Site::none);
  node.manage(op::CreateCq{cq, {static_cast<std::uint32_t>(2 * qps.size())}}, Site::none);
  for (const QpId qp : qps) {
    const QpSpec spec{.send_cq = cq,
                      .recv_cq = cq,
                      .send_depth = 1,
                      .recv_depth = 1,
                      .max_inline = 0,
                      .nic = layout_.routes[index_of(qp)].nic};
    node.manage(op::CreateQp{qp, spec}, Site::none);
    op::PostReceive receive{qp};
    receive.request.local.push_back({{buffer, largest_packet}, largest_packet});
    node.post(receive, Site::none);
  }
}

void PathTest::compare_ports(QpId qp) const {
  const msg::Endpoint& own = *directory_.endpoint(qp);
  const msg::Endpoint& peer = *directory_.endpoint(other_end(qp));
  const std::string& own_name = layout_.nodes[index_of(layout_.qps[index_of(qp)].node)].name;
  const std::string& peer_name = layout_.nodes[index_of(layout_.qps[index_of(peer.qp)].node)].name;
  if (own.network != peer.network) {
    throw EnvironmentError(
        fmt::format("{} uses {}, but {} uses {}. Choose ports of one kind, with --device, --port, "
                    "--gid-index and --connect",
                    own_name, own.network, peer_name, peer.network));
  }
  if (!can_communicate(own.pkey, peer.pkey)) {
    throw EnvironmentError(fmt::format(
        "{} has the P_Key {:#06x} and {} has {:#06x}, so they cannot communicate. Give --pkey-index "
        "a partition that both are in, and in which one is a full member",
        own_name, own.pkey, peer_name, peer.pkey));
  }
}

void PathTest::send(Node& node, QpId qp) const {
  const auto mtu = std::min(directory_.endpoint(qp)->mtu, directory_.endpoint(other_end(qp))->mtu);
  op::PostSend post{qp, {.opcode = Opcode::send}};
  post.request.local.push_back({{id_at<BufferId>(index_of(layout_.qps[index_of(qp)].node))},
                                std::min<ByteCount>(bytes_of(static_cast<ibv_mtu>(mtu)), largest_packet)});
  node.post(post, Site::none);
}

// The second end only answers, since on iWARP the end that accepted the connection may not send first.
void PathTest::exchange(const Nodes& nodes, const NicsByNode& nics) const {
  std::multiset<QpId> awaited;  // Once for the SEND, and once for the receive.
  std::set<std::size_t> polled_nodes;
  for (std::size_t i = 0; i < layout_.qps.size(); ++i) {
    const auto qp = id_at<QpId>(i);
    const std::size_t node = index_of(layout_.qps[i].node);
    if (!nodes[node]) continue;
    awaited.insert({qp, qp});
    polled_nodes.insert(node);
    if (sends_first(qp)) send(*nodes[node], qp);
  }
  for (const Instant deadline = from_now(path_time_limit); !awaited.empty();) {
    team_.check_health();
    if (Clock::now() >= deadline) fail(*awaited.begin(), nics, "got no answer");
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    for (const std::size_t node : polled_nodes) {
      for (Completion entry; nodes[node]->poll(id_at<CqId>(node), entry);) {
        if (entry.status != Status::success)
          fail(entry.qp, nics, fmt::format("failed with {}", name_of(entry.status)));
        if (entry.is_receive && !sends_first(entry.qp)) send(*nodes[node], entry.qp);
        awaited.erase(awaited.find(entry.qp));
      }
    }
  }
}

void PathTest::fail(QpId qp, const NicsByNode& nics, std::string_view cause) const {
  const std::size_t node = index_of(layout_.qps[index_of(qp)].node);
  const Port& port = nics[node][layout_.routes[index_of(qp)].nic].port();
  const msg::Endpoint& peer = *directory_.endpoint(other_end(qp));
  const bool has_lids = port.protocol == Protocol::infiniband;
  throw EnvironmentError(fmt::format(
      "{} cannot reach {} at {} from port {} of {}: a test packet before the scenario {}. Check that both "
      "ports "
      "are on one network, and {}",
      layout_.nodes[node].name, layout_.nodes[index_of(layout_.qps[index_of(peer.qp)].node)].name,
      has_lids ? fmt::format("LID {}", peer.lid) : gid_text(peer.gid.data()), port.number, port.device, cause,
      has_lids ? "which --pkey-index and --sl it allows"
               : "that its switches pass this MTU and traffic class; --gid-index chooses the address"));
}

}  // namespace verbcheck::real
