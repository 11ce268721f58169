#pragma once

#include "harness/interpreter/frame.hpp"

namespace verbcheck::harness {

// Program::drive for one thread. Its time is part of what a run on hardware measures.
ThreadState drive(const Image& image, const Role& role, Transport& transport);

}  // namespace verbcheck::harness
