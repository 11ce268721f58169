// What a device says of itself where it is not on InfiniBand or RoCE.
#pragma once

#include "objects.hpp"

namespace verbcheck::exec {

// Each changes what the others would report.
void adapt_to_link(ibv_device& device, LinkType link);
void adapt_to_link(ibv_device_attr& attributes, LinkType link);
void adapt_to_link(ibv_port_attr& attributes, const Context& context);

}  // namespace verbcheck::exec
