// What happened when, for a viewer.
#pragma once

#include <string_view>
#include <vector>

#include "transport/violation.hpp"
#include "transport/work.hpp"

namespace verbcheck::model {

// A thread works on a step, or waits in it.
struct ThreadSlice {
  ThreadId thread{};
  Site site = Site::none;
  bool waiting = false;
  Nanoseconds begin{};
  Nanoseconds end{};
};

enum class RequestPhase : std::uint8_t { posted, sending, sent, delivered, retried, stored, completed };
Spellings spellings(RequestPhase);

struct RequestMark {
  QpId qp{};
  std::uint64_t number = 0;
  RequestPhase phase{};
  Nanoseconds time{};
  NodeId node{};  // Of the layout.
  // These three are set where the phase is `posted`.
  Opcode opcode{};
  ByteCount size = 0;
  Site site = Site::none;
};

struct Timeline {
  static constexpr std::size_t most_entries = 500'000;  // Viewers slow down beyond that.

  std::vector<ThreadSlice> slices;
  std::vector<RequestMark> marks;  // In the order of time.

  bool is_full() const { return slices.size() + marks.size() >= most_entries; }
};

}  // namespace verbcheck::model
