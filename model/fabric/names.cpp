#include <array>

#include "model/fabric/timeline.hpp"
#include "model/fabric/usage.hpp"

namespace verbcheck::model {

Spellings spellings(Limiter) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"thread", "nic", "queue-pair", "pcie", "nvlink", "memory", "sender-link", "receiver-link", "incast",
       "network-link", "set-up", "receiver-not-ready", "window", "latency"});
  return names;
}

Spellings spellings(QueueKind) {
  static constexpr auto names = std::to_array<std::string_view>({"send", "recv", "srq", "cq"});
  return names;
}

Spellings spellings(RequestPhase) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"posted", "sending", "sent", "delivered", "retried", "stored", "completed"});
  return names;
}

}  // namespace verbcheck::model
