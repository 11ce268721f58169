#pragma once

#include "transport/device_traits.hpp"
#include "transport/link_type.hpp"

namespace verbcheck::exec {

// `traits`, less what no device on that link offers, and with the habits that its protocol implies. The
// guarantees stay as they are.
DeviceTraits on_link(DeviceTraits traits, LinkType link);

}  // namespace verbcheck::exec
