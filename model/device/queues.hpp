// The state of the device's queues. Only Device changes it.
#pragma once

#include "model/device/request.hpp"
#include "model/device/ring.hpp"

namespace verbcheck::model {

struct Receive {
  ReceiveRequest work;  // With the keys that were current at the post.
  Site site = Site::none;
};

struct ReceiveQueue {
  Ring<Receive> posted;
  std::uint32_t depth = 0;
  std::uint32_t slots_used = 0;

  bool empty() const { return posted.empty(); }
  const Receive& oldest() const { return posted.front(); }
  void take_oldest() { posted.pop_front(); }
  void describe(Fingerprint& print) const;
};

struct SharedReceiveQueue {
  bool exists = false;
  SrqSpec spec;
  NodeId node{};
  std::uint32_t limit = 0;
  ReceiveQueue receives;
};

// A line of a small SEND that has arrived, and is stored at the latest by the poll that takes its completion.
struct DeferredStore {
  Target target;
  Bytes bytes;
  Rules rules;                      // Of the SEND.
  std::uint64_t first_of_send = 0;  // The number of its first store.
  bool is_short = false;            // The SEND fits in the smaller kind of completion entry.
  bool follows_line = false;        // It waits for the store before it, which is of the same SEND.
  bool is_stored = false;
  bool is_over = false;  // Without write-once, this can come after `is_stored`.
};

// The shortest kind of small SEND that a poll has copied, and whose bytes are still in a CPU's store queue.
enum class Copying : std::uint8_t { nothing, long_send, short_send };

// Verbs calls these RESET, INIT, RTR, RTS and ERR. A scenario's queue pairs skip `reset` and `receiving`.
enum class QpState : std::uint8_t { absent, reset, created, receiving, ready, error };

// What both ends of a connection must get right in ibv_modify_qp. The defaults refuse nothing and never
// change, so the state of a search, which has only those, need not describe them.
struct Terms {
  Rights rights = every_right;        // What peers may do: qp_access_flags.
  std::optional<std::uint32_t> qkey;  // Only UD and SRD have one. A request's is in SendRequest::operand.
  std::uint32_t path_mtu = 0;         // In bytes. With 0, packets are not counted.
  // The sequence numbers of the next packets.
  std::uint32_t send_psn = 0;
  std::uint32_t receive_psn = 0;
};
inline constexpr std::uint32_t psn_bits = 0xffffff;

// How a request that cannot be delivered is tried again.
struct Retries {
  Nanoseconds timer{};
  std::optional<std::uint32_t>
      waits;  // How often the timer runs before the request is given up. Unset, for ever.
};

struct QueuePair {
  QpState state = QpState::absent;
  QpSpec spec;
  Rules message_rules;  // These two follow from `spec`.
  Rules read_rules;
  NodeId node{};
  std::optional<QpId> peer;  // Unset until connected, and again once the peer is destroyed.
  Terms terms;

  // A request leaves once it and all before it have nothing pending, which can be after a reset or a destroy.
  Ring<Request> requests;
  std::uint32_t slots_used = 0;
  std::uint32_t slots_unreported = 0;  // Of unsignaled requests, for the next entry to free.
  std::uint32_t reads_in_flight = 0;

  ReceiveQueue receives;
  std::uint32_t receives_in_use = 0;       // Taken by messages that are not yet notified.
  std::optional<Receive> receive_at_risk;  // The one that a UC message has taken.
  bool owes_last_wqe_event = false;
  bool is_spent = false;               // It has been reset, on a device that cannot use it again.
  Copying copying = Copying::nothing;  // It follows from the store queues, so a fingerprint leaves it out.
  Ring<DeferredStore> deferred;        // One leaves once it and all before it are over.

  // These only spare searches through all queue pairs.
  InlineList<QpId, 1> connected_from;  // All whose peer it is, and some whose peer it was.
  std::uint32_t occupied_index = 0;    // In Device::occupied_, while it has requests.
  bool has_existed = false;

  bool is_connected() const { return state == QpState::receiving || state == QpState::ready; }
  // Each request names its responder. That is so on UD, and on EFA's SRD, which is otherwise like RC.
  bool is_connectionless() const { return spec.service == Service::ud || terms.qkey.has_value(); }
  bool takes_sends() const { return state == QpState::ready || state == QpState::error; }
  bool takes_receives() const { return state != QpState::reset; }
  Rules rules_of(Opcode opcode) const { return is_message(opcode) ? message_rules : read_rules; }
  Stages all_pending() const {
    return requests.empty() ? Stages{} : requests.back().earlier | requests.back().pending;
  }
  void describe(Fingerprint& print) const;
};

struct CqEntry {
  Completion completion;
  std::uint32_t slots = 0;  // That polling it frees.
  std::optional<SrqId> srq;
  DeferredRange deferred;  // That polling it stores.
};

enum class Arming : std::uint8_t { none, solicited, any };

struct CompletionQueue {
  bool exists = false;
  NodeId node{};
  std::uint32_t depth = 0;
  std::uint32_t users = 0;  // Send and receive queues.
  CqId channel{};           // The CQ that holds this one's events.
  Arming arming = Arming::none;
  Ring<CqEntry> entries;
  InlineList<CqId, 2> events;

  void describe(Fingerprint& print) const;
};

// Some of a node's NICs.
class NicSet {
 public:
  bool has(std::uint32_t nic) const { return std::find(nics_.begin(), nics_.end(), nic) != nics_.end(); }
  void add(std::uint32_t nic);
  void remove(std::uint32_t nic);
  std::size_t size() const { return nics_.size(); }
  const std::uint32_t* begin() const { return nics_.begin(); }
  const std::uint32_t* end() const { return nics_.end(); }

 private:
  InlineList<std::uint32_t, 1> nics_;  // Ascending.
};

struct NodeState {
  InlineList<QpId, 4> qps;  // All that have ever been created here.
  InlineList<AsyncEvent, 1> async_events;
  NicSet in_atomic;  // An atomic is between its read and its store.
  NicSet ports_down;
  std::optional<NodeId> host;  // Unset, the node is a machine of its own, as in every search.
  // A bit for the pages of each source that was ever posted here, by their id modulo 64. It only spares
  // searches.
  std::uint64_t source_pages = 0;
  bool dead = false;
};

// A NIC's store that GPU memory has not taken yet. Those of one NIC arrive in order.
struct GpuStore {
  NodeId node{};
  std::uint32_t nic = 0;
  Extent extent;
  Key key{};
  Bytes bytes;
};

}  // namespace verbcheck::model
