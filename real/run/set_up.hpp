// What this process holds of a layout's nodes, and the part of a set-up that needs all ranks.
#pragma once

#include "real/node/node.hpp"

namespace verbcheck::real {

// Both are by node, with nothing for the nodes of other ranks.
using NicsByNode = std::vector<std::vector<Nic>>;
using Nodes = std::vector<std::unique_ptr<Node>>;

// All ranks call it after their Connect operations. It returns once every connection that both ends have
// asked for stands, on all ranks.
void finish_connecting(const Nodes& nodes, Team& team);

}  // namespace verbcheck::real
