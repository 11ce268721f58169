// The results of check, run and replay, for people and as JSON.
#pragma once

#include "files/json.hpp"
#include "model/check/search.hpp"
#include "report/figures.hpp"
#include "report/violation_text.hpp"

namespace verbcheck::report {

using Findings = std::vector<Finding>;

// "12 states in 3 ms, with 4 more to explore"
std::string coverage_text(const model::Progress& covered);
// "one run of 5,000 requests in 3.464 ms", or why it was cut off.
std::string run_summary(const RunResult& result, const UndeterminedFigures& undetermined);

std::string check_text(const Subject& subject, const model::SearchResult& result, const Findings& findings,
                       const TextStyle& style);
std::string run_text(const Subject& subject, const RunResult& result, const Findings& findings,
                     const TextStyle& style, const UndeterminedFigures& undetermined = {});
std::string replay_text(const Subject& subject, const model::Story& story, const Findings& findings,
                        const TextStyle& style);
std::string portability_text(const Subject& subject, const Portability& portability);

// The keys that every result begins with, and then those of `rest`.
files::Json result_json(std::string_view command, Verdict verdict,
                        const files::Json& rest = files::Json::object());

struct RunFacts {
  std::string_view backend;
  std::uint64_t seed = 0;
  bool repeated = false;
};

files::Json check_json(const Subject& subject, const model::SearchResult& result, const Findings& findings);
// Without `findings`, a violation is reported without its details and trace.
files::Json run_json(const Subject& subject, const RunResult& result, const RunFacts& facts,
                     Findings findings = {}, const UndeterminedFigures& undetermined = {});
files::Json replay_json(const Subject& subject, const model::Story& story, const Findings& findings);
files::Json portability_json(const Subject& subject, const Portability& portability);

}  // namespace verbcheck::report
