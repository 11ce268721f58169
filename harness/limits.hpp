// Bounds on a scenario, far above real use, so that no file can take much time or memory to load. They are
// listed in docs/language.md.
#pragma once

#include <cstddef>

namespace verbcheck::harness::limits {

inline constexpr std::size_t included_files = 256;
inline constexpr std::size_t total_text = std::size_t{8} << 20;
inline constexpr std::size_t expression_terms = 1000;
inline constexpr std::size_t expression_depth = 100;
inline constexpr std::size_t step_depth = 200;   // Through procedures too.
inline constexpr std::size_t registers = 2048;   // Variables, fields and intermediate values of one thread.
inline constexpr std::size_t objects = 200'000;  // Nodes, threads, buffers, queue pairs, ... together.
inline constexpr std::size_t instructions = 500'000;
// Each member has its name, and each call its assertions.
inline constexpr std::size_t copied_text = 64'000'000;
inline constexpr std::size_t terms = 3'000'000;
inline constexpr std::size_t bytes_per_term = 256;  // A longer word counts as several.
// Each use of a value counts once for each thread that it differs for.
inline constexpr std::size_t lanes = 20'000'000;

}  // namespace verbcheck::harness::limits
