#include "transport/program.hpp"

namespace verbcheck {

ThreadState Program::drive(ThreadId thread, Transport& transport) const {
  ThreadState state = start(thread, nullptr);
  Operation operation;
  while (!state.ended()) {
    next(thread, state, operation);
    resume(thread, state, transport.complete(operation, site(thread, state)), nullptr);
  }
  return state;
}

}  // namespace verbcheck
