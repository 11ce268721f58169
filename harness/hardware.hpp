// The keys of a scenario that describe machines and their network.
#pragma once

#include "harness/constants.hpp"
#include "harness/form.hpp"
#include "transport/layout.hpp"

namespace verbcheck::harness {

// The keys that nodes and threads have beside those of the language.
std::vector<Field> node_hardware_fields();
std::vector<Field> thread_placement_fields();

// Every form that those keys name, and the one called "a network".
std::vector<const Form*> hardware_forms();

// These are called for each member of a group.
NodeHardware read_node_hardware(const files::YamlFields& node, const Constants& constants);
ThreadPlacement read_thread_placement(const files::YamlFields& thread, const NodeInfo& node,
                                      const Constants& constants);

// Called once the layout has its nodes.
Network read_network(const files::YamlNode& network, const Layout& layout, const Constants& constants);

}  // namespace verbcheck::harness
