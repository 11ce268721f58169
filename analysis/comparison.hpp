// Simulated against measured.
#pragma once

#include "analysis/prediction.hpp"
#include "analysis/reader.hpp"
#include "analysis/results.hpp"

namespace verbcheck::analysis {

enum class Standing : std::uint8_t {
  compared,   // Two files were set side by side.
  predicted,  // The profile was not fitted to this row.
  fitted,
};
Spellings spellings(Standing);

struct ComparedRow {
  int line = 0;
  ByteCount size = 0;
  std::string variant;  // The parameters that tell it from other rows of its size: "depth=4".
  double measured = 0;
  double simulated = 0;
  Standing standing{};
  std::string bottleneck;
  bool is_undetermined = false;  // `simulated` rests on costs that the profile leaves undetermined.

  double error() const { return simulated / measured - 1; }
};

struct ComparedSweep {
  std::string source;
  std::string title;
  Metric metric{};
  std::vector<Assumption> assumptions;
  std::vector<std::string> caveats;
  std::vector<ComparedRow> rows;
};

enum class Finding : std::uint8_t {
  both,
  simulated_only,
  measured_only,  // The simulated side was one run, so this refutes nothing.
  undecided,      // Measured only, and the search cannot tell.
  forbidden,      // Measured, and a complete search did not reach it: the model is refuted.
};
Spellings spellings(Finding);

struct ComparedOutcome {
  std::string outcome;      // "x=1 y=0", or "violation assertion".
  std::uint64_t count = 0;  // How often it was measured, where that is known.
  Finding finding{};
};

struct ComparedLimit {
  std::string source;
  std::string device;
  std::string name;
  std::string reported;
  std::string in_profile;
};

struct Comparison {
  std::string simulated_name;  // "profile connectx-7", or a file.
  std::string measured_name;
  std::vector<ComparedSweep> sweeps;
  std::vector<ComparedOutcome> outcomes;
  bool judges_outcomes = false;     // The simulated side is a search.
  std::vector<std::string> doubts;  // Why the comparison cannot give a verdict.
  std::vector<ComparedLimit> limits;
  std::vector<Notice> unread;  // Rows that could not be read or paired.
  std::vector<Notice> notes;

  std::vector<ComparedRow> rows() const;
};

// The sweep, with no rows yet.
ComparedSweep start_comparing(const Sweep& sweep);

// Its rows, with nothing simulated yet.
std::vector<ComparedRow> measured_rows(const Sweep& sweep);

// If `simulate` throws Stopped, the result has the rows so far and a doubt.
Comparison compare_with_profile(const Measurements& measured, const model::Profile& profile,
                                const Simulate& simulate);

// The one that came from hardware is the measured side; if both did or neither, the first is. Throws
// InputError if they have nothing in common.
Comparison compare_files(const files::TextFile& first, const files::TextFile& second, const Hints& hints);

}  // namespace verbcheck::analysis
