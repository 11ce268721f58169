// Amazon's EFA, through efadv. It has no RC: a scenario's reliable queue pair is an SRD queue pair that
// addresses all its requests to one peer.
#pragma once

#include <optional>

#include "real/device/handles.hpp"
#include "transport/device_traits.hpp"

namespace verbcheck::real {

struct EfaAbilities {
  std::uint32_t max_send_depth = 0;
  std::uint32_t max_recv_depth = 0;
  std::uint32_t max_inline = 0;
  std::uint32_t max_rdma_size = 0;
  bool reads = false;
  bool writes = false;
  bool retries_for_receives = false;

  unsigned region_access() const;  // The flags that ibv_reg_mr takes.
};

// Empty if the device is not an EFA, or this machine has no libefa.
std::optional<EfaAbilities> query_efa(ibv_context* context);

// Corrects what the plain attributes of verbs have given.
void apply_efa(const EfaAbilities& efa, const ibv_port_attr& port, DeviceTraits& traits);

// As ibv_create_qp.
ibv_qp* create_srd(ibv_pd* pd, ibv_qp_init_attr& wish, const EfaAbilities& efa);

// SRD takes requests from anyone who knows its Q_Key. So the two ends of a connection share one of their own,
// and a queue pair that has been given a dead one's number does not get that one's messages.
std::uint32_t connection_qkey(QpId one, QpId other);

struct SrdDestination {
  ibv_ah* route = nullptr;
  std::uint32_t number = 0;
  std::uint32_t qkey = 0;
};

// As ibv_post_send, which on EFA takes only SENDs. It takes all of the chain or nothing.
int post_on_srd(ibv_qp* qp, const ibv_send_wr* chain, const SrdDestination& to);

// What a receive's `slid` is for the senders behind that handle.
std::uint16_t address_number(ibv_ah* route);

}  // namespace verbcheck::real
