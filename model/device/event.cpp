#include "model/device/event.hpp"

namespace verbcheck::model {

Spellings spellings(EventKind) {
  static constexpr std::string_view names[] = {
      "fetch",          "deliver",       "place",     "notify",    "sample",        "atomic-read",
      "atomic-store",   "result",        "complete",  "refetch",   "defer",         "give-up",
      "place-again",    "lose-datagram", "lose-ack",  "lose-link", "flush-receive", "reach-gpu",
      "place-deferred", "merge-events",  "port-down", "port-up",   "drain-store",   "kill-node"};
  return names;
}

}  // namespace verbcheck::model
