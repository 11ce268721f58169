#include "cli/portability.hpp"

#include <algorithm>

#include "cli/options.hpp"
#include "model/check/portability.hpp"
#include "model/profiles/catalog.hpp"
#include "transport/support.hpp"

namespace verbcheck::cli {
namespace {

bool is_refusal(const model::Counterexample& counterexample) {
  return counterexample.violation.kind == ViolationKind::invalid_request;
}

report::ProfileVerdict verdict_on(const Program& program, const DeviceTraits& device,
                                  const model::SearchOptions& options) {
  report::ProfileVerdict verdict{.profile = device.name,
                                 .guarantees = device.guarantees,
                                 .refusals = unsupported(program.layout(), device)};
  if (!verdict.refusals.empty()) return verdict;
  const model::SearchResult result = model::search(program, device, options);
  verdict.exhaustive = result.exhaustive;
  for (const model::Counterexample& counterexample : result.findings.counterexamples) {
    const Violation& violation = counterexample.violation;
    if (is_refusal(counterexample)) {
      verdict.refusals.push_back({violation.site, violation.what()});
    } else {
      verdict.violations.push_back(violation);
    }
  }
  return verdict;
}

}  // namespace

report::Portability survey_portability(const Arguments& arguments, const Subject& subject,
                                       model::SearchOptions options) {
  options.shrink = false;
  options.enough = nullptr;

  report::Portability portability;
  portability.removed = guarantees_in(arguments, without_option);
  portability.assumed =
      (subject.scenario.assume | guarantees_in(arguments, assume_option)) - portability.removed;
  for (const std::string& name : model::shipped_profile_names()) {
    const model::Profile profile =
        model::adjusted(model::find_profile(name), portability.assumed, portability.removed);
    model::SearchOptions past_refusals = options;
    past_refusals.enough = [](const model::Findings& found) {
      return !std::ranges::all_of(found.counterexamples, is_refusal);
    };
    portability.profiles.push_back(verdict_on(subject.program(), profile.device, past_refusals));
  }
  const model::NeededGuarantees needed =
      model::needed_guarantees(subject.program(), subject.profile.device, options);
  portability.smallest_sets = needed.smallest_sets;
  portability.sets_complete = needed.complete;
  return portability;
}

}  // namespace verbcheck::cli
