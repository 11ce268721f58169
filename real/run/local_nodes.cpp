#include "real/run/local_nodes.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <set>

#include "files/quantity.hpp"
#include "real/run/affinity.hpp"
#include "real/unsupported.hpp"

namespace verbcheck::real {
namespace {

// Each CQ takes a descriptor, and the usual soft limit is only 1,024.
void allow_all_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

LocalNodes::LocalNodes(const Layout& layout, const RunOptions& options)
    : layout_(layout),
      options_(options),
      team_(options.ranks),
      directory_(layout, team_),
      path_test_(layout, team_),
      side_(layout, team_),
      nics_(layout.nodes.size()),
      nodes_(layout.nodes.size()) {
  if (team_.size() > 1 && team_.size() != layout.nodes.size()) {
    throw files::InputError(fmt::format("each rank runs one node, but there are {} and {}. Start {}, or one",
                                        files::counted(team_.size(), "rank"),
                                        files::counted(layout.nodes.size(), "node"),
                                        files::counted(layout.nodes.size(), "rank")));
  }
  for (std::size_t i = 0; i < layout.nodes.size(); ++i) {
    if (runs(id_at<NodeId>(i))) own_nodes_.push_back(id_at<NodeId>(i));
  }
  for (std::size_t i = 0; i < layout.threads.size(); ++i) {
    if (runs(layout.threads[i].node)) own_threads_.push_back(id_at<ThreadId>(i));
  }
  place_threads();
  allow_all_descriptors();
}

void LocalNodes::open_devices() {
  const std::vector<Port> ports = find_ports(options_.devices);
  const bool named = !options_.devices.names.empty();
  std::set<std::string> checked;
  for (const NodeId node : own_nodes_) {
    const NodeInfo& info = layout_.nodes[index_of(node)];
    const std::uint32_t count = info.hardware.nic_count;
    if (count > ports.size()) {
      throw Unsupported(Site::none,
                        fmt::format("{} has {} NICs, but there is only {}. Give --device one for each; "
                                    "a name may be repeated",
                                    info.name, count, files::counted(ports.size(), "device")));
    }
    const CpuPin pin(cpu_of(node));
    for (std::uint32_t nic = 0; nic < count; ++nic) {
      const Port& port = ports[named ? (index_of(node) * count + nic) % ports.size() : nic];
      const DeviceTraits& traits = nics_[index_of(node)].emplace_back(port).traits();
      if (!checked.insert(port.device).second) continue;
      if (std::vector<Remark> reasons = refusals(layout_, traits); !reasons.empty())
        throw Unsupported(std::move(reasons));
    }
  }
}

// Threads that name the same core of a node get the same CPU.
void LocalNodes::place_threads() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  crowded_ = own_threads_.size() > static_cast<std::size_t>(CPU_COUNT(&allowed));
  if (options_.cpus.empty()) return;

  std::map<std::pair<NodeId, std::uint32_t>, std::size_t> turns_of_cores;
  std::set<std::uint32_t> used;
  std::size_t next_turn = 0;
  for (const ThreadId thread : own_threads_) {
    const ThreadInfo& info = layout_.threads[index_of(thread)];
    std::size_t turn = next_turn;
    if (info.placement.core)
      turn = turns_of_cores.try_emplace({info.node, *info.placement.core}, turn).first->second;
    if (turn == next_turn) ++next_turn;
    const std::uint32_t cpu = options_.cpus[turn % options_.cpus.size()];
    if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &allowed)) {
      throw EnvironmentError(fmt::format(
          "cannot pin {} to CPU {}, which this process may not use. Give --pin another, or stop the launcher "
          "from binding it",
          info.name, cpu));
    }
    cpus_[thread] = cpu;
    first_cpus_.try_emplace(info.node, cpu);
    used.insert(cpu);
  }
  crowded_ = own_threads_.size() > used.size();
}

std::optional<std::uint32_t> LocalNodes::cpu_of(ThreadId thread) const {
  const auto pinned = cpus_.find(thread);
  return pinned == cpus_.end() ? std::nullopt : std::optional(pinned->second);
}

// The CPU near which a node's buffers and queues are allocated.
std::optional<std::uint32_t> LocalNodes::cpu_of(NodeId node) const {
  if (options_.cpus.empty()) return std::nullopt;
  const auto first = first_cpus_.find(node);
  return first == first_cpus_.end() ? options_.cpus.front() : first->second;
}

bool LocalNodes::is_connecting() const {
  return std::ranges::any_of(own_nodes_, [&](NodeId id) { return nodes_[index_of(id)]->is_connecting(); });
}

void LocalNodes::meet_ranks() {
  team_.assemble(options_.interrupted, [this](const Envelope& envelope) {
    return current_directory_.load()->handle(envelope.message) || side_.handle(envelope);
  });
}

void LocalNodes::test_paths() {
  path_test_.run(nics_);
  current_directory_ = &directory_;
}

std::optional<Finding> LocalNodes::prepare(bool reuse) {
  side_.clear();
  if (!reuse) return set_up();
  for (const NodeId id : own_nodes_) node(id).rewind();
  return std::nullopt;
}

std::optional<Finding> LocalNodes::set_up() {
  for (const NodeId id : own_nodes_) {
    nodes_[index_of(id)].reset();
    nodes_[index_of(id)] =
        std::make_unique<Node>(layout_, id, options_.profile, nics_[index_of(id)], directory_);
  }
  directory_.clear();
  team_.meet();

  std::optional<Finding> finding;
  bool connecting = false;
  std::optional<CpuPin> pin;
  std::optional<std::uint32_t> pinned_to;
  for (const SetupStep& step : layout_.setup) {
    if (std::holds_alternative<op::Connect>(step.operation) && !std::exchange(connecting, true)) team_.meet();
    if (finding || !runs(step.node)) continue;
    if (const auto cpu = cpu_of(step.node); std::exchange(pinned_to, cpu) != cpu) pin.emplace(cpu);
    try {
      node(step.node).manage(step.operation, step.site);
    } catch (const Violation& violation) {
      finding = {violation.kind, violation.what(), step.site, Finding::of_device};
      side_.announce(msg::Stop{});
    }
  }
  finish_connecting(nodes_, team_);
  for (const NodeId id : own_nodes_) node(id).end_setup();
  return finding;
}

}  // namespace verbcheck::real
