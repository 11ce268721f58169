#include "model/check/story.hpp"

#include <fmt/core.h>

#include "model/check/expander.hpp"
#include "model/check/narration/narrator.hpp"

namespace verbcheck::model {
namespace {

// What comes of a state that has no move left in the schedule. Throws Violation.
std::optional<Outcome> conclusion(const Execution& state, std::vector<Extent>* loaded) {
  EnabledMoves enabled;
  enabled.read(state, false);
  if (enabled.is_end()) return state.finish(loaded);
  if (state.is_speculative()) return std::nullopt;
  if (!enabled.can_go_on() || test_for_deadlock(state).is_deadlocked) throw state.deadlock();
  return std::nullopt;
}

}  // namespace

Story replay(const Program& program, const DeviceTraits& device, const Schedule& schedule, ModelRules rules) {
  std::optional<Execution> state;
  try {
    state.emplace(program, device);
  } catch (const Violation& in_setup) {
    return {.violation = in_setup};
  }
  if (rules == ModelRules::first_release) state->use_first_release_rules();
  Narrator narrator(*state);
  std::vector<Extent> loaded_at_end;
  std::size_t made = 0;
  try {
    for (const Move& move : schedule) {
      ++made;
      if (!state->allows(move))
        throw ScheduleMismatch(fmt::format("move {}, \"{}\", is not possible there", made, to_text(move)));
      narrator.make(move);
    }
    std::optional<Outcome> outcome = conclusion(*state, &loaded_at_end);
    Story story = narrator.tell();
    if (outcome) story.warnings = state->stranded_requests();
    story.outcome = std::move(outcome);
    return story;
  } catch (const Violation& violation) {
    if (made < schedule.size() || state->is_speculative())
      throw ScheduleMismatch(fmt::format("the execution ends at move {} of {}", made, schedule.size()));
    return narrator.tell(violation, loaded_at_end);
  }
}

bool ends_in_violation(const Program& program, const DeviceTraits& device, const Schedule& schedule) {
  std::optional<Execution> state;
  try {
    state.emplace(program, device);
    for (const Move& move : schedule) {
      if (!state->allows(move)) return false;
      state->apply(move);
    }
    conclusion(*state, nullptr);
    return false;
  } catch (const Violation&) {
    return !state || !state->is_speculative();
  }
}

std::vector<Guarantee> preventing_guarantees(const Program& program, const DeviceTraits& device,
                                             const Schedule& schedule) {
  if (!ends_in_violation(program, device, schedule)) return {};
  std::vector<Guarantee> preventing;
  for (const Guarantee guarantee : all_of<Guarantee>()) {
    DeviceTraits stronger = device;
    stronger.guarantees.add(guarantee);
    if (stronger != device && !ends_in_violation(program, stronger, schedule))
      preventing.push_back(guarantee);
  }
  return preventing;
}

}  // namespace verbcheck::model
