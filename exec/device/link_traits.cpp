#include "exec/device/link_traits.hpp"

namespace verbcheck::exec {

DeviceTraits on_link(DeviceTraits traits, LinkType link) {
  Habits& habits = traits.habits;
  if (link == LinkType::iwarp) {
    traits.features -= {Feature::uc, Feature::ud, Feature::atomics, Feature::send_immediate};
    habits.completes_unacknowledged = habits.reads_need_remote_write = true;
    habits.reuses_queue_pairs = false;
  }
  if (link == LinkType::efa) {
    traits.features -= {Feature::uc,         Feature::srq,       Feature::atomics,       Feature::fence,
                        Feature::unsignaled, Feature::solicited, Feature::memory_windows};
    habits.survives_remote_errors = habits.keeps_entries_of_dead_qps = true;
    habits.reports_remote_errors = false;
    // A SEND is one packet.
    Limits& limits = traits.limits;
    if (limits.max_send_size == unlimited)
      limits.max_send_size = static_cast<std::uint32_t>(limits.max_datagram);
  }
  return traits;
}

}  // namespace verbcheck::exec
