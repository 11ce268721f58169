#pragma once

#include "model/check/state_graph.hpp"

namespace verbcheck::model {

// A set of states that reach each other and nothing else, all of them expanded.
struct Trap {
  StateId entry;  // The state that was found first.
  Marks marks;    // The union of the marks of its states.
};

// Leaves out a trap that has both a fully expanded state and an end. No job may be running.
std::vector<Trap> find_traps(const StateGraph& graph, std::span<const std::vector<Edge>* const> edge_lists);

}  // namespace verbcheck::model
