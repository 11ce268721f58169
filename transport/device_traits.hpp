// The part of a profile that can change a verdict: a device's guarantees, features, limits and habits.
#pragma once

#include <limits>
#include <string>

#include "work.hpp"

namespace verbcheck {

// Each one removes executions.
enum class Guarantee : std::uint8_t {
  delivery_order,
  write_order,
  write_once,
  line_order,
  read_order,
  completion_visibility,
  block_order,     // line-order, but only inside each aligned 128 bytes.
  gpu_order,       // GPU memory takes the NIC's stores as host memory does, with no flush.
  send_placement,  // A small SEND is in the receive buffer before its completion is polled.
};
Spellings spellings(Guarantee);
using Guarantees = EnumSet<Guarantee>;

enum class Feature : std::uint8_t {
  // A post that needs one of these, on a device without it, is an invalid-request.
  reads,
  atomics,
  fence,
  unsignaled,
  solicited,  // The flag, and arming for it.
  inline_writes,
  send_immediate,
  // A program that needs one of these is refused, before it starts, by a device without it.
  uc,
  ud,
  srq,
  out_of_order,
  gpu_memory,
  dma_ordering,    // SendFlag::last_line_last and after_earlier.
  mapped_windows,  // CPU access to another node's buffer.
  memory_windows,  // With binding and invalidation.
  // These belong to the host or the search, so only a backend can lack them.
  write_combining,
  weak_cpu,
  faults,
  remap,
};
Spellings spellings(Feature);
using Features = EnumSet<Feature>;

inline constexpr std::uint32_t unlimited = std::numeric_limits<std::uint32_t>::max();

struct Limits {
  std::uint32_t max_inline = unlimited;
  std::uint32_t max_gather = 32;
  std::uint32_t max_send_depth = unlimited;
  std::uint32_t max_recv_depth = unlimited;
  std::uint32_t max_cq_depth = unlimited;
  std::uint32_t max_reads = unlimited;
  std::uint32_t max_regions = unlimited;  // On each node.
  ByteCount max_message = ByteCount{1} << 31;
  ByteCount max_datagram = 4096;
  std::uint32_t max_send_size = unlimited;    // A longer SEND is posted, and then fails.
  std::uint32_t max_rdma_gather = unlimited;  // For READs and WRITEs, below max_gather.
  std::uint32_t max_srq_depth = unlimited;    // Below max_recv_depth.
  // A send queue's slots must fit in these bytes. Each has the header, and room for its gather list or its
  // inline data.
  std::uint32_t send_queue_bytes = unlimited;
  std::uint32_t send_slot_header = 0;

  bool operator==(const Limits&) const = default;
};

// Behaviour that verbs leaves to the device. The defaults are mlx5's.
struct Habits {
  bool frees_slots_unpolled = false;       // A slot is free once its request is complete.
  bool completes_unacknowledged = false;   // iWARP: a message's completion says only that it has left.
  bool survives_remote_errors = false;     // EFA: a refused request fails alone.
  bool keeps_entries_of_dead_qps = false;  // Reset and destroy leave the queue pair's entries in its CQs.
  bool refuses_unaligned_atomics = false;  // At the post, not in a completion.
  bool reports_remote_errors = true;       // The responder gets an asynchronous event.
  bool retries_for_ever = false;           // A retry count of 7 never runs out.
  Status bad_local_key = Status::loc_prot_err;
  Status short_receive_at_sender = Status::rem_inv_req_err;
  Status short_receive_at_receiver = Status::loc_len_err;
  Status no_receive = Status::rnr_retry_exc_err;
  bool reports_last_wqe = true;  // A failed queue pair on an SRQ raises last_wqe_reached.
  // Each ack_timeout spent waiting for a receive uses up a retry. That takes time, so only real runs show it.
  bool times_out_without_receive = false;
  bool ignores_rnr_retry = false;        // EFA: a message that finds no receive fails at once.
  bool reads_need_remote_write = false;  // iWARP: the answer to a READ arrives as a WRITE does.
  bool reuses_queue_pairs = true;        // Otherwise one that has been reset can only be destroyed.
  Status no_answer = Status::retry_exc_err;

  bool operator==(const Habits&) const = default;
};

struct DeviceTraits {
  std::string name = "rc";
  Guarantees guarantees{Guarantee::delivery_order, Guarantee::write_order, Guarantee::write_once};
  Features features{Feature::reads,
                    Feature::atomics,
                    Feature::fence,
                    Feature::unsignaled,
                    Feature::uc,
                    Feature::ud,
                    Feature::srq,
                    Feature::out_of_order,
                    Feature::gpu_memory,
                    Feature::solicited,
                    Feature::inline_writes,
                    Feature::send_immediate,
                    Feature::memory_windows};
  Limits limits;
  Habits habits;

  bool operator==(const DeviceTraits&) const = default;
};

}  // namespace verbcheck
