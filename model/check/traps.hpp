#pragma once

#include "model/check/state_graph.hpp"

namespace verbcheck::model {

// A set of states that reach each other and nothing else, all of them expanded.
struct Trap {
  StateId entry;  // The one that was found first.
  Marks marks;    // Of any of them.
};

// Those that are not both fully expanded and ending somewhere. No job may be running.
std::vector<Trap> find_traps(const StateGraph& graph, std::span<const std::vector<Edge>* const> edge_lists);

}  // namespace verbcheck::model
