// An execution told step by step, for reports and charts.
#pragma once

#include "model/host/move.hpp"
#include "transport/run_result.hpp"

namespace verbcheck::model {

// A thread, or one direction between two NICs.
struct Actor {
  std::string name;  // "sender", "NIC a -> b"
  bool is_thread = false;
  NodeId node{};
};

struct Scene {
  std::size_t actor = 0;
  Site site = Site::none;  // The thread's step, or the post of the request.
  std::string text;        // "post WRITE #1 data", "#2 stores flag = 1"
  std::string note;        // "<- passes #1", "FAILS"
  // The earlier scene that this one follows from, for an arrow: a request's post, or the store that a load
  // saw.
  std::optional<std::size_t> cause;
};

struct Story {
  std::vector<Actor> actors;  // In the order of the chart's columns.
  std::vector<Scene> scenes;
  std::optional<Violation> violation;
  std::vector<std::string> details;  // The values involved; for a deadlock, what each thread waits for.
  std::optional<Outcome> outcome;    // If the execution came to its end.
  std::vector<Remark> warnings;
};

// The schedule asks for a move that the program and the device do not allow.
class ScheduleMismatch : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// See Execution::use_first_release_rules.
enum class ModelRules : std::uint8_t { current, first_release };

// Repeats the moves exactly. If they stop short of an end, it finds out whether that is a deadlock.
Story replay(const Program& program, const DeviceTraits& device, const Schedule& schedule,
             ModelRules rules = ModelRules::current);

// Whether the moves are possible on this device, and lead to a violation.
bool ends_in_violation(const Program& program, const DeviceTraits& device, const Schedule& schedule);

// Each guarantee that the device lacks and that, added alone, rules out this very execution.
std::vector<Guarantee> preventing_guarantees(const Program& program, const DeviceTraits& device,
                                             const Schedule& schedule);

}  // namespace verbcheck::model
