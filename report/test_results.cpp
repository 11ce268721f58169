#include "report/test_results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "files/quantity.hpp"
#include "report/results.hpp"

namespace verbcheck::report {
namespace {

using files::escape_markup;
using files::Json;

// The JUnit element for the status, if it needs one.
std::string_view junit_element(TestStatus status) {
  switch (status) {
    case TestStatus::failed:
    case TestStatus::refuted: return "failure";
    case TestStatus::error:
    case TestStatus::incomplete: return "error";
    case TestStatus::skipped:
    case TestStatus::compared:
    case TestStatus::not_observed: return "skipped";
    default: return "";
  }
}

std::string painted(TestStatus status, std::string_view text, const Palette& palette) {
  const std::string_view element = junit_element(status);
  return element.empty()        ? palette.good(text)
         : element == "skipped" ? palette.notable(text)
                                : palette.bad(text);
}

double seconds(Nanoseconds time) { return std::chrono::duration<double>(time).count(); }

std::string junit_totals(std::span<const TestResult> results) {
  const auto count = [&](std::string_view element) {
    return std::ranges::count_if(results,
                                 [&](const TestResult& r) { return junit_element(r.status) == element; });
  };
  Nanoseconds time{};
  for (const TestResult& result : results) time += result.time;
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")", results.size(),
                     count("failure"), count("error"), count("skipped"), seconds(time));
}

std::string junit_case(const TestResult& result) {
  const std::string start = fmt::format(
      R"(    <testcase classname="{0}" name="{1}" file="{0}" line="{2}" time="{3:.3f}")",
      escape_markup(result.place.file), escape_markup(result.name), result.place.line, seconds(result.time));
  std::string body;
  if (const std::string_view element = junit_element(result.status); !element.empty()) {
    const std::string type = element == "skipped" ? "" : fmt::format(R"( type="{}")", name_of(result.status));
    body = fmt::format("      <{0}{1} message=\"{2}\">{3}</{0}>\n", element, type,
                       escape_markup(result.message), escape_markup(result.report));
  }
  std::string output =
      junit_element(result.status).empty() && !result.message.empty() ? result.message + "\n" : "";
  for (const std::string& warning : result.warnings) output += "warning: " + warning + "\n";
  if (!output.empty()) body += "      <system-out>" + escape_markup(output) + "</system-out>\n";
  return body.empty() ? start + "/>\n" : start + ">\n" + body + "    </testcase>\n";
}

}  // namespace

Spellings spellings(TestStatus) {
  static constexpr std::string_view names[] = {"passed",  "sampled",  "failed",       "error",   "incomplete",
                                               "skipped", "observed", "not-observed", "refuted", "compared"};
  return names;
}

Json TestResult::to_json() const {
  return Json::object({{"file", place.file},
                       {"line", place.line},
                       {"name", name},
                       {"status", name_of(status)},
                       {"message", message},
                       {"report", report},
                       {"time_ns", time.count()},
                       {"warnings", warnings}});
}

TestResult TestResult::from_json(const Json& json) {
  return {{json.at("file").get<std::string>(), json.at("line").get<int>()},
          json.at("name").get<std::string>(),
          named<TestStatus>(json.at("status").get<std::string>()).value_or(TestStatus::error),
          json.at("message").get<std::string>(),
          json.at("report").get<std::string>(),
          Nanoseconds(json.at("time_ns").get<double>()),
          json.at("warnings").get<std::vector<std::string>>()};
}

std::size_t count_of(const TestResults& results, TestStatus status) {
  return static_cast<std::size_t>(std::ranges::count(results, status, &TestResult::status));
}

bool are_all_skipped(const TestResults& results) {
  return !results.empty() && count_of(results, TestStatus::skipped) == results.size();
}

Verdict verdict_of(const TestResult& result) {
  const std::string_view element = junit_element(result.status);
  return element == "failure" ? Verdict::violation : element == "error" ? Verdict::incomplete : Verdict::pass;
}

Verdict verdict_of(const TestResults& results) {
  const auto any = [&](Verdict verdict) {
    return std::ranges::any_of(results, [&](const TestResult& r) { return verdict_of(r) == verdict; });
  };
  if (any(Verdict::violation)) return Verdict::violation;
  return any(Verdict::incomplete) || are_all_skipped(results) ? Verdict::incomplete : Verdict::pass;
}

std::string test_text(const TestResult& result, const Palette& palette) {
  const std::string status = fmt::format("{:<12}", name_of(result.status));
  std::string text = fmt::format("{} {}\n", painted(result.status, status, palette),
                                 files::printable(to_text(result.place) + "  " + result.name));
  if (!result.message.empty()) text += "  " + files::printable(result.message) + "\n";
  for (const std::string& warning : result.warnings) {
    const std::string line = files::printable(warning);
    if (result.report.find(line) == std::string::npos)
      text += fmt::format("  {}: {}\n", palette.notable("warning"), line);
  }
  if (!result.report.empty()) text += "\n" + files::printable(result.report) + "\n";
  return text;
}

std::string test_summary(const TestResults& results, Nanoseconds time, const Palette& palette) {
  std::string counts;
  for (const TestStatus status : all_of<TestStatus>()) {
    const std::size_t count = count_of(results, status);
    if (count == 0) continue;
    counts += (counts.empty() ? ": " : ", ") +
              painted(status, fmt::format("{} {}", count, name_of(status)), palette);
  }
  std::size_t warnings = 0;
  for (const TestResult& result : results) warnings += result.warnings.size();
  if (warnings > 0) counts += "; " + palette.notable(files::counted(warnings, "warning"));
  return fmt::format("\n{} in {}{}\n", files::counted(results.size(), "test"), files::format_time(time),
                     counts);
}

Json test_json(const TestResults& results) {
  Json counts = Json::object();
  for (const TestStatus status : all_of<TestStatus>()) counts[name_of(status)] = count_of(results, status);

  Json json = result_json("test", verdict_of(results));
  json["counts"] = counts;
  json["entries"] = files::list_of(results, std::mem_fn(&TestResult::to_json));
  return json;
}

std::string junit_xml(const TestResults& results) {
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"verbcheck\" {}>\n",
                  junit_totals(results));
  for (auto first = results.begin(); first != results.end();) {
    const std::string& file = first->place.file;
    const auto last =
        std::find_if(first, results.end(), [&](const TestResult& r) { return r.place.file != file; });
    xml += fmt::format("  <testsuite name=\"{}\" {}>\n", escape_markup(file), junit_totals({first, last}));
    for (; first != last; ++first) xml += junit_case(*first);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace verbcheck::report
