// The benchmarks of `visit`: perftest's, from the built-in scenarios, over a range of sizes.
#pragma once

#include <functional>

#include "cli/command.hpp"
#include "files/json.hpp"

namespace verbcheck::cli {

struct BenchmarkReports {
  std::function<void(files::Json result)> ran;  // As `run --json` writes it.
  std::function<void(const std::string& benchmark, const std::string& reason)> left_out;
};

// `arguments` are those of `run --backend verbs`, for one rank or two. Both ranks make the same runs. It
// returns early if the command is interrupted.
void run_benchmarks(const Arguments& arguments, std::int64_t most_iterations,
                    const BenchmarkReports& reports);

}  // namespace verbcheck::cli
