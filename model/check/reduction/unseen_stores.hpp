#pragma once

#include "model/check/reduction/footprint.hpp"

namespace verbcheck::model {

// Takes out of `moves`, which are all that can be made in a state, the deferred stores whose bytes none of
// the others touches. Such a store commutes with those moves and is still possible after them, so it can wait
// until it makes a difference.
void put_off_unseen_stores(const Execution& state, const EnabledMoves& enabled, std::vector<Move>& moves);

}  // namespace verbcheck::model
