// Names for what a System declares. They are small values: threads capture them by copy.
#pragma once

#include <array>
#include <concepts>
#include <stdexcept>
#include <type_traits>

#include "../transport/ids.hpp"

namespace verbcheck::testing {

// A place in the caller's code. It takes a std::source_location, which Clang has only from version 15.
class Where {
 public:
  Where() = default;
  template <class Location>
  requires requires(const Location& location) { location.file_name(); }
  Where(const Location& location) : file_(location.file_name()), line_(location.line()) {}

  static Where current(const char* file = __builtin_FILE(), std::uint32_t line = __builtin_LINE()) {
    return {file, line};
  }
  const char* file_name() const { return file_; }
  std::uint32_t line() const { return line_; }

 private:
  Where(const char* file, std::uint32_t line) : file_(file), line_(line) {}

  const char* file_ = "";
  std::uint32_t line_ = 0;
};

// The test is at fault, not the protocol: it is not deterministic, spins without saying so, or misuses a
// name.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A registered buffer, or a part of one.
struct Buffer {
  Address at;
  ByteCount size = 0;

  // Bounds are not checked here: leaving the buffer is a violation where the part is used.
  Buffer slice(ByteCount offset, ByteCount length) const { return {{at.buffer, at.offset + offset}, length}; }
  Buffer slot(std::uint64_t index, ByteCount length) const { return slice(index * length, length); }
};

// An unsigned little-endian number in a buffer.
struct Word {
  Address at;
  ByteCount size = word_size;
};

inline Word u8(Buffer buffer, ByteCount offset = 0) { return {buffer.slice(offset, 1).at, 1}; }
inline Word u32(Buffer buffer, ByteCount offset = 0) { return {buffer.slice(offset, 4).at, 4}; }
inline Word u64(Buffer buffer, ByteCount offset = 0) { return {buffer.slice(offset, 8).at, 8}; }

// Any integer, with its sign: every word is greater than -1.
struct Operand {
  Operand() = default;
  template <std::integral T>
  Operand(T number) : bits(static_cast<std::uint64_t>(number)) {
    if constexpr (std::is_signed_v<T>) is_negative = number < 0;
  }

  std::uint64_t bits = 0;
  bool is_negative = false;

  bool operator==(const Operand&) const = default;
};

// The orders of a word and an operand that make a condition true.
struct Relation {
  bool less = false;
  bool equal = false;
  bool greater = false;
  Operand operand;

  bool holds_for(std::uint64_t word) const {
    if (operand.is_negative || word > operand.bits) return greater;
    return word == operand.bits ? equal : less;
  }
  bool operator==(const Relation&) const = default;
};

// A question about memory. The thread learns only the answer, so executions that differ in the value alone
// are explored once.
struct Condition {
  Address at;
  ByteCount size = 0;
  Relation relation;
  bool is_fill = false;  // The word that `relation` judges is 1 if all bytes hold `byte`, and otherwise 0.
  std::uint8_t byte = 0;
};

inline Condition operator==(Word w, Operand n) { return {w.at, w.size, {false, true, false, n}}; }
inline Condition operator!=(Word w, Operand n) { return {w.at, w.size, {true, false, true, n}}; }
inline Condition operator<(Word w, Operand n) { return {w.at, w.size, {true, false, false, n}}; }
inline Condition operator<=(Word w, Operand n) { return {w.at, w.size, {true, true, false, n}}; }
inline Condition operator>(Word w, Operand n) { return {w.at, w.size, {false, false, true, n}}; }
inline Condition operator>=(Word w, Operand n) { return {w.at, w.size, {false, true, true, n}}; }

// Every byte equals the low byte of `byte`. Lines are compared upwards, one at a time.
inline Condition filled(Buffer buffer, std::uint64_t byte) {
  return {buffer.at, buffer.size, {false, true, false, 1}, true, static_cast<std::uint8_t>(byte)};
}

// One CQ, or those at the two ends of a connection. A thread gets the first that is on its node.
struct Cq {
  std::array<CqId, 2> ends{};
};

// Two queue pairs. A thread uses the first that is on its node.
struct Connection {
  std::array<QpId, 2> ends{};
  Cq send;
  Cq recv;

  // For the far end of a connection from a node to itself.
  Connection reversed() const {
    return {{ends[1], ends[0]}, {{send.ends[1], send.ends[0]}}, {{recv.ends[1], recv.ends[0]}}};
  }
};

enum class ObservableId : std::uint32_t {};

}  // namespace verbcheck::testing
