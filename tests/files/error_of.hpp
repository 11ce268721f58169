#pragma once

#include <functional>
#include <string>

#include "verbcheck/files/input_error.hpp"

namespace verbcheck::tests {

inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const files::InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace verbcheck::tests
