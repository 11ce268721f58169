#include "real/probe.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <fstream>
#include <thread>

#include "real/device/qp_states.hpp"

namespace verbcheck::real {
namespace {

constexpr std::uint32_t trial_depth = 8;
constexpr std::uint32_t most_inline_tried = 64 * 1024;
// A deeper queue would take hundreds of megabytes, so a device that grants this one is believed.
constexpr std::uint32_t most_depth_tried = 32 * 1024;

template <class Create>
std::uint32_t largest_granted(std::uint32_t most, Create create) {
  if (create(most)) return most;
  std::uint32_t taken = 0;
  for (std::uint32_t refused = most; taken + 1 < refused;) {
    const std::uint32_t asked = taken + (refused - taken) / 2;
    (create(asked) ? taken : refused) = asked;
  }
  return taken;
}

// Creates queues only to see what the device grants.
class QueueProbe {
 public:
  explicit QueueProbe(const Port& port)
      : nic_(port),
        cq_(made(ibv_create_cq(nic_.context(), trial_depth, nullptr, nullptr, 0), "create a CQ")) {}

  QpHandle create(ibv_qp_type type, std::uint32_t max_inline = 0, std::uint32_t send_depth = trial_depth) {
    ibv_qp_init_attr wish{.send_cq = cq_.get(),
                          .recv_cq = cq_.get(),
                          .cap = {send_depth, trial_depth, 1, 1, max_inline},
                          .qp_type = type};
    QpHandle qp = create_on(nic_.port(), nic_.domain(0).pd.get(), wish);
    granted_ = wish.cap;
    return qp;
  }

  // It sends nothing. False if the port has no route to itself.
  bool connect_to_itself(ibv_qp* qp) {
    if (nic_.port().protocol == Protocol::iwarp) return false;
    const msg::Endpoint own = describe(*qp, nic_, {}, nic_.traits().limits);
    try {
      make_created(qp, nic_);
      make_ready(qp, nic_, {}, own, own);
    } catch (const EnvironmentError&) {
      return false;
    }
    return true;
  }

  // The device has no attribute for this limit.
  std::uint32_t most_inline() {
    return largest_granted(most_inline_tried, [&](std::uint32_t size) { return create(IBV_QPT_RC, size); });
  }

  // mlx5's max_qp_wr counts blocks, of which a request takes several.
  std::uint32_t deepest_send_queue(std::uint32_t reported) {
    const std::uint32_t most = std::min(reported, most_depth_tried);
    const std::uint32_t granted =
        largest_granted(most, [&](std::uint32_t depth) { return create(IBV_QPT_RC, 0, depth); });
    return granted == most ? reported : granted;
  }

  const ibv_qp_cap& granted() const { return granted_; }
  int cq_depth() const { return cq_->cqe; }

 private:
  Nic nic_;
  CqHandle cq_;
  ibv_qp_cap granted_{};
};

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown";
}

Facts identity_of(const Port& port) {
  utsname host{};
  uname(&host);
  return {{"device", port.device},
          {"firmware", port.abilities.fw_ver},
          {"vendor_id", fmt::format("{:#x}", port.abilities.vendor_id)},
          {"part_id", std::to_string(port.abilities.vendor_part_id)},
          {"port", std::to_string(port.number)},
          {"link_layer", port.efa             ? "EFA"
                         : port.is_ethernet() ? "Ethernet"
                                              : "InfiniBand"},
          {"mtu", std::to_string(bytes_of(port.mtu))},
          {"gid", gid_text(port.gid.raw)},
          {"gid_index", std::to_string(port.gid_index)},
          {"gid_type", port.gid_type},
          {"connect", port.uses_cm ? "cm" : "direct"},
          {"pkey", fmt::format("{:#06x}", port.pkey)},
          {"sl", port.service_level ? std::to_string(*port.service_level) : "default"},
          {"traffic_class", port.traffic_class ? std::to_string(*port.traffic_class) : "default"},
          {"host", host.nodename},
          {"kernel", host.release},
          {"architecture", host.machine},
          {"cpu", cpu_name()},
          {"cpu_count", std::to_string(std::thread::hardware_concurrency())}};
}

Facts as_facts(std::initializer_list<std::pair<const char*, std::int64_t>> numbers) {
  Facts facts;
  for (const auto& [name, number] : numbers) facts[name] = std::to_string(number);
  return facts;
}

Facts attributes_of(const Port& port) {
  const ibv_device_attr& abilities = port.abilities;
  return as_facts({{"max_qp", abilities.max_qp},
                   {"max_qp_wr", abilities.max_qp_wr},
                   {"max_sge", abilities.max_sge},
                   {"max_cqe", abilities.max_cqe},
                   {"max_mr", abilities.max_mr},
                   {"max_srq", abilities.max_srq},
                   {"max_srq_wr", abilities.max_srq_wr},
                   {"max_srq_sge", abilities.max_srq_sge},
                   {"max_qp_rd_atom", abilities.max_qp_rd_atom},
                   {"max_qp_init_rd_atom", abilities.max_qp_init_rd_atom},
                   {"atomic_cap", abilities.atomic_cap},
                   {"max_msg_sz", port.state.max_msg_sz},
                   {"active_mtu", bytes_of(port.state.active_mtu)},
                   {"active_width", port.state.active_width},
                   {"active_speed", port.state.active_speed}});
}

LinkType link_of(Protocol protocol) {
  switch (protocol) {
    case Protocol::roce: return LinkType::roce;
    case Protocol::iwarp: return LinkType::iwarp;
    case Protocol::efa: return LinkType::efa;
    case Protocol::infiniband: break;
  }
  return LinkType::infiniband;
}

bool places_in_order(ibv_qp* qp) {
  return ibv_query_qp_data_in_order(qp, IBV_WR_RDMA_WRITE, 0) == 1 &&
         ibv_query_qp_data_in_order(qp, IBV_WR_SEND, 0) == 1 &&
         ibv_query_qp_data_in_order(qp, IBV_WR_RDMA_READ, 0) == 1;
}

}  // namespace

Facts identify(const DeviceChoice& choice) { return identity_of(find_ports(choice).front()); }

Probe probe(const DeviceChoice& choice, Effort effort) {
  const Port port = find_ports(choice).front();
  Probe found{queried_traits(port), identity_of(port), attributes_of(port), {}, link_of(port.protocol)};
  DeviceTraits& traits = found.traits;

  QueueProbe trial(port);
  const QpHandle qp = trial.create(IBV_QPT_RC);
  if (!qp) fail_to("create an RC queue pair", errno);
  found.granted = as_facts({{"asked_depth", trial_depth},
                            {"send_depth", trial.granted().max_send_wr},
                            {"recv_depth", trial.granted().max_recv_wr},
                            {"cq_depth", trial.cq_depth()},
                            {"inline_unasked", trial.granted().max_inline_data}});

  // mlx5 promises no order for a queue pair that is not ready to send.
  found.granted["loopback"] = trial.connect_to_itself(qp.get()) ? "1" : "0";
  const bool in_order = places_in_order(qp.get());
  found.queried["data_in_order"] = in_order ? "1" : "0";
  traits.guarantees.set(Guarantee::line_order, in_order);
  if (effort == Effort::guarantees) return found;
  traits.features.set(Feature::uc, trial.create(IBV_QPT_UC) != nullptr);
  traits.features.set(Feature::ud, trial.create(IBV_QPT_UD) != nullptr);
  traits.limits.max_inline = trial.most_inline();
  found.granted["max_inline"] = std::to_string(traits.limits.max_inline);
  traits.limits.max_send_depth = trial.deepest_send_queue(traits.limits.max_send_depth);
  found.granted["max_send_depth"] = std::to_string(traits.limits.max_send_depth);
  return found;
}

}  // namespace verbcheck::real
