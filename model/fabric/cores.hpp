// Cores that several threads share. A thread keeps its core, also while it spins, until it sleeps or its time
// slice is over. A step is never interrupted.
#pragma once

#include <deque>

#include "model/fabric/world.hpp"

namespace verbcheck::model::fabric {

class Cores final : public AlarmHandler {
 public:
  explicit Cores(World& world);

  // The others are only for a thread that shares its core.
  bool is_shared(ThreadId thread) const { return cores_of_[index_of(thread)] != nullptr; }
  // Returns true if the thread may take a step now. Otherwise `turn` rings when it may.
  bool claim(ThreadId thread, const Alarm& turn);
  // The thread claims nothing until it is woken, so the end of its slice must take the core from it.
  void spin(ThreadId thread);
  void leave(ThreadId thread);

  void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) override;

 private:
  struct Core {
    std::optional<ThreadId> holder;
    std::optional<ThreadId> last_to_run;
    bool has_stepped = false;
    bool spinning = false;
    double slice_end = 0;
    double alarm_time = -1;
    std::deque<std::pair<ThreadId, Alarm>> waiting;
  };

  void hand_over(ThreadId any_thread);

  World& world_;
  std::map<std::pair<NodeId, std::uint32_t>, Core> cores_;
  std::vector<Core*> cores_of_;  // Null for a thread that has a core to itself.
};

}  // namespace verbcheck::model::fabric
