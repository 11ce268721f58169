// The timed engine as a Transport, for code that asks for its operations by itself.
#pragma once

#include "model/fabric/simulation.hpp"

namespace verbcheck::model {

// As simulate, but each thread is stepped as on the verbs backend: by Program::drive, on a system thread of
// its own, through a Transport. One of those runs at a time, and an operation that must wait does so in
// simulated time. The engine cannot see a driven thread's state, so one that spins for ever ends only at the
// time limit.
Simulation simulate_through_transport(const Program& program, const DeviceTraits& device, const Costs& costs,
                                      const SimulationOptions& options = {});

}  // namespace verbcheck::model
