// The fuzz targets. libFuzzer drives them from libfuzzer.cpp, and replay_test.cpp repeats what it has found.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "files/input_error.hpp"

namespace verbcheck::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  // True if the parser took the bytes, and false if it refused them properly. Any exception is a finding.
  bool (*run)(std::string_view bytes);
  // Made from the project's own files, below the current folder.
  Inputs (*seeds)();
};

extern const Target expression_target, frame_target, measurements_target, profile_target, scenario_target,
    trace_target, yaml_target;

inline const Target* const targets[] = {&frame_target,   &measurements_target, &expression_target,
                                        &profile_target, &trace_target,        &scenario_target,
                                        &yaml_target};

inline void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken promise: " + promise);
}

// What `read` returns, or nothing if it refuses its input as it should: with a place and a cause.
template <class Read>
auto unless_refused(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const files::InputError& error) {
    require(!error.place.file.empty() && !error.cause.empty(),
            std::string("a refusal has a place and a cause: ") + error.what());
    return std::nullopt;
  }
}

}  // namespace verbcheck::fuzz
