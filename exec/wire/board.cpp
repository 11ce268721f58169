#include "exec/wire/board.hpp"

namespace verbcheck::exec {

Board::Board(const DeviceTraits& traits)
    : guarantees_(traits.guarantees),
      features_(traits.features),
      limits_(traits.limits),
      habits_(traits.habits) {
  traits.name.copy(profile_.data(), profile_.size() - 1);
}

DeviceTraits Board::traits() const { return {profile_.data(), guarantees_, features_, limits_, habits_}; }

}  // namespace verbcheck::exec
