// With an audit module, the loader lays out the threads' static storage before it has loaded the libraries.
// One that needs much of it, such as ThreadSanitizer or jemalloc, then fails to load. So the program is
// started again with more room, before any of its code has run. To give every program that room would
// overflow small stacks.
#pragma once

#include <link.h>

namespace verbcheck::exec::runtime {

void note_start(char** arguments, char** environment);
// For each library until note_end_of_start.
bool has_room_for(const link_map& library);
// System calls must be trapped. It returns only if it fails.
void start_again_with_room();
void note_end_of_start();

}  // namespace verbcheck::exec::runtime
