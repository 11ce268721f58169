// Creating a queue pair, and taking it through the states of the verbs.
#pragma once

#include "real/device/nic.hpp"
#include "real/ranks/messages.hpp"

namespace verbcheck::real {

inline constexpr std::uint32_t datagram_qkey = 0x76626b31;

// As ibv_create_qp, but on EFA it makes SRD where `wish` asks for RC.
QpHandle create_on(const Port& port, ibv_pd* pd, ibv_qp_init_attr& wish);
inline bool is_srd(const ibv_qp& qp) { return qp.qp_type == IBV_QPT_DRIVER; }

// `wish` has the CQs, the SRQ and the context. `gather` is Layout::most_gather_entries, and counts where
// `spec` has no max_gather. Returns null, with errno, if the device refuses.
QpHandle create_queue_pair(Nic& nic, const QpSpec& spec, const Limits& limits, std::uint32_t gather,
                           ibv_qp_init_attr wish);

// What a peer needs to connect. The caller fills in the id and the state.
msg::Endpoint describe(const ibv_qp& qp, Nic& nic, const QpSpec& spec, const Limits& limits);

ibv_ah_attr route_to(const msg::Endpoint& peer, const Port& from);

// What the moves to RTR and RTS set.
ibv_qp_attr connection_attributes(const Nic& nic, const QpSpec& spec, const msg::Endpoint& own,
                                  const msg::Endpoint& peer);

void make_created(ibv_qp* qp, const Nic& nic);
void make_ready(ibv_qp* qp, const Nic& nic, const QpSpec& spec, const msg::Endpoint& own,
                const msg::Endpoint& peer);
void move_to(ibv_qp* qp, ibv_qp_state state);

}  // namespace verbcheck::real
