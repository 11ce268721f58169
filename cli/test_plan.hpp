// Which entries `verbcheck test` is to run.
#pragma once

#include "cli/subject.hpp"

namespace verbcheck::cli {

inline constexpr Option shard_option{"--shard", "I/N",
                                     "Take only every Nth scenario, from the Ith on; I counts from 1"};

struct PlannedTest {
  files::Place place;
  std::string name;
  harness::Expectation entry;
  std::optional<Subject> subject;
  std::string error;  // Why there is no subject.
};

// Reads every scenario and profile. Bad input in one of them spoils only its own tests.
std::vector<PlannedTest> plan_tests(const Arguments& arguments);

// The same for the built-in litmus tests, in place of the operands.
std::vector<PlannedTest> plan_litmus_tests(const Arguments& arguments);

}  // namespace verbcheck::cli
