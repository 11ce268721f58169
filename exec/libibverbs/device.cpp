// Finding, opening and querying the device.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>

#include "exec/wire/socket.hpp"
#include "link_types.hpp"

#undef ibv_query_port

namespace verbcheck::exec {
namespace {

constexpr std::uint64_t clock_khz = 1'000'000;

// Providers tell their own devices by a pointer that rdma-core keeps after the public part.
struct Device : ibv_device {
  Device(std::uint32_t number, LinkType link)
      : ibv_device{.node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB}, nic(number) {
    std::snprintf(name, sizeof name, "%s%u", device_prefix, nic);
    std::snprintf(dev_name, sizeof dev_name, "%s%u", device_prefix, nic);
    std::snprintf(dev_path, sizeof dev_path, "/sys/class/infiniband_verbs/%s%u", device_prefix, nic);
    std::snprintf(ibdev_path, sizeof ibdev_path, "/sys/class/infiniband/%s%u", device_prefix, nic);
    adapt_to_link(*this, link);
  }

  std::array<void*, 16> provider_fields{};
  std::uint32_t nic;
};

// The devices of this process's node. A forked child may be on another node, so it asks anew.
class NodeDevices {
 public:
  static NodeDevices& current() {
    static auto* const devices = new NodeDevices;  // Programs use their devices in their own destructors.
    return *devices;
  }

  std::vector<ibv_device*> list() {
    const std::lock_guard lock(mutex_);
    refresh();
    std::vector<ibv_device*> listed;
    for (std::uint32_t nic = 0; nic < count_; ++nic)
      listed.push_back(nic < devices_.size() ? &devices_[nic] : &devices_.emplace_back(nic, first_.link));
    return listed;
  }

  std::uint64_t guid_of(const Device& device) {
    const std::lock_guard lock(mutex_);
    refresh();
    return Port{first_.index + device.nic}.guid();
  }

 private:
  void refresh() {
    if (asker_ == getpid()) return;
    const Answer reply = list_devices();
    first_ = reply.port;
    count_ = reply.value;
    asker_ = getpid();
  }

  std::mutex mutex_;
  std::deque<Device> devices_;
  pid_t asker_ = 0;
  Port first_;
  std::uint32_t count_ = 0;
};

std::optional<ShadowMap> shadow_map() {
  using Query = void (*)(std::size_t * scale, std::size_t * offset);
  const auto query = reinterpret_cast<Query>(dlsym(RTLD_DEFAULT, "__asan_get_shadow_mapping"));
  if (query == nullptr) {
    dlerror();  // The program must not find our failure there.
    return std::nullopt;
  }
  std::size_t scale = 0;
  std::size_t offset = 0;
  query(&scale, &offset);
  return ShadowMap{scale, offset};
}

ibv_device_attr attributes_of(const Context& context) {
  const DeviceTraits& traits = context.traits;
  const std::uint64_t guid = context.port.guid();
  const Limits& limits = traits.limits;
  const auto count = [](std::uint64_t limit) {
    return static_cast<int>(std::min<std::uint64_t>(limit, 1 << 24));
  };
  const bool has_srq = traits.features.has(Feature::srq);
  const bool has_windows = traits.features.has(Feature::memory_windows);
  constexpr unsigned window_flags = IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B;
  ibv_device_attr attributes{
      .node_guid = htobe64(guid),
      .sys_image_guid = htobe64(guid),
      .max_mr_size = ~std::uint64_t{0},
      .page_size_cap = ~(page_size - 1),
      .vendor_id = static_cast<std::uint32_t>(guid >> 40),
      .max_qp = max_queues,
      .max_qp_wr = count(std::min(limits.max_send_depth, limits.max_recv_depth)),
      .device_cap_flags =
          IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN | (has_windows ? window_flags : 0),
      .max_sge = count(limits.max_gather),
      .max_sge_rd = count(std::min(limits.max_gather, limits.max_rdma_gather)),
      .max_cq = max_cqs,
      .max_cqe = count(limits.max_cq_depth),
      .max_mr = count(limits.max_regions),
      .max_pd = max_domains,
      .max_qp_rd_atom = count(limits.max_reads),
      .max_res_rd_atom = count(std::uint64_t{limits.max_reads} * max_queues),
      .max_qp_init_rd_atom = count(limits.max_reads),
      .atomic_cap = traits.features.has(Feature::atomics) ? IBV_ATOMIC_HCA : IBV_ATOMIC_NONE,
      .max_mw = has_windows ? count(max_keys) : 0,
      .max_ah = max_address_handles,
      .max_srq = has_srq ? count(max_queues) : 0,
      .max_srq_wr = has_srq ? count(std::min(limits.max_recv_depth, limits.max_srq_depth)) : 0,
      .max_srq_sge = has_srq ? count(limits.max_gather) : 0,
      .max_pkeys = 1,
      .phys_port_cnt = 1};
  traits.name.copy(attributes.fw_ver, sizeof attributes.fw_ver - 1);
  adapt_to_link(attributes, context.port.link);
  return attributes;
}

// The caller's structure may be from an older or a newer rdma-core.
template <class Structure>
void copy_out(const Structure& from, void* to, std::size_t size) {
  std::memset(to, 0, size);
  std::memcpy(to, &from, std::min(size, sizeof from));
}

int query_clock(ibv_context* context, ibv_values_ex* values) {
  if ((values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK) != 0) return EINVAL;
  values->raw_clock = {.tv_nsec = static_cast<long>(
                           self(context).link.board().device_time_ns())};  // As on mlx5, all of it is here.
  return 0;
}

int query_device_ex(ibv_context* context, const ibv_query_device_ex_input*, ibv_device_attr_ex* to,
                    std::size_t size) {
  ibv_device_attr_ex attributes{.orig_attr = attributes_of(self(context)),
                                .completion_timestamp_mask = ~std::uint64_t{0},
                                .hca_core_clock = clock_khz,
                                .phys_port_cnt_ex = 1};
  attributes.device_cap_flags_ex = attributes.orig_attr.device_cap_flags;
  copy_out(attributes, to, size);
  return 0;
}

int query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* to, std::size_t size) {
  constexpr std::uint8_t four_lanes = 2;
  constexpr std::uint8_t edr = 32;
  constexpr std::uint8_t link_up = 5;
  constexpr std::uint8_t polling_for_link = 2;
  require_usable("ibv_query_port", context);
  if (port != port_number) return errno = EINVAL;
  Link& link = self(context).link;
  const Port& own = self(context).port;
  bool is_up = true;
  if (link.board().ports_may_flap) {
    if (const int error = error_of([&] { is_up = link.ask(call::QueryPort{}).value != 0; })) return error;
  }
  const Limits& limits = self(context).traits.limits;
  int mtu = IBV_MTU_4096;
  while (mtu > IBV_MTU_256 && (ByteCount{128} << mtu) > limits.max_datagram) --mtu;
  ibv_port_attr attributes{.state = is_up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
                           .max_mtu = static_cast<ibv_mtu>(mtu),
                           .active_mtu = static_cast<ibv_mtu>(mtu),
                           .gid_tbl_len = static_cast<int>(own.gid_table_length()),
                           .port_cap_flags = own.is_roce() ? unsigned{IBV_PORT_IP_BASED_GIDS} : 0U,
                           .max_msg_sz = static_cast<std::uint32_t>(limits.max_message),
                           .pkey_tbl_len = 1,
                           .lid = own.lid(),
                           .sm_lid = Port{.link = own.link}.lid(),
                           .max_vl_num = 1,
                           .active_width = four_lanes,
                           .active_speed = edr,
                           .phys_state = is_up ? link_up : polling_for_link,
                           .link_layer = static_cast<std::uint8_t>(
                               own.is_roce() ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND)};
  adapt_to_link(attributes, self(context));
  copy_out(attributes, to, size);
  return 0;
}

void require_entry(std::uint32_t port, std::int64_t index, std::uint32_t table_length = 1) {
  if (port != port_number || index < 0 || index >= table_length) fail(EINVAL);
}

}  // namespace
}  // namespace verbcheck::exec

using namespace verbcheck::exec;

ibv_device** ibv_get_device_list(int* num_devices) {
  if (num_devices != nullptr) *num_devices = 0;
  return null_on_error([&] {
    const bool served = std::getenv(socket_variable) != nullptr;
    const std::vector<ibv_device*> devices =
        served ? NodeDevices::current().list() : std::vector<ibv_device*>();
    auto* list = new ibv_device* [devices.size() + 1] {};
    std::ranges::copy(devices, list);
    if (num_devices != nullptr) *num_devices = static_cast<int>(devices.size());
    return list;
  });
}

void ibv_free_device_list(ibv_device** list) { delete[] list; }
const char* ibv_get_device_name(ibv_device* device) { return device->name; }
int ibv_get_device_index(ibv_device*) { return -1; }  // It has none in the kernel.
__be64 ibv_get_device_guid(ibv_device* device) {
  std::uint64_t guid = 0;
  error_of([&] { guid = NodeDevices::current().guid_of(*static_cast<Device*>(device)); });
  return htobe64(guid);
}

ibv_context* ibv_open_device(ibv_device* device) {
  return null_on_error([&] {
    auto opened = std::make_unique<Context>();
    opened->port = opened->link.ask(call::ChooseDevice{static_cast<Device*>(device)->nic, shadow_map()}).port;
    opened->sz = sizeof(verbs_context);
    opened->context = {.device = device,
                       .cmd_fd = opened->link.socket().get(),
                       .async_fd = opened->link.async_events().get(),
                       .num_comp_vectors = 1,
                       .abi_compat = __VERBS_ABI_IS_EXTENDED};
    opened->query_port = query_port;
    opened->query_device_ex = query_device_ex;
    opened->query_rt_values = query_clock;
    offer_domains(*opened);
    offer_cqs(*opened);
    offer_qps(*opened);
    offer_posts(*opened);
    offer_windows(*opened);
    return &opened.release()->context;
  });
}

int ibv_close_device(ibv_context* context) {
  enter("ibv_close_device", context);
  Context& closed = self(context);
  const verbcheck::Site site = closed.link.site();
  closed.outlet.close();
  closed.link.close();
  bury(closed, site);
  return 0;
}

int ibv_query_device(ibv_context* context, ibv_device_attr* device_attr) {
  *device_attr = attributes_of(self(context));
  return 0;
}

int ibv_query_port(ibv_context* context, uint8_t port_num, _compat_ibv_port_attr* port_attr) {
  return query_port(context, port_num, reinterpret_cast<ibv_port_attr*>(port_attr),
                    offsetof(ibv_port_attr, port_cap_flags2));
}

// An empty entry reads as zeros here, and as ENODATA in the extended call.
int ibv_query_gid(ibv_context* context, uint8_t port_num, int index, ibv_gid* gid) {
  return minus_one_on_error([&] {
    const Port& port = self(context).port;
    require_entry(port_num, index, port.gid_table_length());
    *gid = port.gid(index);
  });
}

int _ibv_query_gid_ex(ibv_context* context, uint32_t port_num, uint32_t gid_index, ibv_gid_entry* entry,
                      uint32_t flags, size_t entry_size) {
  return error_of([&] {
    const Port& port = self(context).port;
    require_entry(port_num, gid_index, port.gid_table_length());
    if (flags != 0) fail(EINVAL);
    if (gid_index >= port.gid_count()) fail(ENODATA);
    copy_out(ibv_gid_entry{port.gid(gid_index), gid_index, port_number, port.gid_type(gid_index)}, entry,
             entry_size);
  });
}

ssize_t _ibv_query_gid_table(ibv_context* context, ibv_gid_entry* entries, size_t max_entries, uint32_t flags,
                             size_t entry_size) {
  const std::uint32_t count = self(context).port.gid_count();
  if (max_entries < count) return -EINVAL;
  for (std::uint32_t index = 0; index < count; ++index) {
    auto* entry =
        reinterpret_cast<ibv_gid_entry*>(reinterpret_cast<std::byte*>(entries) + index * entry_size);
    if (const int error = _ibv_query_gid_ex(context, port_number, index, entry, flags, entry_size))
      return -error;
  }
  return count;
}

// Private to rdma-core, whose tools use it. The type is 1 for RoCE v2, and otherwise 0.
extern "C" int ibv_query_gid_type(ibv_context* context, uint8_t port_num, unsigned index, int* type) {
  return minus_one_on_error([&] {
    const Port& port = self(context).port;
    require_entry(port_num, index, port.gid_table_length());
    *type = index < port.gid_count() && port.gid_type(index) == IBV_GID_TYPE_ROCE_V2 ? 1 : 0;
  });
}

int ibv_query_pkey(ibv_context* context, uint8_t port_num, int index, __be16* pkey) {
  return minus_one_on_error([&] {
    require_entry(port_num, index, self(context).port.is_iwarp() ? 0 : 1);
    *pkey = htobe16(default_pkey);
  });
}

int ibv_get_pkey_index(ibv_context*, uint8_t port_num, __be16 pkey) {
  return minus_one_on_error([&] { require_entry(port_num, be16toh(pkey) == default_pkey ? 0 : -1); });
}

// As on Linux since 5.12, a region stays with the parent's memory after a fork.
int ibv_fork_init() { return 0; }
ibv_fork_status ibv_is_fork_initialized() { return IBV_FORK_UNNEEDED; }
extern "C" int ibv_dontfork_range(void*, size_t) { return 0; }
extern "C" int ibv_dofork_range(void*, size_t) { return 0; }
