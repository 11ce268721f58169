// What the replacement libraries and the program's locks call, outside any signal handler.
#pragma once

#include "exec/wire/hooks.hpp"
#include "state.hpp"

namespace verbcheck::exec::runtime {

extern const Hooks hooks;

long hand_over_for_hook(const Trap& trap);

// The address that the program is to call for that function: a wrapper, or `original`.
std::uintptr_t wrapper_of(std::string_view function, std::uintptr_t original);

}  // namespace verbcheck::exec::runtime
