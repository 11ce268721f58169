// A failing execution, saved so that VERBCHECK_REPLAY can repeat it.
#pragma once

#include "model/host/move.hpp"

namespace verbcheck::testing::engine {

// `title` tells the runs of a test program apart. Returns the path, or nothing if no cache folder can be
// written.
std::string save_schedule(const std::string& title, const model::Schedule& schedule);

// The shell command that runs this program again with that file.
std::string replay_command(const std::string& path);

struct SavedSchedule {
  std::string path;
  model::Schedule schedule;
};

// What VERBCHECK_REPLAY names, if that was saved under this title. Throws files::InputError for a bad file.
std::optional<SavedSchedule> schedule_to_replay(const std::string& title);

}  // namespace verbcheck::testing::engine
