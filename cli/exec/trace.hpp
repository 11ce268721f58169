// The trace of a run of `exec`: its command, its device and its decisions. The programs are not in it.
#pragma once

#include "exec/supervisor/investigation.hpp"
#include "files/json.hpp"

namespace verbcheck::cli {

struct ExecTrace {
  exec::Trial trial;
  std::vector<std::uint32_t> checkpoints;
  int blamed_status = 0;
  bool is_shrunk = false;
  bool is_minimal = false;
  Guarantees guarantees;
};

std::string exec_trace_text(const exec::Investigation& run);

// Nothing if it is another kind of trace, or no trace. Throws InputError if it is damaged.
std::optional<ExecTrace> read_exec_trace(const files::TextFile& file);

}  // namespace verbcheck::cli
