// What is asked for when a buffer, a region or a queue is created.
#pragma once

#include <optional>

#include "enum_set.hpp"
#include "ids.hpp"
#include "names.hpp"

namespace verbcheck {

enum class MemoryKind : std::uint8_t { host, gpu };
Spellings spellings(MemoryKind);

struct BufferSpec {
  ByteCount size = 0;
  std::uint8_t fill = 0;
  std::optional<std::uint64_t> value;  // The first word, stored after the fill and cut to fit.
  MemoryKind memory = MemoryKind::host;
  // These change only the timing.
  std::uint32_t location = 0;  // Which of the node's GPUs, or for host memory which socket.
  ByteCount page = page_size;
  bool cold = false;  // The first use pays for cache misses.

  bool is_window = false;  // Other nodes' CPUs may map it.

  bool operator==(const BufferSpec&) const = default;
};

enum class Right : std::uint8_t { local_write, remote_write, remote_read, remote_atomic, bind };
Spellings spellings(Right);
using Rights = EnumSet<Right>;
inline constexpr Rights every_right{Right::local_write, Right::remote_write, Right::remote_read,
                                    Right::remote_atomic, Right::bind};

struct RegionSpec {
  Address at;
  ByteCount size = 0;
  Rights rights = every_right;
  bool relaxed = false;  // IBV_ACCESS_RELAXED_ORDERING
  std::uint32_t protection_domain = 0;

  bool operator==(const RegionSpec&) const = default;
};

// A registration pins the whole pages that it touches.
constexpr ByteCount pinned_by(const RegionSpec& spec) {
  if (spec.size == 0) return 0;
  return ((spec.at.offset + spec.size - 1) / page_size - spec.at.offset / page_size + 1) * page_size;
}

// Type 1 serves its protection domain until it is bound anew. Type 2 serves only the queue pair that bound
// it, until it is invalidated.
enum class WindowType : std::uint8_t { type_1 = 1, type_2 };

struct WindowSpec {
  WindowType type = WindowType::type_2;
  std::uint32_t protection_domain = 0;

  bool operator==(const WindowSpec&) const = default;
};

struct CqSpec {
  std::uint32_t depth = 0;
  std::optional<CqId> channel_of;  // Shares the completion channel of this earlier CQ, which has its own.

  bool operator==(const CqSpec&) const = default;
};

struct SrqSpec {
  std::uint32_t depth = 0;
  std::uint32_t protection_domain = 0;

  bool operator==(const SrqSpec&) const = default;
};

enum class Service : std::uint8_t { rc, uc, ud };
Spellings spellings(Service);

// When a connection's set-up time is paid. It changes only the timing.
enum class Establish : std::uint8_t { beforehand, at_start, on_first_use };
Spellings spellings(Establish);

inline constexpr std::uint8_t retry_for_ever = 7;

struct QpSpec {
  Service service = Service::rc;
  CqId send_cq{};
  CqId recv_cq{};
  std::optional<SrqId> srq;
  std::uint32_t send_depth = 16;
  std::uint32_t recv_depth = 16;
  std::uint32_t max_inline = 32;
  // For these three, 0 asks for the device's limit.
  std::uint32_t max_gather = 0;
  std::uint32_t max_reads = 0;           // max_rd_atomic
  std::uint32_t max_incoming_reads = 0;  // max_dest_rd_atomic
  std::uint8_t rnr_retry = retry_for_ever;
  std::uint8_t retry_count = 6;
  Nanoseconds rnr_timer{10'000};    // How long this end tells a sender to wait when it has no receive.
  Nanoseconds ack_timeout{67.1e6};  // How long this end waits before it sends again.
  bool out_of_order = false;        // mlx5's out-of-order data placement.
  std::uint32_t nic = 0;            // Which of the node's NICs.
  std::uint32_t protection_domain = 0;
  Establish establish = Establish::beforehand;

  bool operator==(const QpSpec&) const = default;
};

}  // namespace verbcheck
