// Reads benchmark outputs as people keep them. The format is told from the text.
#pragma once

#include "analysis/measurements.hpp"
#include "files/text.hpp"

namespace verbcheck::analysis {

// What the user says of the files. It counts only where a file does not say.
struct Hints {
  const Benchmark* benchmark = nullptr;
  Settings settings;
  std::optional<std::string> column;  // The title of the one that holds the measurement.
};

// Depends on its arguments alone. Throws InputError if the file gives neither a row nor a device, or leaves
// open something that cannot be assumed.
Measurements read_measurements(const files::TextFile& file, const Hints& hints = {});

}  // namespace verbcheck::analysis
