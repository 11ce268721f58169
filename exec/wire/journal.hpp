#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <vector>

#include "exec/wire/records.hpp"

namespace verbcheck::exec {

// A queue in shared memory from all processes to the server. There is only one, so that its order agrees
// with whatever the processes tell each other behind the server's back: a receive that was posted before a
// message over TCP comes before the SEND that the message prompts.
class Journal {
 public:
  static constexpr std::size_t capacity = 1 << 20;
  static constexpr std::size_t max_payload = capacity / 8;

  Journal();

  // Returns false if there is no room. A process that is killed in here leaves no trace.
  bool append(const Record& record, Payload payload);

  // The server's side. `end` is a position: records appended later lie beyond it.
  std::uint64_t end() const { return written_.load(); }
  bool has_before(std::uint64_t end) const { return read_.load(std::memory_order_relaxed) < end; }
  bool empty() const { return !has_before(end()); }
  Record take(std::vector<std::byte>& payload);

 private:
  void copy_in(std::uint64_t& position, Payload from);
  void copy_out(std::uint64_t& position, std::span<std::byte> to) const;

  pthread_mutex_t writers_{};
  std::atomic<std::uint64_t> written_ = 0;
  alignas(line_size) std::atomic<std::uint64_t> read_ = 0;
  alignas(line_size) std::array<std::byte, capacity> bytes_;
};

}  // namespace verbcheck::exec
