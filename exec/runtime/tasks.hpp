// The birth and the end of threads and processes.
#pragma once

#include "state.hpp"

namespace verbcheck::exec::runtime {

// Null if there is no memory.
Thread* new_thread(ThreadSlot& slot, Process* process);
// Makes the calling thread that one, and has its system calls trapped. Returns false if the kernel cannot.
bool become(Thread& thread);
bool trap_system_calls();

Result task_call(Trap& trap);
// execve.cpp
long replace_program(const Trap& trap);

}  // namespace verbcheck::exec::runtime
