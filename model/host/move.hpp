#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/device/event.hpp"

namespace verbcheck::model {

// How a step on Arm takes effect.
enum class Manner : std::uint8_t {
  in_order,
  split,    // The store of an atomic, or of a full store, joins the queue.
  promise,  // The thread stays where it is, and a later store or post is made. The choice says which.
  // A promise that holds only if a compare-and-swap before it fails on a value that is yet to be stored.
  speculate,
};

// A thread performs the operation at which it is poised.
struct ThreadStep {
  ThreadId thread{};
  bool all_lines = false;  // A CPU access covers its whole range, not only the first line.
  // The reply to Choose or ReadClock; for a load on a weak CPU, how many stores it misses.
  std::uint64_t choice = 0;
  Manner manner = Manner::in_order;
  Span part;  // If not empty, these bytes of a copy go ahead of its first.

  bool operator==(const ThreadStep&) const = default;
};

constexpr bool makes_promise(const ThreadStep& step) {
  return step.manner == Manner::promise || step.manner == Manner::speculate;
}

using Move = std::variant<ThreadStep, Event>;

// With the program and the device, it determines an execution.
using Schedule = std::vector<Move>;

// The form that traces store, such as "step 1" or "place 0 2 64 128".
std::string to_text(const Move& move);
std::optional<Move> move_from_text(std::string_view text);

}  // namespace verbcheck::model
