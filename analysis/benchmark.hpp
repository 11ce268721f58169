// The benchmark programs whose output can be read, and the scenario that does what each of them does.
#pragma once

#include <span>

#include "analysis/settings.hpp"

namespace verbcheck::analysis {

enum class Tool : std::uint8_t { perftest, osu, fabtests, ucx, imb, nccl };
Spellings spellings(Tool);

struct Benchmark {
  std::string_view name;  // The program, or for ucx_perftest the test.
  Tool tool{};
  Metric metric{};
  std::string_view scenario;   // The name of a built-in scenario.
  Settings defaults;           // What the user of the program can change.
  Settings fixed;              // What the program always does.
  bool size_is_block = false;  // Of a collective: it prints one rank's part of the array, not all of it.
};

std::span<const Benchmark> benchmarks();
const Benchmark* find_benchmark(std::string_view name);

// Throws InputError at `place`, with the nearest spelling.
const Benchmark& benchmark_named(std::string_view name, const files::Place& place);

}  // namespace verbcheck::analysis
