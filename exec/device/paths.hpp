// Puts the addresses of verbs into the terms of the device model, which decides where they lead.
#pragma once

#include "exec/wire/port.hpp"
#include "model/device/addresses.hpp"

namespace verbcheck::exec {

// `sender` must have accepted the route.
model::Path path_of(const Port& sender, const ibv_ah_attr& route);
bool reaches(const Port& sender, const ibv_ah_attr& route, const Port& receiver);

}  // namespace verbcheck::exec
