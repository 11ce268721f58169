// compare_files: pairs the rows and the outcomes of two files.
#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>

#include "analysis/comparison.hpp"
#include "files/paths.hpp"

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
    side.measurements = measurements_in(side.results, other.is_ours() ? Metrics::all : Metrics::primary);
  }
}

// ---- Rows

// The first in the queue that `is_free`. Those before it are dropped, so each is passed over only once.
template <class Index, class Key, class Test>
auto* first_free(Index& index, const Key& key, Test is_free) {
  auto& queue = index[key];
  while (!queue.empty() && !is_free(queue.front())) queue.pop_front();
  return queue.empty() ? nullptr : queue.front();
}

// The rows of one sweep that have no partner yet.
class FreeRows {
 public:
  explicit FreeRows(const Sweep& own) : sweep(own) {
    for (const Row& row : sweep.rows) {
      by_parameters_[row.parameters].push_back(&row);
      by_size_[row.size].push_back(&row);
      left.insert(&row);
    }
  }

  const Row* take(const Row& like, bool any_size) {
    const auto is_free = [&](const Row* row) { return left.contains(row); };
    const Row* found = first_free(by_parameters_, like.parameters, is_free);
    if (!found) found = first_free(by_size_, like.size, is_free);
    if (!found && any_size && !left.empty()) found = *left.begin();
    left.erase(found);
    return found;
  }

  const Sweep& sweep;
  std::set<const Row*> left;

 private:
  std::map<Parameters, std::list<const Row*>> by_parameters_;
  std::map<ByteCount, std::list<const Row*>> by_size_;
};

class FreeSweeps {
 public:
  FreeSweeps(const Side& side, const Side& other) : by_measure_(side.is_ours() && other.is_ours()) {
    for (const Sweep& sweep : other.measurements.sweeps) ++other_counts_[sweep.metric];
    for (const Sweep& sweep : side.measurements.sweeps) {
      FreeRows* rows = &all.emplace_back(sweep);
      by_title_[{sweep.metric, sweep.title}].push_back(rows);
      by_subject_[{sweep.metric, subject_of(sweep)}].push_back(rows);
      by_metric_[sweep.metric].push_back(rows);
    }
  }

  // The most similar sweep of the same metric that has rows left. Different ones are paired only if there is
  // no other.
  FreeRows* partner_of(const Sweep& sweep) {
    const auto is_free = [](const FreeRows* rows) { return !rows->left.empty(); };
    if (FreeRows* same = first_free(by_title_, Key{sweep.metric, sweep.title}, is_free)) return same;
    if (FreeRows* like = first_free(by_subject_, Key{sweep.metric, subject_of(sweep)}, is_free)) return like;
    const bool is_only = other_counts_[sweep.metric] == 1 && by_metric_[sweep.metric].size() == 1;
    return is_only && !by_measure_ ? by_metric_[sweep.metric].front() : nullptr;
  }

  std::list<FreeRows> all;

 private:
  using Key = std::pair<Metric, std::string>;

  std::string subject_of(const Sweep& sweep) const {
    return by_measure_ ? sweep.measure : files::stem_of(sweep.scenario);
  }

  bool by_measure_;
  std::map<Key, std::list<FreeRows*>> by_title_;
  std::map<Key, std::list<FreeRows*>> by_subject_;
  std::map<Metric, std::vector<FreeRows*>> by_metric_;
  std::map<Metric, std::size_t> other_counts_;
};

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

void pair_rows(const Side& measured, const Side& simulated, Comparison& comparison) {
  FreeSweeps free(simulated, measured);
  const bool single_runs = measured.results.size() == 1 && simulated.results.size() == 1;
  for (const Sweep& sweep : measured.measurements.sweeps) {
    FreeRows* other = free.partner_of(sweep);
    ComparedSweep compared = start_comparing(sweep);
    if (other && files::stem_of(other->sweep.scenario) != files::stem_of(sweep.scenario)) {
      compared.caveats.push_back("it is set against another benchmark: " + other->sweep.title);
    }
    std::vector<ComparedRow> rows = measured_rows(sweep);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Row& row = sweep.rows[i];
      if (const Row* partner = other ? other->take(row, single_runs) : nullptr) {
        rows[i].simulated = partner->value;
        rows[i].is_undetermined = partner->is_undetermined || row.is_undetermined;
        compared.rows.push_back(std::move(rows[i]));
        note_differences(row, *partner, compared);
      } else {
        comparison.unread.push_back(unpaired(sweep, row, simulated.name));
      }
    }
    if (!compared.rows.empty()) comparison.sweeps.push_back(std::move(compared));
  }
  for (const FreeRows& rows : free.all) {
    for (const Row* row : rows.left) comparison.unread.push_back(unpaired(rows.sweep, *row, measured.name));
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

// A search is valid only for its own program. Comparing it with another would refute the model falsely.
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
