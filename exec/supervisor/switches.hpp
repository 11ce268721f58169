// Where the seed switches a thread out, and for how long. As in PCT, a run has few switches and long ones,
// and they fall mostly on a thread's first points, where connections are made and races begin.
#pragma once

#include "exec/supervisor/threads.hpp"

namespace verbcheck::exec {

struct Switch {
  model::ChoiceKey key;
  Time delay_ns = 0;
};

class Switches {
 public:
  Switches(model::Chooser& chooser, std::uint64_t seed);

  // For a new thread, and again when its process first uses the library. Shells and launchers are left alone.
  void begin(Thread& thread) const;
  // For a thread that has stopped at a point. Sets the next one, and says whether it is switched out at this
  // one.
  std::optional<Switch> at_point(Thread& thread);

 private:
  model::Chooser& chooser_;
  double probability_;
};

}  // namespace verbcheck::exec
