#pragma once

#include "report/results.hpp"
#include "testing/engine/memoised_program.hpp"
#include "testing/result.hpp"

namespace verbcheck::testing::engine {

// Turns what a backend has found, for one system on one profile, into a report and a Result.
class Reporter {
 public:
  // Throws UsageError if there is no such profile, or it lacks what the system needs.
  Reporter(const Plan& plan, const std::string& profile, Guarantees assume, Guarantees without);
  Reporter(const Reporter&) = delete;

  const Plan& plan() const { return plan_; }
  const model::Profile& profile() const { return subject_.profile; }

  // The failure that VERBCHECK_REPLAY asks for, if it is of this system and profile, and still happens.
  std::optional<Result> replay();

  Result result_of(MemoisedProgram& program, const model::SearchResult& search);
  // `where` names a real device.
  Result result_of(const RunResult& run, const std::optional<model::Schedule>& schedule,
                   const std::string& where);

  // "file:line: message", a line for each.
  std::string text_of(const std::vector<Remark>& remarks) const;

 private:
  std::string title() const { return plan_.name + " on " + subject_.device_label(); }
  report::Finding explain(const Program& program, const Violation& violation,
                          const model::Schedule& schedule) const;
  report::Finding explain_timed(const Violation& violation, const model::Schedule& schedule) const;
  Result result_with(const report::Findings& findings, std::string report) const;
  Result::Outcome named(const Outcome& outcome) const;

  Plan plan_;
  report::Subject subject_;
  std::string preface_;
};

}  // namespace verbcheck::testing::engine
