#pragma once

#include "transport/hardware.hpp"

namespace verbcheck::model::fabric {

// Throws a files::InputError unless SimGrid can load the network's platform file, if it has one, and route
// between its ports, and a run follows all that it says of the network. A child process reads the file.
// Later runs on this network use what it has read, until the next call.
void check_platform_file(const Network& network, std::size_t port_count);

}  // namespace verbcheck::model::fabric
