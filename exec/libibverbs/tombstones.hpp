// A destroyed object stays in memory for a long while, so that a later use of it can be named.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>

#include "exec/wire/hooks.hpp"
#include "transport/violation.hpp"

namespace verbcheck::exec {

struct Tombstone {
  enum class State : std::uint8_t { alive, dying, dead };

  std::atomic<State> state = State::alive;
  Site site = Site::none;  // Of the call that destroys it.
};

// librdmacm uses these too, so they are exported.
extern "C" {
Site verbcheck_site(ibv_context* context);
// Ends the run. `what` is such as "a queue pair".
[[noreturn]] void verbcheck_report_use(const Tombstone& tombstone, const char* verb, const char* what);
// Frees it once very many others have been buried.
void verbcheck_bury(void* object, void (*free)(void*));
}

template <class Object>
void require_alive(const Object& object, const char* verb) {
  if (object.tombstone.state == Tombstone::State::dead)
    verbcheck_report_use(object.tombstone, verb, Object::what);
}

// It must have let go of all that it holds but its memory.
template <class Object>
void bury(Object& object, Site site) {
  object.tombstone.site = site;
  object.tombstone.state = Tombstone::State::dead;
  verbcheck_bury(&object, [](void* buried) { delete static_cast<Object*>(buried); });
}

}  // namespace verbcheck::exec
