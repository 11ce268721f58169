// compare_files: pairs the rows and the outcomes of two files.
#include <fmt/core.h>

#include <algorithm>

#include "verbcheck/analysis/comparison.hpp"
#include "verbcheck/files/paths.hpp"

namespace verbcheck::analysis {
namespace {

struct Side {
  std::string name;
  std::vector<Result> results;  // Empty for another program's output.
  Measurements measurements;

  bool is_ours() const { return !results.empty(); }

  // Hardware, then a simulated run, then a search.
  int nearness_to_hardware() const {
    if (!is_ours() || results.front().on_hardware) return 2;
    return results.front().is_search ? 0 : 1;
  }
};

void read_rows(Side& side, const files::TextFile& file, const Side& other, const Hints& hints) {
  if (!side.is_ours()) {
    side.measurements = read_measurements(file, hints);
  } else if (!other.is_ours() || !(side.results.front().is_search || other.results.front().is_search)) {
    side.measurements = measurements_in(side.results, other.is_ours() ? Metrics::all : Metrics::telling);
  }
}

// ---- Rows

// The likest sweep of the same metric that is not yet taken. Unlike ones pair only where there is no choice.
Sweep* partner_of(const Sweep& sweep, const std::vector<Sweep>& own, std::vector<Sweep>& others) {
  const bool is_only = std::ranges::count(own, sweep.metric, &Sweep::metric) == 1 &&
                       std::ranges::count(others, sweep.metric, &Sweep::metric) == 1;
  const auto likeness = [&](const Sweep& other) {
    if (other.metric != sweep.metric || other.rows.empty()) return 0;
    if (other.title == sweep.title) return 3;
    if (!sweep.measure.empty() && !other.measure.empty()) return sweep.measure == other.measure ? 2 : 0;
    if (files::stem_of(other.scenario) == files::stem_of(sweep.scenario)) return 2;
    return is_only ? 1 : 0;
  };
  const auto best = std::ranges::max_element(others, {}, likeness);
  return best != others.end() && likeness(*best) > 0 ? &*best : nullptr;
}

std::optional<Row> take_partner(const Row& row, bool any_size, std::vector<Row>& others) {
  auto found = std::ranges::find(others, row.parameters, &Row::parameters);
  if (found == others.end()) found = std::ranges::find(others, row.size, &Row::size);
  if (found == others.end() && any_size) found = others.begin();
  if (found == others.end()) return std::nullopt;
  Row partner = std::move(*found);
  others.erase(found);
  return partner;
}

void note_differences(const Row& row, const Row& partner, ComparedSweep& compared) {
  constexpr std::size_t most_caveats = 8;
  for (const auto& [name, value] : row.parameters) {
    const auto other = partner.parameters.find(name);
    if (other == partner.parameters.end() || other->second == value || name == name_of(Setting::iterations))
      continue;
    const std::string caveat =
        fmt::format("the two runs differ: {} is {} against {}", name, value, other->second);
    if (compared.caveats.size() < most_caveats && std::ranges::count(compared.caveats, caveat) == 0) {
      compared.caveats.push_back(caveat);
    }
  }
}

Notice unpaired(const Sweep& sweep, const Row& row, const std::string& other_file) {
  return {{sweep.source, row.line},
          fmt::format("this row was left out: {} has no {} of {} at {} bytes", other_file,
                      name_of(sweep.metric), sweep.title, row.size)};
}

void pair_rows(const Side& measured, Side& simulated, Comparison& comparison) {
  for (const Sweep& sweep : measured.measurements.sweeps) {
    Sweep* other = partner_of(sweep, measured.measurements.sweeps, simulated.measurements.sweeps);
    ComparedSweep compared = start_comparing(sweep);
    if (other && files::stem_of(other->scenario) != files::stem_of(sweep.scenario)) {
      compared.caveats.push_back("it is set against another benchmark: " + other->title);
    }
    const bool single_runs = measured.results.size() == 1 && simulated.results.size() == 1;
    for (const Row& row : sweep.rows) {
      if (const auto partner = other ? take_partner(row, single_runs, other->rows) : std::nullopt) {
        compared.rows.emplace_back(start_comparing(sweep, row)).simulated = partner->value;
        note_differences(row, *partner, compared);
      } else {
        comparison.unread.push_back(unpaired(sweep, row, simulated.name));
      }
    }
    if (!compared.rows.empty()) comparison.sweeps.push_back(std::move(compared));
  }
  for (const Sweep& sweep : simulated.measurements.sweeps) {
    for (const Row& row : sweep.rows) comparison.unread.push_back(unpaired(sweep, row, measured.name));
  }
}

// ---- Outcomes

std::map<std::string, std::uint64_t> endings_of(const Result& result) {
  std::map<std::string, std::uint64_t> endings;
  for (const auto& [outcome, count] : result.outcomes) {
    std::string text;
    for (const auto& [name, value] : outcome)
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
    if (!text.empty()) endings[text] = count;
  }
  for (const std::string& kind : result.violation_kinds) endings["violation " + kind] = 0;
  return endings;
}

// A search speaks only for its own program, and anything else would refute the model falsely.
void require_same_program(const Result& run, const Result& search) {
  const auto refuse = [&](const std::string& difference) {
    throw files::InputError({run.source},
                            fmt::format("{}; the outcomes of a search hold only for the scenario "
                                        "and parameters that it explored",
                                        difference));
  };
  if (files::stem_of(run.scenario) != files::stem_of(search.scenario)) {
    refuse(fmt::format("it ran {}, but {} explored {}", run.scenario, search.source, search.scenario));
  }
  for (const auto& [name, value] : run.parameters) {
    const auto other = search.parameters.find(name);
    if (other == search.parameters.end() || other->second == value) continue;
    refuse(fmt::format("{} is {} here, but {} in {}", name, value, other->second, search.source));
  }
}

bool has_violation(const Result& result, ViolationKind kind) {
  return std::ranges::count(result.violation_kinds, name_of(kind)) != 0;
}

// Why the run may show something that the search did not reach, and the model be right all the same.
std::optional<std::string> blind_spot(const Result& run, const Result& search) {
  if (!search.is_exhaustive) return "the search stopped before it could tell; run check --all";
  for (const ViolationKind kind : all_of<ViolationKind>()) {
    if (run.on_hardware && missed_by_devices.has(kind) && has_violation(search, kind))
      return fmt::format("the search ends at a {}, after which a device goes on", name_of(kind));
  }
  return std::nullopt;
}

void judge_outcomes(const Result& run, const Result& search, Comparison& comparison) {
  require_same_program(run, search);
  comparison.judges_outcomes = true;
  const std::optional<std::string> excuse = blind_spot(run, search);
  for (ComparedOutcome& outcome : comparison.outcomes) {
    if (outcome.finding != Finding::measured_only) continue;
    outcome.finding = excuse ? Finding::undecided : Finding::forbidden;
    if (excuse) comparison.doubts.push_back(fmt::format("{} was seen, and {}", outcome.outcome, *excuse));
  }
  // A device cannot tell a deadlock from a long wait, so a hang shows only as a run that was cut off.
  if (run.verdict == "incomplete" && !has_violation(search, ViolationKind::deadlock)) {
    comparison.doubts.push_back(fmt::format(
        "the run in {} was cut off, and may have hung where the search found no deadlock", run.source));
  }
}

void pair_outcomes(const Result& measured, const Result& simulated, Comparison& comparison) {
  const auto seen = endings_of(measured);
  const auto allowed = endings_of(simulated);
  for (const auto& [ending, count] : seen) {
    comparison.outcomes.push_back(
        {ending, count, allowed.contains(ending) ? Finding::both : Finding::measured_only});
  }
  for (const auto& [ending, count] : allowed) {
    if (!seen.contains(ending)) comparison.outcomes.push_back({ending, 0, Finding::simulated_only});
  }
  if (simulated.is_search && !measured.is_search) judge_outcomes(measured, simulated, comparison);
  if (!simulated.is_search &&
      std::ranges::count(comparison.outcomes, Finding::measured_only, &ComparedOutcome::finding) != 0) {
    comparison.notes.push_back({{simulated.source},
                                "a run shows only some of what the model allows; compare with "
                                "the result of check --all to judge the outcomes"});
  }
}

}  // namespace

Comparison compare_files(const files::TextFile& first, const files::TextFile& second, const Hints& hints) {
  Side measured{first.name, read_results(first)};
  Side simulated{second.name, read_results(second)};
  read_rows(measured, first, simulated, hints);
  read_rows(simulated, second, measured, hints);
  if (simulated.nearness_to_hardware() > measured.nearness_to_hardware()) std::swap(measured, simulated);

  Comparison comparison{.simulated_name = simulated.name, .measured_name = measured.name};
  for (const Side* side : {&measured, &simulated}) {
    const Measurements& found = side->measurements;
    comparison.unread.insert(comparison.unread.end(), found.unread.begin(), found.unread.end());
    comparison.notes.insert(comparison.notes.end(), found.notes.begin(), found.notes.end());
  }
  pair_rows(measured, simulated, comparison);
  if (measured.results.size() == 1 && simulated.results.size() == 1) {
    pair_outcomes(measured.results.front(), simulated.results.front(), comparison);
  }
  if (comparison.sweeps.empty() && comparison.outcomes.empty() && comparison.doubts.empty()) {
    throw files::InputError(
        fmt::format("{} and {} have no measure, size or outcome in common; to simulate what "
                    "they ran, give --profile",
                    first.name, second.name));
  }
  return comparison;
}

}  // namespace verbcheck::analysis
