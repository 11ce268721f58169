// How the entries of `verbcheck test` ended: for people, as JSON and as JUnit.
#pragma once

#include "files/json.hpp"
#include "report/finding.hpp"
#include "report/palette.hpp"

namespace verbcheck::report {

enum class TestStatus : std::uint8_t {
  passed,
  sampled,  // It passed the random executions that its `random` key asks for.
  failed,
  error,       // Bad input.
  incomplete,  // Cut off before it was decided.
  // On real verbs only.
  skipped,
  observed,
  not_observed,
  refuted,   // The hardware did what the model forbids.
  compared,  // The device lacks a guarantee that the entry relies on. It did only what the model allows it.
};
Spellings spellings(TestStatus);

struct TestResult {
  files::Place place;
  std::string name;  // "rc-relaxed size=64: assertion"
  TestStatus status = TestStatus::passed;
  std::string message;  // One line.
  std::string report;   // Whole lines.
  Nanoseconds time{};
  std::vector<std::string> warnings;  // One line each.

  files::Json to_json() const;
  static TestResult from_json(const files::Json& json);
};
using TestResults = std::vector<TestResult>;

std::size_t count_of(const TestResults& results, TestStatus status);
bool are_all_skipped(const TestResults& results);
Verdict verdict_of(const TestResult& result);
// Incomplete if every entry was skipped, since nothing was tested then.
Verdict verdict_of(const TestResults& results);

std::string test_text(const TestResult& result, const Palette& palette);
std::string test_summary(const TestResults& results, Nanoseconds time, const Palette& palette);
files::Json test_json(const TestResults& results);
std::string junit_xml(const TestResults& results);

}  // namespace verbcheck::report
