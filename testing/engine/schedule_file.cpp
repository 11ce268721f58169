#include "testing/engine/schedule_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "files/cache.hpp"
#include "files/escape.hpp"
#include "files/json.hpp"
#include "report/trace.hpp"

namespace verbcheck::testing::engine {
namespace {

using files::InputError;
using files::Json;

constexpr const char* replay_variable = "VERBCHECK_REPLAY";
constexpr int schedule_format = 1;

std::string file_name_for(std::string title, const std::string& text) {
  constexpr std::size_t longest_stem = 100;
  std::ranges::replace_if(
      title, [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; }, '-');
  const auto digest = static_cast<std::uint32_t>(std::hash<std::string>{}(text));
  return fmt::format("{}-{:08x}.schedule.json", title.substr(0, longest_stem), digest);
}

std::optional<model::Schedule> schedule_in(const Json& json, const std::string& title) {
  if (!json.contains("run")) throw InputError("this is not a schedule that a failing C++ test has saved");
  if (const std::int64_t format = files::integer_at(json, "format"); format != schedule_format) {
    throw InputError(
        fmt::format("it has format {}, and this verbcheck reads format {}", format, schedule_format));
  }
  if (files::text_at(json, "run") != title) return std::nullopt;
  return report::schedule_from(json);
}

}  // namespace

std::string save_schedule(const std::string& title, const model::Schedule& schedule) {
  const std::string text = files::json_text(
      {{"format", schedule_format}, {"run", title}, {"moves", report::schedule_json(schedule)}});
  if (text.size() > report::trace_size_limit) return "";
  return files::write_to_cache(file_name_for(title, text), text).value_or("");
}

std::string replay_command(const std::string& path) {
  std::string command = fmt::format("{}={}", replay_variable, files::shell_word(path));
  std::ifstream words("/proc/self/cmdline");
  for (std::string word; std::getline(words, word, '\0');) command += " " + files::shell_word(word);
  return command;
}

std::optional<SavedSchedule> schedule_to_replay(const std::string& title) {
  const char* path = std::getenv(replay_variable);
  if (path == nullptr || *path == '\0') return std::nullopt;
  const Json json = files::parse_json(files::read_text(path, report::trace_size_limit));
  try {
    std::optional<model::Schedule> schedule = schedule_in(json, title);
    return schedule ? std::optional(SavedSchedule{path, std::move(*schedule)}) : std::nullopt;
  } catch (const InputError& error) {
    throw InputError({path}, error.cause);
  }
}

}  // namespace verbcheck::testing::engine
