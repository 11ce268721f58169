#include "model/simgrid/platform.hpp"

#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <simgrid/version.h>
#include <xbt/log.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <stdexcept>
#include <unordered_map>

#include "transport/violation.hpp"

namespace verbcheck::model::fabric {
namespace {

namespace sg = simgrid::s4u;

constexpr double giga = 1e9;  // SimGrid counts in seconds.
constexpr auto duplex = sg::Link::SharingPolicy::SPLITDUPLEX;

// An engine takes over Ctrl-C and segmentation faults, which are not its to handle here.
std::unique_ptr<sg::Engine> start_engine() {
  struct sigaction on_interrupt {};
  struct sigaction on_fault {};
  stack_t signal_stack{};
  sigaction(SIGINT, nullptr, &on_interrupt);
  sigaction(SIGSEGV, nullptr, &on_fault);
  sigaltstack(nullptr, &signal_stack);
  auto engine = std::make_unique<sg::Engine>("verbcheck");
  sigaction(SIGINT, &on_interrupt, nullptr);
  sigaction(SIGSEGV, &on_fault, nullptr);
  sigaltstack(&signal_stack, nullptr);
  xbt_log_control_set("root.thres:error");
  return engine;
}

// Builds a topology, and returns a host for each of its ports.
class TopologyBuilder {
 public:
  TopologyBuilder(sg::Engine& engine, std::size_t count, double capacity, double latency)
      : engine_(engine), count_(count), bandwidth_(capacity * giga), latency_(latency / giga) {}

  std::vector<sg::Host*> operator()(const topology::Star&) { return {}; }

#if SIMGRID_VERSION_MAJOR >= 4
  std::vector<sg::Host*> operator()(const topology::FatTree& tree) {
    const auto levels = static_cast<unsigned>(tree.down.size());
    return with_hosts(engine_.get_netzone_root()->add_netzone_fatTree(
        "network", levels, tree.down, tree.up, tree.parallel, bandwidth_, latency_, duplex));
  }

  std::vector<sg::Host*> operator()(const topology::Dragonfly& fly) {
    return with_hosts(engine_.get_netzone_root()->add_netzone_dragonfly(
        "network", {fly.groups, 1}, {fly.chassis, 1}, {fly.routers, 1}, fly.ports, bandwidth_, latency_,
        duplex));
  }

  std::vector<sg::Host*> operator()(const topology::Torus& torus) {
    const std::vector<unsigned long> shape(torus.dimensions.begin(), torus.dimensions.end());
    return with_hosts(
        engine_.get_netzone_root()->add_netzone_torus("network", shape, bandwidth_, latency_, duplex));
  }
#else
  std::vector<sg::Host*> operator()(const topology::FatTree& tree) {
    const sg::FatTreeParams shape(tree.down.size(), tree.down, tree.up, tree.parallel);
    return sealed(sg::create_fatTree_zone("network", nullptr, shape, leaves(), bandwidth_, latency_, duplex));
  }

  std::vector<sg::Host*> operator()(const topology::Dragonfly& fly) {
    const sg::DragonflyParams shape({fly.groups, 1}, {fly.chassis, 1}, {fly.routers, 1}, fly.ports);
    return sealed(
        sg::create_dragonfly_zone("network", nullptr, shape, leaves(), bandwidth_, latency_, duplex));
  }

  std::vector<sg::Host*> operator()(const topology::Torus& torus) {
    const std::vector<unsigned long> shape(torus.dimensions.begin(), torus.dimensions.end());
    return sealed(sg::create_torus_zone("network", nullptr, shape, leaves(), bandwidth_, latency_, duplex));
  }
#endif

  std::vector<sg::Host*> operator()(const topology::PlatformFile& file) {
    enter_root_zone();
    engine_.load_platform(file.path);
    std::vector<std::string> known;
    for (const sg::Host* host : engine_.get_all_hosts()) known.push_back(host->get_name());
    std::sort(known.begin(), known.end(), [](const std::string& a, const std::string& b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;  // So that node-9 comes before node-10.
    });
    const std::vector<std::string>& names = file.hosts.empty() ? known : file.hosts;
    if (names.size() < count_) {
      throw std::runtime_error("the nodes have " + std::to_string(count_) + " NICs, but the platform has " +
                               std::to_string(names.size()) + " hosts for them");
    }
    for (std::size_t port = 0; port < count_; ++port) {
      hosts_.push_back(engine_.host_by_name_or_null(names[port]));
      if (hosts_.back() == nullptr) throw UnknownHost{names[port], known};
    }
    return hosts_;
  }

 private:
#if SIMGRID_VERSION_MAJOR >= 4
  // The parser puts a fat-tree, torus or dragonfly <cluster> in its current zone, and crashes if it has none
  // yet. Once it has closed a <zone>, its current zone is the root.
  void enter_root_zone() {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
    const char* const text =
        R"(<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="verbcheck's empty zone" routing="None"/></platform>)";
    if (!file || std::fputs(text, file.get()) < 0 || std::fflush(file.get()) != 0)
      throw EnvironmentError("cannot write a temporary file in /tmp");
    engine_.load_platform("/proc/self/fd/" + std::to_string(fileno(file.get())));
  }

  std::vector<sg::Host*> with_hosts(sg::NetZone* zone) {
    return sealed(
        zone->set_host_cb([this](sg::NetZone* in, const std::vector<unsigned long>&, unsigned long port) {
          return hosts_.emplace_back(in->add_host("port" + std::to_string(port), giga));
        }));
  }
#else
  void enter_root_zone() {}  // The file's first zone becomes the root.

  sg::ClusterCallbacks leaves() {
    return sg::ClusterCallbacks(
        [this](sg::NetZone* zone, const std::vector<unsigned long>&, unsigned long port) {
          hosts_.push_back(zone->create_host("port" + std::to_string(port), giga)->seal());
          return std::pair(hosts_.back()->get_netpoint(), nullptr);
        });
  }
#endif

  std::vector<sg::Host*> sealed(sg::NetZone* zone) {
    zone->seal();
    return hosts_;
  }

  sg::Engine& engine_;
  std::size_t count_;
  double bandwidth_;
  double latency_;
  std::vector<sg::Host*> hosts_;
};

// SimGrid lists links by name. Those of a fat tree or a dragonfly end in a serial number and a direction.
std::vector<const sg::Link*> links_as_made(const sg::Engine& engine) {
  std::vector<std::pair<std::size_t, const sg::Link*>> numbered;
  for (const sg::Link* link : engine.get_all_links()) {
    const std::string& name = link->get_name();
    const bool is_down = name.ends_with("_DOWN");
    if (!is_down && !name.ends_with("_UP")) continue;
    const std::size_t serial = std::stoul(name.substr(name.rfind('_', name.rfind('_') - 1) + 1));
    numbered.emplace_back(2 * serial + (is_down ? 1 : 0), link);
  }
  std::sort(numbered.begin(), numbered.end());
  std::vector<const sg::Link*> links;
  links.reserve(numbered.size());
  for (const auto& entry : numbered) links.push_back(entry.second);
  return links;
}

std::mutex one_engine;

class SimGridPlatform final : public Platform {
 public:
  explicit SimGridPlatform(const PlatformSpec& spec)
      : ports_(std::visit(TopologyBuilder(*engine_, spec.port_count, spec.capacity, spec.latency),
                          spec.network.topology)) {
    if (ports_.empty()) return;
    engine_->get_netzone_root()->seal();
    if (std::holds_alternative<topology::FatTree>(spec.network.topology) ||
        std::holds_alternative<topology::Dragonfly>(spec.network.topology)) {
      for (const sg::Link* link : links_as_made(*engine_)) id_of(link);
    }
  }

  Way route(std::size_t from_port, std::size_t to_port) override {
    std::vector<sg::Link*> links;
    ports_[from_port]->route_to(ports_[to_port], links, nullptr);
    Way way;
    for (const sg::Link* link : links) way.push_back(id_of(link));
    return way;
  }

  LinkFacts facts(NetworkLinkId id) const override {
    const sg::Link& link = *links_.at(index_of(id));
    return {link.get_name(), link.get_bandwidth() / giga, link.get_latency() * giga,
            link.get_sharing_policy() != sg::Link::SharingPolicy::FATPIPE};
  }

 private:
  NetworkLinkId id_of(const sg::Link* link) {
    const auto [entry, is_new] = ids_.emplace(link, id_at<NetworkLinkId>(links_.size()));
    if (!is_new) return entry->second;
    if (link->get_sharing_policy() == sg::Link::SharingPolicy::WIFI || !(link->get_bandwidth() > 0) ||
        !link->is_on()) {
      throw std::runtime_error("link '" + link->get_name() + "' is wireless, off or has no bandwidth");
    }
    links_.push_back(link);
    return entry->second;
  }

  // The engine leaves a pointer to itself in a signal, which the next platform file would follow.
  struct Disconnection {
    ~Disconnection() { sg::Engine::on_platform_created.disconnect_slots(); }
  };

  std::scoped_lock<std::mutex> turn_{one_engine};
  std::unique_ptr<sg::Engine> engine_ = start_engine();
  Disconnection disconnection_;
  std::vector<sg::Host*> ports_;
  std::vector<const sg::Link*> links_;
  std::unordered_map<const sg::Link*, NetworkLinkId> ids_;
};

}  // namespace

Platform* verbcheck_new_platform(const PlatformSpec& spec) { return new SimGridPlatform(spec); }

}  // namespace verbcheck::model::fabric
