#include "real/run/set_up.hpp"

namespace verbcheck::real {

void finish_connecting(const Nodes& nodes, Team& team) {
  team.meet();
  for (bool under_way = true; under_way;) {
    under_way = false;
    for (const auto& node : nodes) {
      if (node && node->advance_handshakes()) under_way = true;
    }
    team.check_health();
    if (under_way) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  team.meet();
}

}  // namespace verbcheck::real
