// A saved execution, with everything that its replay needs.
#pragma once

#include "files/json.hpp"
#include "model/check/story.hpp"
#include "report/subject.hpp"

namespace verbcheck::report {

inline constexpr ByteCount trace_size_limit = ByteCount{16} << 20;
inline constexpr std::size_t trace_move_limit = 500'000;

std::string trace_text(const Subject& subject, const model::Schedule& schedule,
                       const std::optional<Violation>& violation);

struct Replay {
  Subject subject;
  model::Schedule schedule;
  model::Story story;
};

// Throws InputError if the trace is damaged, which includes that its moves do not end as it says they do.
Replay replay_trace(const files::TextFile& trace);

files::Json schedule_json(const model::Schedule& schedule);
// Reads the list under the key "moves". Throws InputError.
model::Schedule schedule_from(const files::Json& json);

}  // namespace verbcheck::report
