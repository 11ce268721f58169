// Ends a command within a second of Ctrl-C, SIGTERM or its time limit, whatever it is doing.
//
// First the flag is set, and work that looks at it ends in good order. If the command has not begun to report
// a moment later, another thread gives the report that on_stop holds, and ends the process.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "transport/ids.hpp"

namespace verbcheck::cli {

// Call it before any other thread starts, and again in a forked child. The signals stay blocked, so the
// process must not start other programs. A second Ctrl-C, over a second after the first, ends it at once.
void watch_for_stop();

// In place of watch_for_stop, for a command that takes SIGINT and SIGTERM itself. Until it does, they stay
// pending. A pending signal ends a wait for a stream, and reading then throws files::SilentInput.
void postpone_stop();
bool is_stop_pending();

// Counts from now. A forked child does not inherit the timer.
void stop_after(std::optional<Nanoseconds> limit);

// After this call, an output that nothing reads is given up when the command is stopped, or after `limit`.
// The limit also ends a wait for input, unless stop_after has set one.
void limit_waits_for_streams(std::optional<Nanoseconds> limit);
// For a command that takes the signals and watches its limit itself.
void note_stop();

const std::atomic<bool>& interrupt_flag();

// Once the flag is set: "interrupted" or "the time limit of 8 s was reached", and the signal that tells a
// forked child the same.
std::string stop_reason();
int stop_signal();

// Replaces the report. It returns the exit status, and must own its data, since the command is still running.
// With nullptr the command is left to end by itself. If the report has already begun, this never returns.
void on_stop(std::function<int()> report);

}  // namespace verbcheck::cli
