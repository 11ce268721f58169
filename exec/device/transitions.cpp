#include "exec/device/transitions.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "exec/device/table.hpp"

namespace verbcheck::exec {
namespace {

struct Attribute {
  int bit;
  std::string_view name;
  std::size_t offset;
  std::size_t size;
};

#define ATTRIBUTE(bit, member) \
  Attribute { bit, #bit, offsetof(ibv_qp_attr, member), sizeof(ibv_qp_attr::member) }
constexpr std::array known_attributes{
    ATTRIBUTE(IBV_QP_STATE, qp_state),
    ATTRIBUTE(IBV_QP_CUR_STATE, cur_qp_state),
    ATTRIBUTE(IBV_QP_ACCESS_FLAGS, qp_access_flags),
    ATTRIBUTE(IBV_QP_PKEY_INDEX, pkey_index),
    ATTRIBUTE(IBV_QP_PORT, port_num),
    ATTRIBUTE(IBV_QP_QKEY, qkey),
    ATTRIBUTE(IBV_QP_AV, ah_attr),
    ATTRIBUTE(IBV_QP_PATH_MTU, path_mtu),
    ATTRIBUTE(IBV_QP_TIMEOUT, timeout),
    ATTRIBUTE(IBV_QP_RETRY_CNT, retry_cnt),
    ATTRIBUTE(IBV_QP_RNR_RETRY, rnr_retry),
    ATTRIBUTE(IBV_QP_RQ_PSN, rq_psn),
    ATTRIBUTE(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic),
    ATTRIBUTE(IBV_QP_MIN_RNR_TIMER, min_rnr_timer),
    ATTRIBUTE(IBV_QP_SQ_PSN, sq_psn),
    ATTRIBUTE(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
    ATTRIBUTE(IBV_QP_DEST_QPN, dest_qp_num),
};
#undef ATTRIBUTE

// As the manual of ibv_modify_qp and Linux's table of transitions have them, less those for path migration.
struct Masks {
  int required = 0;
  int optional = 0;
};

std::optional<Masks> masks_for(ibv_qp_state from, ibv_qp_state to, Service service) {
  const auto on_rc = [service](int bits) { return service == Service::rc ? bits : 0; };
  const int admission = service == Service::ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
  const int path = service == Service::ud ? 0 : IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
  const int while_sending = IBV_QP_CUR_STATE | admission | on_rc(IBV_QP_MIN_RNR_TIMER);
  const auto is = [&](ibv_qp_state before, ibv_qp_state after) { return from == before && to == after; };

  if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET)) return Masks{};
  if (is(IBV_QPS_RESET, IBV_QPS_INIT)) return Masks{IBV_QP_PKEY_INDEX | IBV_QP_PORT | admission};
  if (is(IBV_QPS_INIT, IBV_QPS_INIT)) return Masks{0, IBV_QP_PKEY_INDEX | IBV_QP_PORT | admission};
  if (is(IBV_QPS_INIT, IBV_QPS_RTR)) {
    return Masks{path | on_rc(IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
                 IBV_QP_PKEY_INDEX | admission};
  }
  if (is(IBV_QPS_RTR, IBV_QPS_RTS)) {
    return Masks{
        IBV_QP_SQ_PSN | on_rc(IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC),
        while_sending};
  }
  if (is(IBV_QPS_RTS, IBV_QPS_RTS)) return Masks{0, while_sending};
  return std::nullopt;
}

void check_mask(ibv_qp_state from, ibv_qp_state to, int mask, Service service) {
  const std::string move = fmt::format("{} to {}", name_of(from), name_of(to));
  const auto masks = masks_for(from, to, service);
  if (to == IBV_QPS_SQD) throw CallRefused{EOPNOTSUPP, "the device has no state SQD"};
  if (!masks) throw CallRefused{EINVAL, "a queue pair cannot go from " + move};
  int unknown = mask;
  for (const Attribute& attribute : known_attributes) {
    unknown &= ~attribute.bit;
    if ((masks->required & ~mask & attribute.bit) != 0) {
      throw CallRefused{EINVAL, fmt::format("{} needs {}", move, attribute.name)};
    }
    if ((mask & ~(masks->required | masks->optional | IBV_QP_STATE) & attribute.bit) != 0) {
      throw CallRefused{EINVAL, fmt::format("{} does not take {}", move, attribute.name)};
    }
  }
  if (unknown != 0)
    throw CallRefused{EOPNOTSUPP, fmt::format("the device lacks the attributes {:#x}", unknown)};
}

void check_values(const ibv_qp_attr& asked, int mask, const Limits& limits, const Port& port) {
  const auto require = [mask](int bit, bool holds, const std::string& otherwise) {
    if ((mask & bit) != 0 && !holds) throw CallRefused{EINVAL, otherwise};
  };
  const std::string reads = fmt::format("the device allows {} READs and atomics at once", limits.max_reads);
  require(IBV_QP_PORT, asked.port_num == port_number, "the device has only port 1");
  if (const auto refusal = port.refusal(asked.ah_attr); refusal && (mask & IBV_QP_AV) != 0)
    throw CallRefused{refusal->error, refusal->reason};
  require(IBV_QP_PKEY_INDEX, asked.pkey_index == 0, "the port has only P_Key index 0");
  require(IBV_QP_PATH_MTU, asked.path_mtu >= IBV_MTU_256 && asked.path_mtu <= IBV_MTU_4096,
          "path_mtu is no MTU");
  require(IBV_QP_MAX_QP_RD_ATOMIC, asked.max_rd_atomic <= limits.max_reads, reads);
  require(IBV_QP_MAX_DEST_RD_ATOMIC, asked.max_dest_rd_atomic <= limits.max_reads, reads);
}

// Devices keep only as many bits of a timer or a count as the wire has.
constexpr unsigned timer_bits = 31;
constexpr unsigned count_bits = 7;

// 0 stands for no timer.
Nanoseconds ack_timeout_of(unsigned code) {
  return Nanoseconds(code == 0 ? std::numeric_limits<double>::infinity()
                               : std::ldexp(4096.0, static_cast<int>(code)));
}

// The codes go 0.01 ms, 0.02, 0.03, 0.04, 0.06, 0.08 and so on, and 0 stands for 32.
Nanoseconds rnr_timer_of(unsigned code) {
  const int step = code == 0 ? 32 : static_cast<int>(code);
  return Nanoseconds(10'000 * (step == 1 ? 1 : std::ldexp(step % 2 == 0 ? 1 : 1.5, step / 2)));
}

}  // namespace

std::string_view name_of(ibv_qp_state state) {
  static constexpr std::array<std::string_view, 7> names{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};
  return index_of(state) < names.size() ? names[state] : "an unknown state";
}

ibv_qp_attr modified(ibv_qp_attr attributes, const call::ModifyQp& change, Service service,
                     const Limits& limits, const Port& port) {
  const ibv_qp_state to =
      (change.mask & IBV_QP_STATE) != 0 ? change.attributes.qp_state : attributes.qp_state;
  // SRD goes through the states as UD does, and may also be given rnr_retry on its way to RTS.
  const bool is_srd = port.is_efa() && service == Service::rc;
  const bool takes_retries = is_srd && attributes.qp_state == IBV_QPS_RTR && to == IBV_QPS_RTS;
  check_mask(attributes.qp_state, to, change.mask & ~(takes_retries ? IBV_QP_RNR_RETRY : 0),
             is_srd ? Service::ud : service);
  check_values(change.attributes, change.mask, limits, port);
  for (const Attribute& attribute : known_attributes) {
    if ((change.mask & attribute.bit) == 0) continue;
    std::memcpy(reinterpret_cast<std::byte*>(&attributes) + attribute.offset,
                reinterpret_cast<const std::byte*>(&change.attributes) + attribute.offset, attribute.size);
  }
  return attributes;
}

Rights rights_in(unsigned access) {
  Rights rights;
  rights.set(Right::local_write, (access & IBV_ACCESS_LOCAL_WRITE) != 0);
  rights.set(Right::remote_write, (access & IBV_ACCESS_REMOTE_WRITE) != 0);
  rights.set(Right::remote_read, (access & IBV_ACCESS_REMOTE_READ) != 0);
  rights.set(Right::remote_atomic, (access & IBV_ACCESS_REMOTE_ATOMIC) != 0);
  rights.set(Right::bind, (access & IBV_ACCESS_MW_BIND) != 0);
  return rights;
}

model::Terms changed(model::Terms terms, const call::ModifyQp& change) {
  const ibv_qp_attr& asked = change.attributes;
  const auto has = [&](int bit) { return (change.mask & bit) != 0; };
  if (has(IBV_QP_ACCESS_FLAGS)) terms.rights = rights_in(asked.qp_access_flags);
  if (has(IBV_QP_QKEY)) terms.qkey = asked.qkey;
  if (has(IBV_QP_PATH_MTU)) terms.path_mtu = 128U << asked.path_mtu;
  if (has(IBV_QP_SQ_PSN)) terms.send_psn = asked.sq_psn & model::psn_bits;
  if (has(IBV_QP_RQ_PSN)) terms.receive_psn = asked.rq_psn & model::psn_bits;
  return terms;
}

// mlx5 takes a limit of no READs for one.
QpSpec tuned(QpSpec spec, const ibv_qp_attr& attributes) {
  spec.rnr_retry = attributes.rnr_retry & count_bits;
  spec.retry_count = attributes.retry_cnt & count_bits;
  spec.ack_timeout = ack_timeout_of(attributes.timeout & timer_bits);
  spec.rnr_timer = rnr_timer_of(attributes.min_rnr_timer & timer_bits);
  spec.max_reads = std::max<std::uint32_t>(attributes.max_rd_atomic, 1);
  spec.max_incoming_reads = std::max<std::uint32_t>(attributes.max_dest_rd_atomic, 1);
  return spec;
}

QpSpec tuned_for_srd(QpSpec spec, const call::ModifyQp& change) {
  if ((change.mask & IBV_QP_RNR_RETRY) != 0) spec.rnr_retry = change.attributes.rnr_retry & count_bits;
  return spec;
}

}  // namespace verbcheck::exec
