// Options that several commands share.
#pragma once

#include "cli/command.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::cli {

inline constexpr Option profile_option{"--profile", "NAME_OR_FILE",
                                       "The device: one that `verbcheck profiles` lists, or a file"};
inline constexpr Option set_option{"--set", "PARAM=VALUE", "Give a parameter another value", true};
inline constexpr Option assume_option{"--assume", "GUARANTEE", "Add a guarantee to the profile", true};
inline constexpr Option without_option{"--without", "GUARANTEE", "Take a guarantee away", true};
inline constexpr Option seed_option{"--seed", "N", "The seed of all random choices (default: 0)"};
inline constexpr Option repeat_option{"--repeat", "N", "Run N times, each a little differently"};
inline constexpr Option time_limit_option{"--time-limit", "TIME",
                                          "Stop after this much real time, such as 30s"};
inline constexpr Option jobs_option{"--jobs", "N", "Use N cores, or with 0 all of them", false, 'j'};
inline constexpr Option json_option =
    output("--json", OutputKind::result, "Write the result as JSON; with -, to standard output alone");
inline constexpr Option html_option =
    output("--html", OutputKind::page, "Write a page that needs no other file");
inline constexpr Option junit_option = output("--junit", OutputKind::junit, "Write the results as JUnit XML");
inline constexpr Option trace_option =
    output("--trace", OutputKind::trace, "Save the execution for `verbcheck replay`");

constexpr Option output_option(OutputKind kind) {
  return output("--output", kind, "The file to write; - is standard output", 'o');
}

inline constexpr const char* default_profile = "rc";

// What --assume or --without names.
Guarantees guarantees_in(const Arguments& arguments, const Option& option);

// --profile, or else the default, as --assume and --without change it.
model::Profile chosen_profile(const Arguments& arguments, const char* fallback = default_profile);

// --jobs, or else `fallback`, where 0 becomes the number of cores that this process may use.
unsigned chosen_jobs(const Arguments& arguments, unsigned fallback);

}  // namespace verbcheck::cli
