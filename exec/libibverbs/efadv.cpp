// EFA's own calls. The replacement libefa passes each on to the function of the same name here.
#include <cstring>

#include "exec/wire/efa.hpp"
#include "objects.hpp"

namespace verbcheck::exec::efadv {
namespace {

Context& efa_context(ibv_context* context) {
  if (!self(context).port.is_efa()) fail(EOPNOTSUPP);
  return self(context);
}

// `least` is the size of the structure's first version.
template <class Structure>
Structure copy_in(const Structure* from, std::size_t size, std::size_t least) {
  if (size < least || from->comp_mask != 0) fail(EINVAL);
  Structure copy{};
  std::memcpy(&copy, from, std::min(size, sizeof copy));
  return copy;
}

template <class Structure>
void copy_back(const Structure& from, void* to, std::size_t size, std::size_t least) {
  if (size < least) fail(EINVAL);
  std::memset(to, 0, size);
  std::memcpy(to, &from, std::min(size, sizeof from));
}

DeviceAttributes efa_attributes(const DeviceTraits& traits) {
  const Limits& limits = traits.limits;
  const auto gather = static_cast<std::uint16_t>(limits.max_gather);
  const auto inline_size = static_cast<std::uint16_t>(limits.max_inline);
  std::uint32_t abilities = DeviceAttributes::cq_with_sgid | DeviceAttributes::rdma_write;
  if (traits.features.has(Feature::reads)) abilities |= DeviceAttributes::rdma_read;
  if (!traits.habits.ignores_rnr_retry) abilities |= DeviceAttributes::rnr_retry;
  return {.max_sq_wr = limits.max_send_depth,
          .max_rq_wr = limits.max_recv_depth,
          .max_sq_sge = gather,
          .max_rq_sge = gather,
          .inline_buf_size = inline_size,
          .inline_buf_size_ex = inline_size,
          .device_caps = abilities,
          .max_rdma_size = static_cast<std::uint32_t>(limits.max_message)};
}

ibv_qp* create_srd(Context& context, ibv_qp_init_attr_ex& asked, const QpAttributes& own) {
  constexpr std::string_view verb = "efadv_create_qp_ex";
  if (asked.qp_type != IBV_QPT_DRIVER) context.link.refuse(EINVAL, verb, "qp_type must be IBV_QPT_DRIVER");
  if (own.driver_qp_type != 0) context.link.refuse(EOPNOTSUPP, verb, "driver_qp_type must be SRD");
  const bool has_inline_writes = context.traits.features.has(Feature::inline_writes);
  if ((own.flags & ~(has_inline_writes ? QpAttributes::inline_write : 0)) != 0 || own.wr_flags != 0)
    context.link.refuse(EOPNOTSUPP, verb, "the device lacks one of the flags");
  ibv_qp* qp = create_qp(context, asked, Service::rc);
  self(qp).takes_inline_writes = (own.flags & QpAttributes::inline_write) != 0;
  return qp;
}

// The device gives the GID only of a sender that the receiver has no address handle for.
int read_sgid(CqCalls* calls, ibv_gid* gid) {
  const CompletionRing::Entry& entry = calls->cq->current;
  if (entry.slid != efa::unknown_sender) return -ENOENT;
  *gid = Port{entry.source_port}.gid(0);
  return 0;
}

int depth_or_error(ibv_context* context, std::uint32_t Limits::*depth) {
  std::uint32_t most = 0;
  const int error = error_of([&] { most = efa_context(context).traits.limits.*depth; });
  return error != 0 ? -error : static_cast<int>(most);
}

}  // namespace

extern "C" {

int verbcheck_efadv_query_device(ibv_context* context, DeviceAttributes* to, std::uint32_t size) {
  return error_of([&] {
    copy_back(efa_attributes(efa_context(context).traits), to, size, offsetof(DeviceAttributes, device_caps));
  });
}

int verbcheck_efadv_query_ah(ibv_ah* ah, AddressAttributes* to, std::uint32_t size) {
  require_usable("efadv_query_ah", ah);
  return error_of([&] {
    efa_context(ah->context);
    copy_back(AddressAttributes{.ahn = *efa::port_with(self(ah).route.grh.dgid)}, to, size, sizeof *to);
  });
}

// It tells which PCIe link serves the region, and zeros say that the device does not know.
int verbcheck_efadv_query_mr(ibv_mr* mr, void* to, std::uint32_t size) {
  return error_of([&] {
    efa_context(mr->context);
    std::memset(to, 0, size);
  });
}

int verbcheck_efadv_get_max_sq_depth(ibv_context* context, void*, std::uint32_t) {
  return depth_or_error(context, &Limits::max_send_depth);
}

int verbcheck_efadv_get_max_rq_depth(ibv_context* context, void*, std::uint32_t) {
  return depth_or_error(context, &Limits::max_recv_depth);
}

ibv_qp* verbcheck_efadv_create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* asked, QpAttributes* own,
                                     std::uint32_t size) {
  return null_on_error([&] {
    Context& opened = efa_context(context);
    return create_srd(opened, *asked, copy_in(own, size, offsetof(QpAttributes, flags)));
  });
}

ibv_qp* verbcheck_efadv_create_driver_qp(ibv_pd* pd, ibv_qp_init_attr* plain, std::uint32_t type) {
  return null_on_error([&] {
    ibv_qp_init_attr_ex asked = extended(*plain, pd);
    ibv_qp* qp = create_srd(efa_context(pd->context), asked, {.driver_qp_type = type});
    plain->cap = asked.cap;
    return qp;
  });
}

ibv_cq_ex* verbcheck_efadv_create_cq(ibv_context* context, ibv_cq_init_attr_ex* asked, CqAttributes* given,
                                     std::uint32_t size) {
  return null_on_error([&] {
    Link& link = efa_context(context).link;
    const CqAttributes own = copy_in(given, size, offsetof(CqAttributes, flags));
    if ((own.wc_flags & ~CqAttributes::with_sgid) != 0 || own.flags != 0)
      link.refuse(EOPNOTSUPP, "efadv_create_cq",
                  "the only flag that the device has is EFADV_WC_EX_WITH_SGID");
    ibv_cq_ex* cq = ibv_create_cq_ex(context, asked);
    if (cq == nullptr) fail(errno);
    if (own.wc_flags != 0) self(cq).efa_calls = {.wc_read_sgid = read_sgid, .cq = &self(cq)};
    return cq;
  });
}

CqCalls* verbcheck_efadv_cq_from_ibv_cq_ex(ibv_cq_ex* cq) { return &self(cq).efa_calls; }

}  // extern "C"

}  // namespace verbcheck::exec::efadv
