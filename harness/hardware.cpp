#include "verbcheck/harness/hardware.hpp"

namespace verbcheck::harness {
namespace {

const Form& network_form() {
  static const Form form{"a network", {}};
  return form;
}

}  // namespace

std::vector<Field> node_hardware_fields() { return {{"nics", "expression", "How many NICs the node has"}}; }

std::vector<Field> thread_placement_fields() {
  return {{"core", "expression", "The core that the thread is pinned to"}};
}

std::vector<const Form*> hardware_forms() { return {&network_form()}; }

NodeHardware read_node_hardware(const files::YamlFields& node, const Constants& constants) {
  NodeHardware hardware;
  if (const auto nics = node.optional("nics")) hardware.nic_count = constants.count(*nics, 1);
  return hardware;
}

ThreadPlacement read_thread_placement(const files::YamlFields& thread, const NodeInfo&,
                                      const Constants& constants) {
  ThreadPlacement placement;
  if (const auto core = thread.optional("core")) placement.core = constants.count(*core);
  return placement;
}

Network read_network(const files::YamlNode& network, const Layout&, const Constants&) {
  network_form().read(network);
  return {};
}

}  // namespace verbcheck::harness
