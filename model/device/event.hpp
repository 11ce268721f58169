#pragma once

#include <algorithm>

#include "transport/ids.hpp"
#include "transport/names.hpp"

namespace verbcheck::model {

// The bytes from `begin` up to, and without, `end`.
struct Span {
  ByteCount begin = 0;
  ByteCount end = 0;

  ByteCount size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool overlaps(Span other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  bool contains(Span other) const { return begin <= other.begin && other.end <= end; }
  Span operator&(Span other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool operator==(const Span&) const = default;
};

// What happens without a thread doing it.
enum class EventKind : std::uint8_t {
  // The stages of a request. Event::owner is its queue pair, and Event::item its number there.
  fetch,
  deliver,
  place,
  notify,
  sample,
  atomic_read,
  atomic_store,
  result,
  complete,
  refetch,  // The source is read once more, after a lost acknowledgement.
  // Other events of a request.
  defer,    // In place of `place`: a small SEND's bytes are left for the poll. See deferred.cpp.
  give_up,  // No receive or no peer: a reliable request fails, an unreliable one is dropped.
  place_again,
  lose_datagram,
  lose_ack,
  lose_link,
  // The rest.
  flush_receive,   // owner: a queue pair in the error state.
  reach_gpu,       // owner: a node; item: which of the stores on their way to its GPUs.
  place_deferred,  // owner: the responder; item: which of its deferred stores, from the oldest.
  merge_events,    // owner: a completion channel; item: an event there that repeats an earlier one.
  port_down,       // owner: a node; item: which of its NICs.
  port_up,
  // The host's, and not the device's.
  drain_store,  // owner: a thread; item: which of its queued stores.
  kill_node,    // owner: a node.
};
Spellings spellings(EventKind);

struct Event {
  EventKind kind{};
  std::uint32_t owner = 0;
  std::uint64_t item = 0;
  // Offsets in the message, or in the queued store. Several lines stand for each in turn, upwards.
  Span bytes;

  bool operator==(const Event&) const = default;
};

constexpr bool concerns_request(EventKind kind) { return kind <= EventKind::lose_link; }

}  // namespace verbcheck::model
