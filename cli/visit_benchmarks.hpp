// The benchmarks of `visit`: perftest's, from the built-in scenarios, over a range of sizes.
#pragma once

#include <functional>

#include "cli/command.hpp"
#include "files/json.hpp"

namespace verbcheck::cli {

// Why a benchmark did not reach its largest size.
enum class Shortfall : std::uint8_t { refusal, cut_off, violation };

struct BenchmarkReports {
  std::function<void(files::Json result)> ran;  // As `run --json` writes it.
  std::function<void(const std::string& benchmark, Shortfall, const std::string& reason)> stopped;
};

// They must be the same on both ranks.
struct BenchmarkLimits {
  std::int64_t iterations = 0;
  std::int64_t message_size = 0;
  std::int64_t send_size = 0;
};

// `arguments` are those of `run --backend verbs`, for one rank or two. Both ranks make the same runs. It
// returns early if the command is interrupted.
void run_benchmarks(const Arguments& arguments, const BenchmarkLimits& limits,
                    const BenchmarkReports& reports);

}  // namespace verbcheck::cli
