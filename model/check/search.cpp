#include "model/check/search.hpp"

#include "model/check/all_times.hpp"
#include "model/check/full_search.hpp"
#include "model/check/omissions.hpp"
#include "model/check/random_search.hpp"
#include "model/check/shrink.hpp"

namespace verbcheck::model {

SearchResult search(const Program& program, const DeviceTraits& device, const SearchOptions& options) {
  TimeTerms terms;
  const std::unique_ptr<const Program> symbolic =
      options.random_runs == 0 ? program.with_symbolic_time(terms) : nullptr;
  return symbolic ? search_all_times(program, *symbolic, terms, device, options)
                  : search_once(program, device, options);
}

SearchResult search_once(const Program& program, const DeviceTraits& device, const SearchOptions& options,
                         const SymbolicClock* clock) {
  SearchMonitor monitor(options);
  Coverage coverage(program.site_count());
  std::optional<Execution> start;
  try {
    start.emplace(program, device, &coverage);
  } catch (const Violation& in_setup) {
    monitor.add(in_setup, {});
    return monitor.conclude({});
  }
  if (clock != nullptr) start->use_symbolic_clock(*clock);

  SearchResult result =
      monitor.conclude(options.random_runs > 0 ? search_randomly(*start, options, monitor)
                                               : search_fully(*start, options, monitor, coverage));
  for (Counterexample& found : result.findings.counterexamples) {
    if (options.shrink) found = shrink(*start, std::move(found));
  }
  if (result.exhaustive && result.findings.counterexamples.empty()) {
    result.not_modelled = omissions_touched(program, device, result.has_wide_race);
    for (const Site site : program.unreached(coverage)) {
      result.warnings.push_back({site, "no execution reaches this step: " + program.where(site).text});
    }
  }
  const std::vector<BarrierInfo>& barriers = program.layout().barriers;
  for (const BarrierInfo& barrier : barriers) {
    if (barrier.parties.size() != 1 || program.layout().threads.size() == 1) continue;
    result.warnings.push_back(
        {Site::none, "only one thread names the barrier " + barrier.name + ", so it waits for nobody"});
  }
  return result;
}

}  // namespace verbcheck::model
