// These tests are an ordinary verbs program, which runs under `verbcheck exec`.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <memory>
#include <vector>

namespace verbcheck::tests {

template <class T>
using Owned = std::unique_ptr<T, int (*)(T*)>;

inline constexpr unsigned every_access =
    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
inline constexpr std::uint32_t qkey = 0x1234;

struct EndOptions {
  ibv_qp_type type = IBV_QPT_RC;
  std::uint32_t depth = 4;
  bool shared_receives = false;
  unsigned access = every_access;
  std::uint8_t rnr_retry = 7;
  ibv_mtu path_mtu = IBV_MTU_1024;
  std::uint32_t send_psn = 0;
  std::uint16_t peer_lid = 1;
  std::uint8_t timeout = 1;
};

// A context with one of everything. Its queue pair begins in INIT.
struct End {
  explicit End(const EndOptions& chosen = {});

  int modify(ibv_qp_state state, std::uint32_t peer = 0);
  ibv_qp_state state() const;
  void connect(const End& peer);

  std::uint64_t address(std::size_t offset = 0) const {
    return reinterpret_cast<std::uintptr_t>(&bytes[offset]);
  }
  ibv_sge entry(std::size_t offset, std::uint32_t size) const {
    return {address(offset), size, region->lkey};
  }

  // These return the error of the post. Requests are signaled, and aim at the start of the peer's bytes.
  int post(ibv_wr_opcode opcode, std::vector<ibv_sge> entries, const End& peer, unsigned flags = 0);
  int post(ibv_send_wr request);
  int receive(std::vector<ibv_sge> entries, std::uint64_t id = 0);

  // These fail the test after some seconds.
  ibv_wc completion();
  ibv_async_event async_event();  // Acknowledged.

  EndOptions options;
  alignas(64) std::array<unsigned char, 1024> bytes{};
  Owned<ibv_context> context;
  Owned<ibv_pd> domain;
  Owned<ibv_mr> region;
  Owned<ibv_comp_channel> channel;
  ibv_cq_ex* extended_cq;
  Owned<ibv_cq> cq;
  Owned<ibv_srq> srq{nullptr, ibv_destroy_srq};
  Owned<ibv_qp> qp{nullptr, ibv_destroy_qp};
};

struct Pair {
  explicit Pair(const EndOptions& options = {}) : Pair(options, options) {}
  Pair(const EndOptions& for_a, const EndOptions& for_b) : a(for_a), b(for_b) {
    a.connect(b);
    b.connect(a);
  }

  End a;
  End b;
};

bool is_readable(int descriptor, int timeout_ms);
inline constexpr int patience_ms = 10'000;

}  // namespace verbcheck::tests
