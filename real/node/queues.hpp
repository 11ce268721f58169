// The state of one node's queues. Only Node changes it.
#pragma once

#include <map>

#include "real/clock.hpp"
#include "real/device/nic.hpp"
#include "real/node/work_queue.hpp"
#include "real/ranks/messages.hpp"

namespace verbcheck::real {

// CQs that share a channel share this.
struct Channel {
  std::vector<ChannelHandle> parts;  // One for each NIC.
  std::deque<CqId> events;           // Taken from the device, but not yet by the program.
};

// A CQ belongs to one device, so with several NICs this has a part on each.
struct CompletionQueue {
  // Taken from the device, but not yet by the program.
  struct Entry {
    Completion completion;
    WorkQueue* queue = nullptr;
    std::uint32_t slots = 0;
    Site site = Site::none;
  };

  CqId id{};
  std::uint32_t depth = 0;
  std::shared_ptr<Channel> channel;
  std::vector<CqHandle> parts;
  std::vector<Entry> entries;
  std::size_t polled = 0;  // How many of `entries` the program has taken.
  std::uint64_t events_owed = 0;
  // Of the arming that is pending: its kind, and whether an entry has come that could fire it.
  bool wants_solicited = false;
  bool may_have_fired = false;

  std::size_t size() const { return entries.size() - polled; }
};

struct SharedQueue {
  SrqId id{};
  SrqSpec spec;
  std::uint32_t nic = 0;
  WorkQueue receives;
  SrqHandle handle;
};

enum class QpState : std::uint8_t { absent, created, ready, drained, failed };

// A request that has been checked and translated. Like perftest, a stream then posts the same one again and
// again. It is good until the directory changes, which it also does with the state of any queue pair.
struct PreparedRequest {
  std::uint64_t directory_version = 0;
  const op::PostSend* source = nullptr;  // The last post, if it was of this request. Only ever compared.
  SendRequest request;                   // With one segment at most.
  ibv_send_wr work{};
  std::array<ibv_sge, 2> pieces{};
};

// It outlives its handle, since entries of a destroyed queue pair can still be polled.
struct QueuePair {
  QpState state = QpState::absent;
  bool is_spent = false;  // It has been reset, and so cannot be connected again on some devices.
  QpSpec spec;
  msg::Endpoint endpoint;
  msg::Endpoint peer;  // As it was at the connect.
  WorkQueue sends;
  PreparedRequest last_request;
  WorkQueue receives;
  SharedQueue* shared = nullptr;
  std::uint64_t receives_needed = 0;  // By the requests posted here.
  std::uint64_t receives_taken = 0;   // By messages that came here.
  std::map<std::pair<std::uint16_t, Gid>, AhHandle> destinations;
  SrdDestination srd_peer;  // On EFA, from the connect on.
  QpHandle handle;
  std::unique_ptr<CmConnection> connection;  // Null unless librdmacm connects it.

  // For the end of a run.
  struct Ending {
    bool has_tail = false;
    bool settled = false;
    bool told_exhaustion = false;
    std::optional<Instant> wait_until;
  } ending;

  const WorkQueue& receive_queue() const { return shared != nullptr ? shared->receives : receives; }
};

// No device assigns these.
inline constexpr std::uint32_t invalid_device_key = 0xffffffff;
inline constexpr std::uint32_t invalid_qp_number = 0xfffffe;

}  // namespace verbcheck::real
