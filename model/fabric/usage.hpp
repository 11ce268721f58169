// Where the time of a run went.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "transport/ids.hpp"
#include "transport/names.hpp"

namespace verbcheck::model {

// The kinds of bottleneck.
enum class Limiter : std::uint8_t {
  thread,
  nic,
  queue_pair,  // The pauses between its own messages.
  pcie,
  nvlink,
  memory,
  sender_link,
  receiver_link,
  incast,  // A receiver's link that several senders share.
  network_link,
  set_up,              // Connecting, registering and cold caches.
  receiver_not_ready,  // Also waiting for a peer that does not answer.
  window,
  latency,
};
Spellings spellings(Limiter);

struct ResourceUse {
  Limiter kind{};
  std::string name;  // "thread sender", "sender's link of a", "registering".
  Nanoseconds busy{};
  double use = 0;             // Its share of Usage::span, from 0 to 1.
  Nanoseconds queue_delay{};  // Of a network link: the longest that a packet found its queue to be.
};

enum class QueueKind : std::uint8_t { send, receive, shared_receive, completion };
Spellings spellings(QueueKind);

struct QueueMark {
  QueueKind kind{};
  std::string name;  // "a.ab"
  std::uint32_t depth = 0;
  std::uint32_t high_water = 0;
};

struct Bottleneck {
  Limiter kind = Limiter::latency;
  std::string name;
  std::string reason;
};

struct InjectedFault {
  std::string kind;  // As scenarios spell it.
  Nanoseconds time{};
  std::string message;
};

// What all NICs sent, headers included, in equal intervals from the start of the run. The last may be
// shorter.
struct Throughput {
  Nanoseconds interval{};
  std::vector<double> gigabits_per_second;
};

// The faults of one run, and what they cost.
struct Recovery {
  std::uint64_t seed = 0;
  std::vector<InjectedFault> faults;
  // Both are set if the run passed, and so did the one without faults.
  std::optional<Nanoseconds> time_without_faults;
  std::optional<Nanoseconds> cost;  // Below 0 if the run ended sooner, as it can when a node dies.
};

struct Usage {
  // What `resources` cover: from the start of the first measure, or the end of its warm-up, to the end of the
  // run. Without a measure, all of the run.
  Nanoseconds span{};
  Bottleneck bottleneck;
  std::vector<ResourceUse> resources;  // Those that were used, the busiest first.
  std::vector<QueueMark> queues;       // Those that were used, the fullest first.
  Throughput throughput;
  // If the program has faults: of the run that had the violation, or else of the costliest.
  std::optional<Recovery> recovery;
};

}  // namespace verbcheck::model
