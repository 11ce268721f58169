// Handles and units. Whoever creates an object picks its id, densely from 0 and across all nodes, so an id
// means the same in every execution and on every rank.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace verbcheck {

enum class NodeId : std::uint32_t {};
enum class ThreadId : std::uint32_t {};
enum class BufferId : std::uint32_t {};
enum class QpId : std::uint32_t {};
enum class CqId : std::uint32_t {};
enum class SrqId : std::uint32_t {};
enum class WindowId : std::uint32_t {};  // A memory window. The backend picks it.
enum class SignalId : std::uint32_t {};
enum class BarrierId : std::uint32_t {};
enum class MeasureId : std::uint32_t {};

// Names a registration, for local and remote access alike. The backend picks it.
enum class Key : std::uint32_t {
  current = 0,  // In a request: whichever key the buffer has at the post.
  invalid = 0xffffffff,
};

template <class Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

template <class Id>
constexpr Id id_at(std::size_t index) {
  return static_cast<Id>(index);
}

using ByteCount = std::uint64_t;
using Nanoseconds = std::chrono::duration<double, std::nano>;

inline constexpr ByteCount line_size = 64;
inline constexpr ByteCount word_size = 8;
inline constexpr ByteCount page_size = 4096;

constexpr ByteCount rest_of_line(ByteCount offset) { return line_size - offset % line_size; }
// A word in which every byte is `byte`.
constexpr std::uint64_t repeated(std::uint8_t byte) { return byte * 0x0101010101010101U; }

// A buffer begins on a line. An offset before its start has wrapped, and so is out of bounds.
struct Address {
  BufferId buffer{};
  ByteCount offset = 0;

  bool operator==(const Address&) const = default;
};

constexpr bool fits(ByteCount offset, ByteCount size, ByteCount capacity) {
  return offset <= capacity && size <= capacity - offset;
}

}  // namespace verbcheck
