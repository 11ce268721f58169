#pragma once

#include "model/check/enabled_moves.hpp"

namespace verbcheck::model {

// Whether the event races with another enabled move, where one of the two covers more than a word. The
// model moves a whole line at once, which could then show.
bool is_in_wide_race(const Execution& state, const EnabledMoves& enabled, const Event& event);

// What the model leaves out, as far as the program comes near it: a few words for each, in the order of the
// table in docs/model.md.
std::vector<std::string> omissions_touched(const Program& program, const DeviceTraits& device,
                                           bool has_wide_race);

}  // namespace verbcheck::model
