// The messages between ranks. A new member must also be listed in wire.cpp.
#pragma once

#include <array>
#include <variant>

#include "real/options.hpp"
#include "transport/run_result.hpp"

namespace verbcheck::real {

using Digest = std::array<std::uint8_t, 32>;
using Gid = std::array<std::uint8_t, 16>;

// A violation. Of several, the one with the most weight is closest to the cause.
struct Finding {
  enum Weight : std::uint8_t { flushed, of_thread, of_receive, of_device };

  ViolationKind kind{};
  std::string message;
  Site site = Site::none;
  Weight weight = of_thread;
};

namespace msg {

// ---- Meeting. Rank 0 speaks first, and proves itself last.

inline constexpr std::uint32_t protocol_version = 3;

struct Challenge {
  std::uint32_t version = protocol_version;
  Digest nonce{};
};

struct Proof {
  Digest nonce{};
  Digest mac{};
  Rank rank = 0;
  Rank size = 0;
  Digest description{};
};

struct Welcome {
  Digest mac{};
};

// ---- Barriers, heartbeats and failures

struct Abort {
  std::string reason;
  bool is_unsupported =
      false;  // The device cannot run the step at `site`. Nothing is wrong with the machine.
  Site site = Site::none;
};

struct Heartbeat {};
struct Meet {};

// To rank 0, the sender's own. From rank 0, those of all ranks.
struct Statements {
  std::vector<std::string> texts;
};

struct Ping {
  std::uint64_t number = 0;
};

struct Pong {
  std::uint64_t number = 0;
};

// ---- The directory

struct Buffer {
  BufferId buffer{};
  std::uint64_t address = 0;
};

struct Region {
  Key key{};
  NodeId node{};
  BufferId buffer{};
  bool current = false;
  std::vector<std::uint32_t> local_keys;  // Both have one for each NIC of the node.
  std::vector<std::uint32_t> remote_keys;
};

struct Endpoint {
  QpId qp{};
  bool exists = false;
  bool ready = false;
  Service service{};
  std::uint32_t nic = 0;
  std::uint32_t number = 0;
  std::uint32_t peer_number = 0;
  std::uint16_t lid = 0;
  Gid gid{};
  std::uint8_t mtu = 0;
  std::uint8_t incoming_reads = 0;
  std::uint64_t scratch_address = 0;
  std::uint32_t scratch_key = 0;
  std::string network;  // From Port::network.
  std::uint16_t pkey = 0;
  std::uint32_t changes = 0;  // How often the program has drained or reset it.
  // Only while it waits for its connection through librdmacm. See real/device/connection_manager.hpp.
  std::vector<std::uint8_t> cm_listener;
  std::uint64_t cm_ticket = 0;
};

// ---- The side channel. Rank 0 keeps the counts of signals.

struct SignalGiven {
  SignalId signal{};
};

struct SignalWanted {
  SignalId signal{};
};

struct SignalGranted {
  SignalId signal{};
};

struct Arrival {
  BarrierId barrier{};
};

// The threads of this queue pair's node have ended, and left it no receive.
struct Exhausted {
  QpId qp{};
  std::uint64_t receives_taken = 0;
};

struct ThreadsEnded {};
struct Settled {};
struct Stop {};

// ---- The end of a run

struct ThreadReport {
  ThreadId thread{};
  bool ended = false;
  Site site = Site::none;
  std::vector<std::int64_t> values;
  Nanoseconds time{};
  std::uint64_t requests = 0;
  std::vector<MeasureTally> tallies;
};

struct Report {
  std::vector<ThreadReport> threads;
  std::vector<Finding> findings;
  std::string cut_off;
  std::vector<Remark> in_flight;
  std::vector<Remark> warnings;
  bool reusable = false;  // Its queues are as the set-up left them.
};

struct MemoryQuery {
  Address at;
  ByteCount size = 0;
  bool compare = false;
  std::uint8_t byte = 0;
};

struct MemoryAnswer {
  std::uint64_t value = 0;
  std::string out_of_bounds;
};

struct Verdict {
  std::optional<Finding> finding;
  std::string cut_off;
  bool reusable = false;
  Nanoseconds time{};
};

}  // namespace msg

// The order is part of the protocol.
using Message =
    std::variant<msg::Challenge, msg::Proof, msg::Welcome, msg::Abort, msg::Heartbeat, msg::Meet, msg::Ping,
                 msg::Pong, msg::Buffer, msg::Region, msg::Endpoint, msg::SignalGiven, msg::SignalWanted,
                 msg::SignalGranted, msg::Arrival, msg::Exhausted, msg::ThreadsEnded, msg::Settled, msg::Stop,
                 msg::Report, msg::MemoryQuery, msg::MemoryAnswer, msg::Verdict, msg::Statements>;

inline constexpr Rank everyone = 0xffffffff;

struct Envelope {
  Rank from = 0;
  Rank to = 0;
  Message message;
};

}  // namespace verbcheck::real
