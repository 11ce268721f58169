#include "real/device/efa.hpp"

#include <dlfcn.h>
#include <infiniband/efadv.h>

#include <algorithm>
#include <array>
#include <span>

namespace verbcheck::real {
namespace {

constexpr std::uint32_t caps_rdma_write = 1U << 3;  // EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE, from rdma-core 46.
constexpr std::size_t most_inline_pieces = 8;

// libefa is loaded on first use, so that the program starts on machines that lack it.
template <class Function>
Function* efa_function(const char* name) {
  static void* const library = dlopen("libefa.so.1", RTLD_NOW);
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

// Returns false if SRD has no such request.
bool begin_request(ibv_qp_ex* qp, const ibv_send_wr& work) {
  const auto& remote = work.wr.rdma;
  qp->wr_id = work.wr_id;
  qp->wr_flags = work.send_flags;
  // The provider leaves out the functions of operations that the device lacks.
  if (work.opcode == IBV_WR_SEND) {
    ibv_wr_send(qp);
  } else if (work.opcode == IBV_WR_SEND_WITH_IMM) {
    ibv_wr_send_imm(qp, work.imm_data);
  } else if (work.opcode == IBV_WR_RDMA_READ && qp->wr_rdma_read != nullptr) {
    ibv_wr_rdma_read(qp, remote.rkey, remote.remote_addr);
  } else if (work.opcode == IBV_WR_RDMA_WRITE && qp->wr_rdma_write != nullptr) {
    ibv_wr_rdma_write(qp, remote.rkey, remote.remote_addr);
  } else if (work.opcode == IBV_WR_RDMA_WRITE_WITH_IMM && qp->wr_rdma_write_imm != nullptr) {
    ibv_wr_rdma_write_imm(qp, remote.rkey, remote.remote_addr, work.imm_data);
  } else {
    return false;
  }
  return true;
}

// Returns false if there are too many pieces.
bool set_data(ibv_qp_ex* qp, const ibv_send_wr& work) {
  const std::span<const ibv_sge> entries(work.sg_list, work.num_sge);
  if ((work.send_flags & IBV_SEND_INLINE) == 0) {
    ibv_wr_set_sge_list(qp, entries.size(), entries.data());
    return true;
  }
  std::array<ibv_data_buf, most_inline_pieces> pieces{};
  if (entries.size() > pieces.size()) return false;
  std::ranges::transform(entries, pieces.begin(), [](const ibv_sge& entry) {
    return ibv_data_buf{reinterpret_cast<void*>(entry.addr), entry.length};
  });
  ibv_wr_set_inline_data_list(qp, entries.size(), pieces.data());
  return true;
}

}  // namespace

unsigned EfaAbilities::region_access() const {
  unsigned access = unsigned{IBV_ACCESS_LOCAL_WRITE} | IBV_ACCESS_RELAXED_ORDERING;
  if (reads) access |= IBV_ACCESS_REMOTE_READ;
  if (writes) access |= IBV_ACCESS_REMOTE_WRITE;
  return access;
}

std::optional<EfaAbilities> query_efa(ibv_context* context) {
  const auto query = efa_function<decltype(efadv_query_device)>("efadv_query_device");
  efadv_device_attr found{};
  if (query == nullptr || query(context, &found, sizeof found) != 0) return std::nullopt;
  return EfaAbilities{.max_send_depth = found.max_sq_wr,
                      .max_recv_depth = found.max_rq_wr,
                      .max_inline = found.inline_buf_size,
                      .max_rdma_size = found.max_rdma_size,
                      .reads = (found.device_caps & EFADV_DEVICE_ATTR_CAPS_RDMA_READ) != 0,
                      .writes = (found.device_caps & caps_rdma_write) != 0,
                      .retries_for_receives = (found.device_caps & EFADV_DEVICE_ATTR_CAPS_RNR_RETRY) != 0};
}

// The shipped profile `efa` gives the sources.
void apply_efa(const EfaAbilities& efa, const ibv_port_attr& port, DeviceTraits& traits) {
  traits.guarantees = {Guarantee::send_placement};
  traits.features -=
      {Feature::uc, Feature::fence, Feature::unsignaled, Feature::solicited, Feature::inline_writes};
  traits.features.set(Feature::reads, efa.reads);

  Limits& limits = traits.limits;
  limits.max_inline = efa.max_inline;
  limits.max_send_depth = efa.max_send_depth;
  limits.max_recv_depth = efa.max_recv_depth;
  limits.max_reads = unlimited;
  limits.max_datagram = limits.max_send_size = port.max_msg_sz;
  limits.max_message = std::max(efa.max_rdma_size, port.max_msg_sz);

  Habits& habits = traits.habits;
  habits.survives_remote_errors = habits.keeps_entries_of_dead_qps = true;
  habits.reports_remote_errors = false;
  habits.ignores_rnr_retry = !efa.retries_for_receives;
  habits.no_answer = Status::resp_timeout_err;
}

ibv_qp* create_srd(ibv_pd* pd, ibv_qp_init_attr& wish, const EfaAbilities& efa) {
  std::uint64_t operations = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
  if (efa.reads) operations |= IBV_QP_EX_WITH_RDMA_READ;
  if (efa.writes) operations |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
  ibv_qp_init_attr_ex common{.qp_context = wish.qp_context,
                             .send_cq = wish.send_cq,
                             .recv_cq = wish.recv_cq,
                             .srq = wish.srq,
                             .cap = wish.cap,
                             .qp_type = IBV_QPT_DRIVER,
                             .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                             .pd = pd,
                             .send_ops_flags = operations};
  efadv_qp_init_attr own{.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD};
  static const auto create = efa_function<decltype(efadv_create_qp_ex)>("efadv_create_qp_ex");
  ibv_qp* qp = create(pd->context, &common, &own, sizeof own);
  wish.cap = common.cap;
  return qp;
}

std::uint32_t connection_qkey(QpId one, QpId other) {
  constexpr std::uint32_t unprivileged = 0x7fffffff;
  return static_cast<std::uint32_t>(index_of(std::min(one, other)) << 16 ^ index_of(std::max(one, other))) &
         unprivileged;
}

int post_on_srd(ibv_qp* qp, const ibv_send_wr* chain, const SrdDestination& to) {
  ibv_qp_ex* extended = ibv_qp_to_qp_ex(qp);
  ibv_wr_start(extended);
  for (const ibv_send_wr* work = chain; work != nullptr; work = work->next) {
    if (!begin_request(extended, *work) || !set_data(extended, *work)) {
      ibv_wr_abort(extended);
      return EOPNOTSUPP;
    }
    ibv_wr_set_ud_addr(extended, to.route, to.number, to.qkey);
  }
  return ibv_wr_complete(extended);
}

std::uint16_t address_number(ibv_ah* route) {
  static const auto query = efa_function<decltype(efadv_query_ah)>("efadv_query_ah");
  efadv_ah_attr found{};
  require(query(route, &found, sizeof found), "query an address handle");
  return found.ahn;
}

}  // namespace verbcheck::real
