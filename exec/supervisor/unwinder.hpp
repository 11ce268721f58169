// The stack of a thread that waits for its turn. It needs the right to read the process's memory, which an
// ancestor has, but does not trace the process.
#pragma once

#include <string>

#include "exec/wire/control.hpp"

namespace verbcheck::exec {

struct ThreadStack {
  // The function of the C library or of ours that the program has called, if it is in one.
  std::string called;
  // The program's own, as Findings::add_stack takes them.
  std::string frames;
};

ThreadStack unwind(const ThreadSlot& thread, const std::string& library_folder);

}  // namespace verbcheck::exec
