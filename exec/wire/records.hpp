// What the library tells the server without waiting. Each record is followed by a payload.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "exec/wire/calls.hpp"
#include "transport/work.hpp"

namespace verbcheck::exec {

// What a source held when it was posted, so that the server can tell whether it has changed.
struct SourcePrint {
  void add(std::span<const std::byte> entry);  // Each gather entry in turn.

  std::uint64_t hash = 0;
  std::uint64_t stores_before = 0;  // Board::stores
  bool taken = false;
};

namespace record {

// The range of a bind, which begins at Send::remote_address.
struct Binding {
  ByteCount size = 0;
  std::uint32_t region_key = 0;
  unsigned access = 0;
};

// The payload is the gather list, or the inline data.
struct Send {
  Handle qp{};
  Site site = Site::none;
  std::uint64_t id = 0;
  Opcode opcode{};
  EnumSet<SendFlag> flags;
  std::uint32_t immediate = 0;
  std::uint32_t remote_key = 0;  // Also the key to bind or to invalidate.
  std::uint64_t remote_address = 0;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  Handle destination{};  // These three are for UD and SRD.
  std::uint32_t qkey = 0;
  ibv_ah_attr route{};
  bool has_next = false;  // In the same chain, which rings one doorbell.
  SourcePrint source;
  Binding binding;
};

// The payload is the scatter list.
struct Receive {
  QueueKind kind{};
  Handle queue{};
  Site site = Site::none;
  std::uint64_t id = 0;
};

struct Polled {
  Handle cq{};
  std::uint32_t count = 0;
};

// The payload has a line for each frame, from the innermost: a hexadecimal offset, a space and a file.
struct Stack {
  Site site = Site::none;
};

// The library has failed a call by itself. The payload says which, and why.
struct Refused {
  std::uint32_t context = 0;
  Site site = Site::none;
};

// A call has been made with an object that is destroyed. The payload says which.
struct Misuse {
  std::uint32_t context = 0;
  Site site = Site::none;
  Site destroyed_at = Site::none;
};

}  // namespace record

using Record = std::variant<record::Send, record::Receive, record::Polled, record::Stack, record::Refused,
                            record::Misuse>;
using Payload = std::span<const std::byte>;

// Gather entries lie in `memory`. Inline data is the whole of `inline_data`.
SendRequest request_of(const record::Send& send, Payload payload, BufferId memory, BufferId inline_data);
ReceiveRequest request_of(const record::Receive& receive, Payload payload, BufferId memory);

// A mistake that mlx5's provider passes on unchecked, so that the request completes with an error.
struct Malformation {
  Status status{};
  std::string reason;
};
std::optional<Malformation> malformation_of(const SendRequest& request, Service service);

// To a program 0 is a key like any other, and a bad one.
constexpr Key key_of(std::uint32_t key) { return key == 0 ? Key::invalid : static_cast<Key>(key); }

}  // namespace verbcheck::exec
