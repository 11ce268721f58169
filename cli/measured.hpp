// What `compare` and `calibrate` share: reading measured files, and simulating what they ran.
#pragma once

#include <atomic>

#include "analysis/prediction.hpp"
#include "analysis/reader.hpp"
#include "cli/command.hpp"

namespace verbcheck::cli {

inline constexpr Option benchmark_option{"--benchmark", "NAME",
                                         "What printed the files that do not say, such as ib_write_bw"};
inline constexpr Option column_option{"--column", "TITLE",
                                      "Which column holds the measurement, where several could"};
inline constexpr Option run_setting_option{
    "--set", "SETTING=VALUE", "How the files that do not say were run, such as qps=8 or unit=Gb/s", true};

analysis::Hints hints_in(const Arguments& arguments);

files::TextFile read_measured_file(const std::string& path);

// All operands, with each of our own results tied to its scenario.
analysis::Measurements read_measured(const Arguments& arguments);

// Simulates scenarios, and compiles each only once for the same parameters. Once `interrupted` is
// set, it throws analysis::Stopped.
analysis::Simulate simulator(const std::atomic<bool>* interrupted = nullptr);

}  // namespace verbcheck::cli
