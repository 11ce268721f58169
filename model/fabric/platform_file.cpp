#include "model/fabric/platform_file.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "files/ascii.hpp"
#include "files/input_error.hpp"
#include "files/spelling.hpp"
#include "files/text.hpp"
#include "model/simgrid/platform.hpp"
#include "transport/violation.hpp"

namespace verbcheck::model::fabric {
namespace {

// What SimGrid reads without a word, but a run would not follow. A run takes each link's bandwidth and
// latency once, at its start.
constexpr std::string_view changes_over_time = "changes over time are not simulated";
constexpr std::pair<std::string_view, std::string_view> unfollowed[] = {
    {"state_file", changes_over_time},
    {"availability_file", changes_over_time},
    {"speed_file", changes_over_time},
    {"bandwidth_file", changes_over_time},
    {"latency_file", changes_over_time},
    {"<trace", changes_over_time},
    {"<trace_connect", changes_over_time},
    {"coordinates", "only links have latency"},
    {"<config", "the profile and the scenario set the model"},
    {"<actor", "the scenario's threads are all that runs"},
    {"<process", "the scenario's threads are all that runs"}};

// Looks at the names of elements and attributes. SimGrid judges the syntax.
void refuse_unfollowed(const files::TextFile& file) {
  const std::string_view text = file.text;
  const auto after = [&](std::string_view end, std::size_t from) {
    return std::min(text.find(end, from), text.size() - end.size()) + end.size();
  };
  for (std::size_t at = 0; at < text.size();) {
    if (text.substr(at).starts_with("<!--")) {
      at = after("-->", at + 4);
    } else if (text[at] == '"' || text[at] == '\'') {
      at = after(text.substr(at, 1), at + 1);
    } else if (files::is_letter(text[at]) || text[at] == '<') {
      const std::size_t end = std::min(text.find_first_of(" \t\n=/<>", at + 1), text.size());
      const std::string_view name = text.substr(at, end - at);
      const std::string_view value =
          text.substr(std::min(text.find_first_not_of(" \t\n=", end), text.size()));
      for (const auto& [refused, cause] : unfollowed) {
        if (name != refused || value.starts_with("\"\"") || value.starts_with("''")) continue;
        throw files::InputError(files::place_in(file, at), fmt::format("{}{} is not supported: {}", name,
                                                                       name[0] == '<' ? ">" : "", cause));
      }
      at = end;
    } else {
      ++at;
    }
  }
}

[[noreturn]] void try_platform(const Network& network, std::size_t port_count) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    const std::unique_ptr<Platform> platform = open_platform({network, port_count});
    for (std::size_t from = 0; from < port_count; ++from) {
      for (std::size_t to = 0; to < port_count; ++to) {
        if (from == to || !platform->route(from, to).empty()) continue;
        throw files::InputError("no link joins the hosts of NICs " + std::to_string(from) + " and " +
                                std::to_string(to));
      }
    }
    _exit(0);
  } catch (const UnknownHost& host) {
    std::fprintf(stderr, "%s\n", files::unknown_name("host", host.name, host.known).c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  _exit(1);
}

// The first line that says something, less the "[0.000000] file.cpp:12: [root/CRITICAL] " of SimGrid's log.
std::string cause_in(std::FILE* log) {
  std::rewind(log);
  std::array<char, 1024> buffer{};
  while (std::fgets(buffer.data(), buffer.size(), log) != nullptr) {
    std::string_view line = buffer.data();
    for (const std::string_view level : {"/CRITICAL] ", "/ERROR] "}) {
      if (const std::size_t at = line.find(level); at != line.npos) line.remove_prefix(at + level.size());
    }
    line = files::trimmed(line);
    if (!line.empty()) return std::string(line);
  }
  return "SimGrid stopped without saying why";
}

}  // namespace

void check_platform_file(const Network& network, std::size_t port_count) {
  const auto* file = std::get_if<topology::PlatformFile>(&network.topology);
  if (file == nullptr) return;
  refuse_unfollowed(files::read_text(file->path, ByteCount{1} << 30));
  open_platform({Network{}, 1, 1});  // If SimGrid itself cannot start, the file is not to blame.

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> log(std::tmpfile(), std::fclose);
  std::fflush(nullptr);
  const pid_t child = log ? fork() : -1;
  if (child < 0) throw EnvironmentError("cannot start a process to try the platform file");
  if (child == 0) {
    dup2(fileno(log.get()), STDOUT_FILENO);
    dup2(fileno(log.get()), STDERR_FILENO);
    try_platform(network, port_count);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0)
    throw files::InputError({file->path}, "not a usable SimGrid platform: " + cause_in(log.get()));
}

}  // namespace verbcheck::model::fabric
