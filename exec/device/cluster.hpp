#pragma once

#include "exec/wire/port.hpp"
#include "files/text.hpp"
#include "transport/layout.hpp"

namespace verbcheck::exec {

// The machines that the processes seem to run on. Each NIC is a device with one port.
struct Cluster {
  std::vector<NodeInfo> nodes = alike_nodes(1, 1);  // Only names and hardware are used.
  Network network;  // A platform file must have passed model::fabric::check_platform_file.
  LinkType link = LinkType::infiniband;
  std::optional<ByteCount> memlock;      // What each process may pin.
  std::vector<files::TextFile> sources;  // The files that the nodes and the network come from, if any.

  static std::vector<NodeInfo> alike_nodes(std::uint32_t count, std::uint32_t nics) {
    std::vector<NodeInfo> alike(count, {.hardware = {.nic_count = nics}});
    for (std::uint32_t i = 0; i < count; ++i) alike[i].name = "node " + std::to_string(i);
    return alike;
  }
};

}  // namespace verbcheck::exec
