#include "real/device/port.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "transport/violation.hpp"

namespace verbcheck::real {
namespace {

using DeviceList = Handle<ibv_device*, ibv_free_device_list>;

// An address handle has one byte for the index.
constexpr int most_gids = 256;

std::vector<std::string> device_names() {
  int count = 0;
  const DeviceList list(ibv_get_device_list(&count));
  if (!list || count == 0) {
    throw EnvironmentError(
        "no RDMA device found. Load the NIC's driver and ib_uverbs, install ibverbs-providers, and in a "
        "container pass /dev/infiniband. With no NIC, `rdma link add rxe0 type rxe netdev eth0` makes a "
        "Soft-RoCE device, and `--backend sim` needs none");
  }
  std::vector<std::string> names;
  names.reserve(count);
  for (int i = 0; i < count; ++i) names.emplace_back(ibv_get_device_name(list.get()[i]));
  std::sort(names.begin(), names.end());
  return names;
}

void choose_port(ibv_context* context, const DeviceChoice& choice, Port& port) {
  const std::uint32_t count = port.abilities.phys_port_cnt;
  if (choice.port && (*choice.port < 1 || *choice.port > count)) {
    throw EnvironmentError(fmt::format("{} has no port {}; give --port a number from 1 to {}", port.device,
                                       *choice.port, count));
  }
  for (std::uint32_t number = choice.port.value_or(1); number <= choice.port.value_or(count); ++number) {
    port.number = static_cast<std::uint8_t>(number);
    require(ibv_query_port(context, port.number, &port.state), "query a port of " + port.device);
    if (port.state.state == IBV_PORT_ACTIVE) return;
  }
  const bool has_link = port.state.state == IBV_PORT_INIT || port.state.state == IBV_PORT_ARMED;
  throw EnvironmentError(fmt::format(
      "port {} of {} is {}. {}, or choose another with --device and --port", port.number, port.device,
      has_link ? "not active" : "down",
      port.is_ethernet() ? "Bring its network interface up (`rdma link` names it) and check the cable"
      : has_link         ? "Start a subnet manager, such as opensm"
                         : "Check the cable and the switch"));
}

constexpr int best_merit = 5;

// RoCEv2 crosses routers, and IPv4 is what most clusters have set up. librdmacm needs an IP address even on
// RoCEv1.
int merit(const ibv_gid_entry& entry, bool uses_cm) {
  const std::uint8_t* raw = entry.gid.raw;
  const bool ipv4 = is_ipv4(entry.gid);
  const bool link_local = ipv4 ? raw[12] == 169 && raw[13] == 254 : raw[0] == 0xfe && raw[1] == 0x80;
  if (entry.gid_type != IBV_GID_TYPE_ROCE_V2) return uses_cm && !link_local ? 3 : 1;
  return link_local ? 2 : ipv4 ? best_merit : 4;
}

void choose_roce_gid(ibv_context* context, const DeviceChoice& choice, Port& port) {
  int best = 0;
  for (int index = 0; index < std::min(port.state.gid_tbl_len, most_gids) && best < best_merit; ++index) {
    if (choice.gid_index && *choice.gid_index != static_cast<std::uint32_t>(index)) continue;
    ibv_gid_entry entry{};
    if (ibv_query_gid_ex(context, port.number, index, &entry, 0) != 0 || merit(entry, port.uses_cm) <= best)
      continue;
    best = merit(entry, port.uses_cm);
    port.gid_index = static_cast<std::uint8_t>(index);
    port.gid = entry.gid;
    port.gid_type = roce_version(entry);
  }
}

void choose_gid(ibv_context* context, const DeviceChoice& choice, Port& port) {
  // The traffic class is a field of the global routing header.
  port.routed = port.is_ethernet() || port.efa || choice.gid_index || choice.traffic_class ||
                (port.state.flags & IBV_QPF_GRH_REQUIRED) != 0;
  const std::uint32_t index = choice.gid_index.value_or(0);
  if (port.uses_cm && port.protocol == Protocol::infiniband && index != 0) {
    throw EnvironmentError(
        "on InfiniBand, librdmacm takes the GID of the IPoIB interface. Leave out --gid-index, or use "
        "--connect direct");
  }
  if (port.protocol == Protocol::roce) {
    choose_roce_gid(context, choice, port);
  } else if (index < most_gids &&
             ibv_query_gid(context, port.number, static_cast<int>(index), &port.gid) == 0) {
    port.gid_index = static_cast<std::uint8_t>(index);
    port.gid_type = port.efa ? "EFA" : port.protocol == Protocol::iwarp ? "iWARP" : "InfiniBand";
  }
  if (!port.gid_type.empty()) return;
  throw EnvironmentError(fmt::format(
      "port {} of {} has no GID{}. `ibv_devinfo -v` lists them; on RoCE they come from the addresses of the "
      "network interface",
      port.number, port.device, choice.gid_index ? fmt::format(" at index {}", index) : ""));
}

void choose_partition(ibv_context* context, const DeviceChoice& choice, Port& port) {
  port.pkey_index = choice.pkey_index.value_or(0);
  __be16 pkey = 0;
  if (port.pkey_index < port.state.pkey_tbl_len)
    require(ibv_query_pkey(context, port.number, port.pkey_index, &pkey), "query a P_Key of " + port.device);
  port.pkey = be16toh(pkey);
  if (partition_of(port.pkey) != 0) return;
  throw EnvironmentError(
      fmt::format("port {0} of {1} has no P_Key at index {2}. Give --pkey-index one of those in "
                  "/sys/class/infiniband/{1}/ports/{0}/pkeys",
                  port.number, port.device, port.pkey_index));
}

void refuse_what_iwarp_lacks(const DeviceChoice& choice, const Port& port) {
  const std::pair<bool, const char*> options[] = {{choice.connect == ConnectMode::direct, "--connect direct"},
                                                  {choice.gid_index.value_or(0) != 0, "--gid-index"},
                                                  {choice.mtu.has_value(), "--mtu"},
                                                  {choice.pkey_index.value_or(0) != 0, "--pkey-index"},
                                                  {choice.service_level.has_value(), "--sl"}};
  for (const auto& [is_given, option] : options) {
    if (!is_given) continue;
    throw EnvironmentError(
        fmt::format("{} is an iWARP device, which runs over TCP and so cannot use {}", port.device, option));
  }
}

void refuse_what_efa_lacks(const DeviceChoice& choice, const Port& port) {
  const char* option = choice.connect == ConnectMode::cm    ? "--connect cm"
                       : choice.mtu                         ? "--mtu"
                       : choice.pkey_index.value_or(0) != 0 ? "--pkey-index"
                       : choice.service_level               ? "--sl"
                       : choice.traffic_class               ? "--traffic-class"
                                                            : nullptr;
  if (option != nullptr)
    throw EnvironmentError(
        fmt::format("{} is an EFA device, on which this backend cannot use {}", port.device, option));
}

ibv_mtu choose_mtu(const DeviceChoice& choice, const Port& port) {
  if (!choice.mtu) return port.state.active_mtu;
  for (int mtu = IBV_MTU_256; mtu <= port.state.active_mtu; ++mtu) {
    if (bytes_of(static_cast<ibv_mtu>(mtu)) == *choice.mtu) return static_cast<ibv_mtu>(mtu);
  }
  throw EnvironmentError(fmt::format("{} cannot use an MTU of {}; give --mtu a power of two from 256 to {}",
                                     port.device, *choice.mtu, bytes_of(port.state.active_mtu)));
}

Port inspect(const std::string& device, const DeviceChoice& choice) {
  const ContextHandle context = open_device(device);
  const ibv_transport_type transport = context->device->transport_type;
  const std::optional<EfaAbilities> efa = transport == IBV_TRANSPORT_IB || transport == IBV_TRANSPORT_IWARP
                                              ? std::nullopt
                                              : query_efa(context.get());
  if (transport != IBV_TRANSPORT_IB && transport != IBV_TRANSPORT_IWARP && !efa) {
    throw EnvironmentError(
        device +
        " is not InfiniBand, RoCE, iWARP or EFA, which are all that this backend drives. EFA "
        "needs libefa.so.1, which is a part of rdma-core");
  }
  Port port{.device = device, .service_level = choice.service_level, .traffic_class = choice.traffic_class};
  require(ibv_query_device(context.get(), &port.abilities), "query " + device);
  choose_port(context.get(), choice, port);
  if (efa) {
    port.protocol = Protocol::efa;
    port.efa = efa;
    refuse_what_efa_lacks(choice, port);
  } else if (transport == IBV_TRANSPORT_IWARP) {
    port.protocol = Protocol::iwarp;
    refuse_what_iwarp_lacks(choice, port);
  } else {
    port.protocol = port.is_ethernet() ? Protocol::roce : Protocol::infiniband;
    choose_partition(context.get(), choice, port);
  }
  port.uses_cm = port.protocol == Protocol::iwarp || choice.connect == ConnectMode::cm;
  choose_gid(context.get(), choice, port);
  port.mtu = choose_mtu(choice, port);
  return port;
}

}  // namespace

std::string Port::network() const {
  std::string text = gid_type;
  if (gid_type == "RoCEv2") text += is_ipv4(gid) ? " over IPv4" : " over IPv6";
  return uses_cm && protocol != Protocol::iwarp ? text + " through librdmacm" : text;
}

bool is_ipv4(const ibv_gid& gid) {
  static constexpr std::uint8_t prefix[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  return std::equal(std::begin(prefix), std::end(prefix), gid.raw);
}

const char* roce_version(const ibv_gid_entry& entry) {
  return entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? "RoCEv2" : "RoCEv1";
}

std::string gid_text(const std::uint8_t* gid) {
  char text[INET6_ADDRSTRLEN] = {};
  return inet_ntop(AF_INET6, gid, text, sizeof text);
}

ContextHandle open_device(const std::string& name) {
  int count = 0;
  const DeviceList list(ibv_get_device_list(&count));
  for (int i = 0; list && i < count; ++i) {
    ibv_device* device = list.get()[i];
    if (name != ibv_get_device_name(device)) continue;
    const std::string action = "open " + name;
    return ContextHandle(made(ibv_open_device(device), action));
  }
  std::string known;
  for (const std::string& other : device_names()) known += (known.empty() ? "" : ", ") + other;
  throw EnvironmentError(fmt::format("no RDMA device is named '{}'; give --device one of {}", name, known));
}

std::vector<Port> find_ports(const DeviceChoice& choice) {
  std::vector<Port> ports;
  ports.reserve(choice.names.size());
  for (const std::string& name : choice.names) ports.push_back(inspect(name, choice));
  if (!ports.empty()) return ports;

  std::string reasons;
  for (const std::string& name : device_names()) {
    try {
      ports.push_back(inspect(name, choice));
    } catch (const EnvironmentError& error) {
      reasons += (reasons.empty() ? "" : "\n") + std::string(error.what());
    }
  }
  if (ports.empty()) throw EnvironmentError(reasons);
  return ports;
}

DeviceTraits queried_traits(const Port& port) {
  const ibv_device_attr& abilities = port.abilities;
  DeviceTraits traits{.name = port.device};
  traits.features -= {Feature::out_of_order, Feature::gpu_memory};
  traits.features.set(Feature::reads, abilities.max_qp_rd_atom > 0);
  traits.features.set(Feature::atomics, abilities.atomic_cap != IBV_ATOMIC_NONE);
  traits.features.set(Feature::srq, abilities.max_srq > 0);
  traits.features.set(Feature::memory_windows, (abilities.device_cap_flags & IBV_DEVICE_MEM_WINDOW) != 0);
  if (port.protocol == Protocol::iwarp) {
    // RFC 5040 has only reliable connections, and lets a device place data in any order and more than once.
    traits.features -= {Feature::uc, Feature::ud, Feature::send_immediate};
    traits.guarantees -= {Guarantee::write_order, Guarantee::write_once};
    traits.habits.completes_unacknowledged = traits.habits.reads_need_remote_write = true;
  }

  Limits& limits = traits.limits;
  limits.max_gather = abilities.max_sge;
  limits.max_send_depth = limits.max_recv_depth = abilities.max_qp_wr;
  if (abilities.max_sge_rd > 0 && abilities.max_sge_rd < abilities.max_sge)
    limits.max_rdma_gather = abilities.max_sge_rd;
  if (abilities.max_srq > 0 && abilities.max_srq_wr < abilities.max_qp_wr)
    limits.max_srq_depth = abilities.max_srq_wr;
  limits.max_cq_depth = abilities.max_cqe;
  limits.max_reads = std::min(abilities.max_qp_rd_atom, abilities.max_qp_init_rd_atom);
  limits.max_regions = abilities.max_mr;
  limits.max_message = port.state.max_msg_sz;
  limits.max_datagram = bytes_of(port.state.active_mtu);
  if (port.efa) apply_efa(*port.efa, port.state, traits);
  return traits;
}

}  // namespace verbcheck::real
