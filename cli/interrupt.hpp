#pragma once

#include <atomic>

namespace verbcheck::cli {

// From the first call on, Ctrl-C and SIGTERM set this flag and do not end the process, so call it only for
// work that looks at the flag. Another such signal, over a second later, ends the process at once.
const std::atomic<bool>& interrupt_flag();

}  // namespace verbcheck::cli
