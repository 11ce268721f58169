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
#include <mutex>
#include <tuple>

#include "files/ascii.hpp"
#include "files/input_error.hpp"
#include "files/spelling.hpp"
#include "files/text.hpp"
#include "model/fabric/network/route_table.hpp"
#include "model/fabric/network/topology.hpp"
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

enum ChildStatus { routes_written, file_at_fault, machine_at_fault };

[[noreturn]] void write_routes(const Network& network, std::size_t port_count, RouteTable& table) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    const std::unique_ptr<Platform> platform = open_platform({network, port_count});
    table.write(*platform);
    _exit(routes_written);
  } catch (const UnknownHost& host) {
    std::fprintf(stderr, "%s\n", files::unknown_name("host", host.name, host.known).c_str());
  } catch (const EnvironmentError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    _exit(machine_at_fault);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  _exit(file_at_fault);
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

// Only child processes let SimGrid read a file. It aborts on many faults in one. And the parser of 4.0
// and 4.1 keeps a pointer into the first engine that used it, so a later engine of that process cannot read a
// file.
std::shared_ptr<const RouteTable> load_routes(const Network& network, std::size_t port_count) {
  const std::string& path = std::get<topology::PlatformFile>(network.topology).path;
  refuse_unfollowed(files::read_text(path, ByteCount{1} << 30));
  auto table = std::make_shared<RouteTable>(port_count);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> log(std::tmpfile(), std::fclose);

  // If SimGrid itself cannot start, the file is not to blame. This also keeps other threads out of SimGrid
  // during the fork.
  std::unique_ptr<Platform> empty = open_platform({Network{}, 1, 1});
  std::fflush(nullptr);
  const pid_t child = log ? fork() : -1;
  empty.reset();
  if (child < 0) throw EnvironmentError("cannot start a process to read the platform file");
  if (child == 0) {
    dup2(fileno(log.get()), STDOUT_FILENO);
    dup2(fileno(log.get()), STDERR_FILENO);
    write_routes(network, port_count, *table);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (table->open()) return table;
  if (WIFEXITED(status) && WEXITSTATUS(status) == machine_at_fault)
    throw EnvironmentError(cause_in(log.get()));
  throw files::InputError({path}, "not a usable SimGrid platform: " + cause_in(log.get()));
}

// Each seed of a run opens the topology again, and under `exec` that must not start a process.
class LastLoaded {
 public:
  std::shared_ptr<const RouteTable> routes(const Network& network, std::size_t port_count, bool may_reuse) {
    const auto& file = std::get<topology::PlatformFile>(network.topology);
    const std::scoped_lock lock(mutex_);
    if (const Key key{file.path, file.hosts, port_count}; !may_reuse || !table_ || key != key_) {
      table_ = load_routes(network, port_count);
      key_ = key;
    }
    return table_;
  }

 private:
  using Key = std::tuple<std::string, std::vector<std::string>, std::size_t>;

  std::mutex mutex_;
  Key key_;
  std::shared_ptr<const RouteTable> table_;
};

LastLoaded last_loaded;

class FromFile final : public Topology {
 public:
  explicit FromFile(std::shared_ptr<const RouteTable> table) : table_(std::move(table)) {}

  std::vector<Way> ways(std::size_t from, std::size_t to, std::uint64_t) override {
    return {table_->route(from, to)};
  }
  LinkFacts facts(NetworkLinkId link) const override {
    LinkFacts found = table_->facts(link);
    found.name = "link " + found.name;
    return found;
  }

 private:
  std::shared_ptr<const RouteTable> table_;
};

}  // namespace

void check_platform_file(const Network& network, std::size_t port_count) {
  if (std::holds_alternative<topology::PlatformFile>(network.topology))
    last_loaded.routes(network, port_count, /*may_reuse=*/false);
}

std::unique_ptr<Topology> open_platform_file(const PlatformSpec& spec) {
  return std::make_unique<FromFile>(last_loaded.routes(spec.network, spec.port_count, /*may_reuse=*/true));
}

}  // namespace verbcheck::model::fabric
