// Every value of a scenario is a 64-bit integer. This is how the other things are written as one.
#pragma once

#include <optional>
#include <string_view>

#include "transport/ids.hpp"

namespace verbcheck::harness {

// What is known of a value before anything runs. What a variable or memory holds is unknown.
enum class Type : std::uint8_t {
  unknown,
  number,
  time,
  rate,
  address,
  node,
  thread,
  signal,
  qp,
  cq,
  srq,
  status,
  opcode,
  event_kind,
};

// "an address".
std::string_view describe(Type type);

inline constexpr std::int64_t picoseconds_per_ns = 1000;

// Buffers lie so far apart that no offset of a sane size leads from one into another.
inline constexpr int buffer_shift = 40;
inline constexpr std::int64_t largest_buffer = std::int64_t{1} << (buffer_shift - 2);

constexpr std::int64_t start_of(BufferId buffer) {
  return static_cast<std::int64_t>(index_of(buffer) + 1) << buffer_shift;
}

constexpr std::optional<BufferId> nearest_buffer(std::int64_t address, std::size_t buffer_count) {
  const std::uint64_t half_a_gap = std::uint64_t{1} << (buffer_shift - 1);
  const std::uint64_t index = ((static_cast<std::uint64_t>(address) + half_a_gap) >> buffer_shift) - 1;
  if (index >= buffer_count) return std::nullopt;
  return id_at<BufferId>(index);
}

constexpr Address address_in(BufferId buffer, std::int64_t address) {
  return {buffer, static_cast<ByteCount>(address) - static_cast<ByteCount>(start_of(buffer))};
}

// Queues count from 1, so that a variable that was never set is none of them.
template <class Id>
constexpr std::int64_t handle_of(Id id) {
  return static_cast<std::int64_t>(index_of(id)) + 1;
}

template <class Id>
constexpr std::optional<Id> from_handle(std::int64_t handle, std::size_t count) {
  if (handle < 1 || static_cast<std::size_t>(handle) > count) return std::nullopt;
  return id_at<Id>(handle - 1);
}

}  // namespace verbcheck::harness
