#pragma once

#include "model/check/enabled_moves.hpp"

namespace verbcheck::model {

// Whether the event races with another enabled move, where one of the two covers more than a word. The
// model moves a whole line at once, which could then show.
bool is_in_wide_race(const Execution& state, const EnabledMoves& enabled, const Event& event);

// The things that the model leaves out and that may matter to this program. Each is a few words, in the order
// of the table in docs/model.md.
std::vector<std::string> omissions_touched(const Program& program, const DeviceTraits& device,
                                           bool has_wide_race);

}  // namespace verbcheck::model
