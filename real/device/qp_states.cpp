#include "real/device/qp_states.hpp"

#include <algorithm>
#include <cmath>

namespace verbcheck::real {
namespace {

constexpr std::uint8_t hop_limit = 64;

ibv_qp_type type_of(Service service) {
  return service == Service::rc ? IBV_QPT_RC : service == Service::uc ? IBV_QPT_UC : IBV_QPT_UD;
}

// The first code that waits at least as long. From code 2, which is 20 us, every second code doubles the
// time.
std::uint8_t rnr_timer_code(Nanoseconds time) {
  for (std::uint8_t code = 1; code < 32; ++code) {
    const double tens_of_us = code == 1 ? 1 : (code % 2 == 0 ? 2 : 3) << (code / 2 - 1);
    if (tens_of_us * 10'000 >= time.count()) return code;
  }
  return 0;  // The longest.
}

// The time is 4.096 us times 2 to the code, and 0 would mean for ever.
std::uint8_t ack_timeout_code(Nanoseconds time) {
  return static_cast<std::uint8_t>(std::clamp(std::round(std::log2(time.count() / 4096)), 1.0, 31.0));
}

std::uint8_t read_limit(std::uint32_t asked, std::uint32_t most) {
  return static_cast<std::uint8_t>(std::min<std::uint32_t>(asked != 0 ? asked : most, 255));
}

}  // namespace

QpHandle create_on(const Port& port, ibv_pd* pd, ibv_qp_init_attr& wish) {
  return QpHandle(port.efa && wish.qp_type == IBV_QPT_RC ? create_srd(pd, wish, *port.efa)
                                                         : ibv_create_qp(pd, &wish));
}

QpHandle create_queue_pair(Nic& nic, const QpSpec& spec, const Limits& limits, std::uint32_t gather,
                           ibv_qp_init_attr wish) {
  const Limits& own = nic.traits().limits;
  ibv_pd* pd = nic.domain(spec.protection_domain).pd.get();
  wish.qp_type = type_of(spec.service);
  // Each entry makes every slot of the queue larger. Where the program may use any number, it gets as many as
  // the device grants, which can be fewer than it reports.
  const bool takes_any = spec.max_gather == 0 && gather == unlimited;
  for (gather = spec.max_gather != 0 ? spec.max_gather
                                     : std::min({gather, limits.max_gather, own.max_gather});
       ; gather /= 2) {
    // One more slot, for the request that shows when all others have landed.
    wish.cap = {.max_send_wr = std::min(spec.send_depth + 1, own.max_send_depth),
                .max_recv_wr = spec.srq ? 0 : std::max(spec.recv_depth, 1U),
                .max_send_sge = gather,
                .max_recv_sge = spec.srq ? 0 : gather,
                .max_inline_data = spec.max_inline};
    QpHandle qp = create_on(nic.port(), pd, wish);
    if (qp || !takes_any || gather <= 1) return qp;
  }
}

msg::Endpoint describe(const ibv_qp& qp, Nic& nic, const QpSpec& spec, const Limits& limits) {
  const Port& port = nic.port();
  const Domain& domain = nic.domain(spec.protection_domain);
  const std::uint32_t most_reads = std::min(limits.max_reads, nic.traits().limits.max_reads);
  msg::Endpoint endpoint{.service = spec.service,
                         .nic = spec.nic,
                         .number = qp.qp_num,
                         .lid = port.state.lid,
                         .mtu = static_cast<std::uint8_t>(port.mtu),
                         .incoming_reads = read_limit(spec.max_incoming_reads, most_reads),
                         .scratch_address = domain.scratch.address(),
                         .scratch_key = domain.scratch_region->rkey,
                         .network = port.network(),
                         .pkey = port.pkey};
  std::copy_n(port.gid.raw, endpoint.gid.size(), endpoint.gid.begin());
  return endpoint;
}

ibv_ah_attr route_to(const msg::Endpoint& peer, const Port& from) {
  ibv_ah_attr route{.dlid = peer.lid,
                    .sl = from.service_level.value_or(0),
                    .is_global = from.routed,
                    .port_num = from.number};
  if (!from.routed) return route;
  std::copy(peer.gid.begin(), peer.gid.end(), route.grh.dgid.raw);
  route.grh.sgid_index = from.gid_index;
  route.grh.hop_limit = hop_limit;
  route.grh.traffic_class = from.traffic_class.value_or(0);
  return route;
}

void make_created(ibv_qp* qp, const Nic& nic) {
  ibv_qp_attr wish{.qp_state = IBV_QPS_INIT,
                   .qkey = datagram_qkey,
                   .pkey_index = nic.port().pkey_index,
                   .port_num = nic.port().number};
  wish.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
  if (qp->qp_type == IBV_QPT_RC) {
    wish.qp_access_flags |= IBV_ACCESS_REMOTE_READ;
    if (nic.traits().features.has(Feature::atomics)) wish.qp_access_flags |= IBV_ACCESS_REMOTE_ATOMIC;
  }
  int mask = IBV_QP_STATE | IBV_QP_PORT |
             (qp->qp_type == IBV_QPT_UD || is_srd(*qp) ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
  if (nic.port().protocol != Protocol::iwarp) mask |= IBV_QP_PKEY_INDEX;
  require(ibv_modify_qp(qp, &wish, mask), "initialise a queue pair");
}

ibv_qp_attr connection_attributes(const Nic& nic, const QpSpec& spec, const msg::Endpoint& own,
                                  const msg::Endpoint& peer) {
  // Packet sequence numbers start at 0, so the two ends need not meet again after a reset.
  return {.qp_state = IBV_QPS_RTR,
          .path_mtu = static_cast<ibv_mtu>(std::min(own.mtu, peer.mtu)),
          .dest_qp_num = peer.number,
          .ah_attr = route_to(peer, nic.port()),
          .max_rd_atomic = read_limit(
              spec.max_reads, std::min<std::uint32_t>(peer.incoming_reads, nic.traits().limits.max_reads)),
          .max_dest_rd_atomic = own.incoming_reads,
          .min_rnr_timer = rnr_timer_code(spec.rnr_timer),
          .timeout = ack_timeout_code(spec.ack_timeout),
          .retry_cnt = spec.retry_count,
          .rnr_retry = spec.rnr_retry};
}

void make_ready(ibv_qp* qp, const Nic& nic, const QpSpec& spec, const msg::Endpoint& own,
                const msg::Endpoint& peer) {
  ibv_qp_attr wish = connection_attributes(nic, spec, own, peer);
  int receiving = IBV_QP_STATE;
  int sending = IBV_QP_STATE | IBV_QP_SQ_PSN;
  if (is_srd(*qp)) {
    wish.qkey = connection_qkey(own.qp, peer.qp);
    receiving |= IBV_QP_QKEY;
    if (nic.port().efa->retries_for_receives) sending |= IBV_QP_RNR_RETRY;
  } else if (spec.service != Service::ud) {
    receiving |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
  }
  if (qp->qp_type == IBV_QPT_RC) {
    receiving |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    sending |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  }
  if (const int error = ibv_modify_qp(qp, &wish, receiving); error != 0) {
    fail_to("connect a queue pair of " + nic.port().device +
                " (if it has no route to its peer, choose another --device or --gid-index)",
            error);
  }
  wish.qp_state = IBV_QPS_RTS;
  require(ibv_modify_qp(qp, &wish, sending), "make a queue pair ready to send");
}

void move_to(ibv_qp* qp, ibv_qp_state state) {
  ibv_qp_attr wish{.qp_state = state};
  require(ibv_modify_qp(qp, &wish, IBV_QP_STATE), "change the state of a queue pair");
}

}  // namespace verbcheck::real
