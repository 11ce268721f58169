#pragma once

#include <memory>

#include "harness/interpreter/code.hpp"

namespace verbcheck::harness {

std::shared_ptr<const Program> interpret(Image image);

}  // namespace verbcheck::harness
