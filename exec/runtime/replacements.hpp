// Has the loader take our libraries in place of rdma-core's, and notes what modules need that ours lack.
// All but note_unloading need `control`.
#pragma once

#include <link.h>

namespace verbcheck::exec::runtime {

// The answer to la_objsearch. It is valid until the next call.
const char* replaced_path(const char* name, unsigned stage);

bool is_replacement(const link_map& module);
bool has_loaded_replacement();
void note_loading(const link_map& module);
void note_unloading(const link_map* module);

}  // namespace verbcheck::exec::runtime
