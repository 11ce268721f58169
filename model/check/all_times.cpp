#include "model/check/all_times.hpp"

#include <fmt/core.h>

#include <utility>

#include "model/check/enabled_moves.hpp"
#include "model/check/shrink.hpp"
#include "model/check/story.hpp"

namespace verbcheck::model {
namespace {

// With sampled readings the states may be infinite. This limit applies if the user gives none.
constexpr std::uint64_t most_sampled_states = 500'000;

class TimeSearch {
 public:
  TimeSearch(const Program& program, const Program& symbolic, TimeTerms& terms, const DeviceTraits& device,
             const SearchOptions& options)
      : program_(program), symbolic_(symbolic), terms_(terms), device_(device), options_(options) {
    precision_.keeps_outcomes = observes();
  }

  SearchResult run() {
    SearchResult result;
    try {
      result = search_symbolically();
      confirm(result.findings.counterexamples);
    } catch (const InexactTime& inexact) {
      doubt_ = step_at(inexact.site) + " " + inexact.what();
    } catch (const std::runtime_error& bad_input) {
      // Symbols allow some executions that are not possible. If a real one has this error, it is thrown
      // again.
      doubt_ = fmt::format("some readings may lead to this: {}", bad_input.what());
    }
    if (doubt_) return fall_back(std::move(result.findings.counterexamples));
    if (observes() && !precision_.keeps_outcomes && result.exhaustive) add_sampled_outcomes(result);
    result.covered.elapsed = elapsed();
    return result;
  }

 private:
  bool observes() const { return !program_.layout().observed.empty(); }
  Nanoseconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

  std::string step_at(Site site) const {
    return site == Site::none ? "the scenario" : fmt::format("line {}", program_.where(site).line);
  }

  SearchOptions remaining_options() const {
    SearchOptions options = options_;
    if (options.time_limit) *options.time_limit -= elapsed();
    return options;
  }

  SearchResult search_symbolically() {
    for (;;) {
      SearchOptions options = remaining_options();
      options.shrink = false;
      const SymbolicClock clock(terms_, precision_);
      try {
        return search_once(symbolic_, device_, options, &clock);
      } catch (const NeedsPrecision& needed) {
        precision_ = needed.precision;
      }
    }
  }

  SearchResult search_by_sampling() const {
    SearchOptions options = remaining_options();
    if (!options.time_limit && !options.state_limit) options.state_limit = most_sampled_states;
    return search_once(program_, device_, options);
  }

  // The same moves with the earliest readings that they allow, and without the comparisons of times.
  std::optional<Schedule> with_real_readings(const Schedule& moves) const {
    ReadingLog log;
    Execution state(symbolic_, device_);
    state.use_symbolic_clock(SymbolicClock(terms_, precision_, &log));
    Schedule real;
    std::vector<std::size_t> reading_moves;
    try {
      for (const Move& move : moves) {
        Operation operation;
        if (const auto* step = std::get_if<ThreadStep>(&move); step != nullptr && !makes_promise(*step))
          state.next(step->thread, operation);
        const auto* choose = std::get_if<op::Choose>(&operation);
        if (std::holds_alternative<op::ReadClock>(operation)) reading_moves.push_back(real.size());
        if (choose == nullptr || !choose->compares_time()) real.push_back(move);
        state.apply(move);
      }
      EnabledMoves enabled;
      enabled.read(state, false);
      if (enabled.is_end()) state.finish();
    } catch (const Violation&) {  // NOLINT(bugprone-empty-catch): the moves are meant to end so.
    }
    const std::optional<std::vector<std::int64_t>> readings = log.solve();
    if (!readings) return std::nullopt;
    for (std::size_t i = 0; i < readings->size(); ++i) {
      std::int64_t picoseconds = 0;
      if (__builtin_mul_overflow((*readings)[i], precision_.unit, &picoseconds)) return std::nullopt;
      std::get<ThreadStep>(real[reading_moves[i]]).choice =
          picoseconds / TimeTerm::nanosecond + (picoseconds % TimeTerm::nanosecond != 0 ? 1 : 0);
    }
    return real;
  }

  std::optional<Counterexample> confirmed(const Counterexample& found) const {
    if (found.schedule.empty()) return found;
    const std::optional<Schedule> schedule = with_real_readings(found.schedule);
    try {
      const std::optional<Violation> violation =
          schedule ? replay(program_, device_, *schedule).violation : std::nullopt;
      if (!violation || violation->kind != found.violation.kind) return std::nullopt;
      const Counterexample real{*violation, schedule.value_or(Schedule{})};
      return options_.shrink ? shrink(Execution(program_, device_), real) : real;
    } catch (const ScheduleMismatch&) {
      return std::nullopt;
    }
  }

  void confirm(std::vector<Counterexample>& counterexamples) {
    for (const Counterexample& found : std::exchange(counterexamples, {})) {
      if (std::optional<Counterexample> real = confirmed(found)) {
        counterexamples.push_back(*std::move(real));
      } else {
        doubt_ =
            fmt::format("no proof was found that {} is safe at all readings", step_at(found.violation.site));
      }
    }
  }

  SearchResult fall_back(std::vector<Counterexample> known) const {
    SearchResult result = search_by_sampling();
    std::vector<Counterexample>& all = result.findings.counterexamples;
    for (Counterexample& found : known) {
      const auto is_alike = [&](const Counterexample& other) {
        return other.violation.kind == found.violation.kind;
      };
      if (std::ranges::none_of(all, is_alike)) all.push_back(std::move(found));
    }
    result.covered.elapsed = elapsed();
    if (!all.empty() || (!result.exhaustive && !result.cut_off)) return result;
    result.cut_off = fmt::format("{}only some readings of the clock were tried, since {}",
                                 result.cut_off ? *result.cut_off + ", and " : "", doubt_.value_or(""));
    result.exhaustive = false;
    result.not_modelled.clear();
    return result;
  }

  // The verdict stands, but times can have more values than a list can hold.
  void add_sampled_outcomes(SearchResult& result) const {
    result.findings.outcomes = search_by_sampling().findings.outcomes;
    if (result.findings.counterexamples.empty())
      result.not_modelled.emplace_back("outcomes at other readings of the clock");
  }

  const Program& program_;
  const Program& symbolic_;
  TimeTerms& terms_;
  const DeviceTraits& device_;
  const SearchOptions& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ClockPrecision precision_;
  std::optional<std::string> doubt_;  // Why the symbolic search has settled nothing.
};

}  // namespace

SearchResult search_all_times(const Program& program, const Program& symbolic, TimeTerms& terms,
                              const DeviceTraits& device, const SearchOptions& options) {
  return TimeSearch(program, symbolic, terms, device, options).run();
}

}  // namespace verbcheck::model
