#pragma once

#include "exec/device/findings.hpp"
#include "model/device/event.hpp"
#include "transport/work.hpp"

namespace verbcheck::exec {

// A post, or something that a NIC did with a request, for a sequence chart.
struct RequestStep {
  double time_ns = 0;
  std::optional<model::EventKind> event;  // Unset for the post.
  Caller poster;
  std::optional<NodeId> responder;  // Its context, if there is one.
  std::uint64_t request = 0;        // Counts the run's send-queue requests from 1.
  Opcode opcode{};
  ByteCount size = 0;
  model::Span bytes;  // The part of the message that the event moved.
  Status status = Status::success;
};

// The same for what a thread did, or what happened to it.
struct ThreadEvent {
  double time_ns = 0;
  Caller caller;
  std::string text;
  std::string note;
};

}  // namespace verbcheck::exec
