#include "cli/workers.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <map>

#include "cli/interrupt.hpp"
#include "cli/simgrid_module.hpp"
#include "files/descriptor.hpp"
#include "files/json.hpp"
#include "files/output.hpp"
#include "transport/violation.hpp"

namespace verbcheck::cli {
namespace {

// A child's answer begins with one of these.
constexpr char returned = 'R';
constexpr char stopped = 'S';
constexpr char bad_input = 'I';
constexpr char bad_environment = 'E';

[[noreturn]] void cannot_start() {
  throw EnvironmentError(std::string("cannot start a process: ") + std::strerror(errno));
}

std::string answer_of(const std::function<std::string()>& task) {
  try {
    return returned + task();
  } catch (const files::InputError& error) {
    const files::Place& place = error.place;
    return bad_input + files::json_text({place.file, place.line, place.column, error.cause});
  } catch (const EnvironmentError& error) {
    return bad_environment + std::string(error.what());
  } catch (const std::bad_alloc&) {
    return bad_environment + std::string("out of memory");
  } catch (const std::exception& error) {
    return bad_environment + std::string("internal error: ") + error.what();
  }
}

std::string unpacked(const std::string& answer) {
  if (answer.front() == returned) return answer.substr(1);
  if (answer.front() == bad_environment) throw EnvironmentError(answer.substr(1));
  const auto [file, line, column, cause] =
      files::parse_json({"", answer.substr(1)}).get<std::tuple<std::string, int, int, std::string>>();
  throw files::InputError({file, line, column}, cause);
}

// Leaves without destructors or exit handlers, which belong to the parent.
[[noreturn]] void serve(const std::function<std::string()>& task, int pipe) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  watch_for_stop();
  on_stop([pipe] {
    files::write_all(pipe, stopped + stop_reason(), "a worker's pipe");
    return 0;
  });
  const std::string answer = answer_of(task);
  on_stop(nullptr);
  std::fflush(nullptr);
  files::write_all(pipe, answer, "a worker's pipe");
  ::_exit(0);
}

class Worker {
 public:
  Worker(std::size_t index, const std::function<std::string()>& task) : index_(index) {
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) != 0) cannot_start();
    pipe_ = files::Descriptor(ends[0]);
    const files::Descriptor to_parent(ends[1]);
    std::fflush(nullptr);
    pid_ = ::fork();
    if (pid_ < 0) cannot_start();
    if (pid_ == 0) serve(task, to_parent.get());
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (pid_ <= 0) return;
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  std::size_t index() const { return index_; }
  int pipe() const { return pipe_.get(); }
  void interrupt() const { ::kill(pid_, stop_signal()); }

  // Takes what is in the pipe. Once the child has ended, this gives the whole answer.
  std::optional<std::string> receive() {
    std::array<char, 65536> chunk;
    const ssize_t count = ::read(pipe(), chunk.data(), chunk.size());
    if (count > 0) answer_.append(chunk.data(), static_cast<std::size_t>(count));
    if (count > 0 || (count < 0 && errno == EINTR)) return std::nullopt;

    int status = 0;
    ::waitpid(std::exchange(pid_, 0), &status, 0);
    if (status == 0 && !answer_.empty()) return std::move(answer_);
    const char* cause = WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status)) : "it gave no answer";
    return fmt::format("{}a worker process died: {}", bad_environment, cause);
  }

 private:
  std::size_t index_;
  pid_t pid_ = 0;
  files::Descriptor pipe_;
  std::string answer_;
};

void gather(std::list<Worker>& workers, std::map<std::size_t, std::string>& answers) {
  constexpr int patience_ms = 50;  // An interrupt does not wake poll, so it must time out.
  std::vector<pollfd> pipes;
  for (const Worker& worker : workers) pipes.push_back({worker.pipe(), POLLIN, 0});
  if (::poll(pipes.data(), pipes.size(), patience_ms) <= 0) return;
  auto worker = workers.begin();
  for (const pollfd& pipe : pipes) {
    std::optional<std::string> answer = pipe.revents != 0 ? worker->receive() : std::nullopt;
    if (answer) answers[worker->index()].swap(*answer);
    worker = answer ? workers.erase(worker) : std::next(worker);
  }
}

}  // namespace

void run_forked(const Tasks& tasks, unsigned jobs) {
  on_stop(nullptr);
  preload_simgrid();
  bool passed_on = false;
  std::list<Worker> workers;
  std::map<std::size_t, std::string> answers;
  for (std::size_t started = 0, collected = 0; collected < tasks.count;) {
    for (; started < tasks.count && workers.size() < jobs && !interrupt_flag(); ++started) {
      workers.emplace_back(started, [&] { return tasks.run(started); });
    }
    if (interrupt_flag() && !std::exchange(passed_on, true)) {
      for (const Worker& worker : workers) worker.interrupt();
      for (; started < tasks.count; ++started) answers[started] = stopped + stop_reason();
    }
    if (!workers.empty()) gather(workers, answers);
    for (; answers.contains(collected); ++collected) {
      const std::string answer = std::move(answers.extract(collected).mapped());
      if (answer.front() == stopped) {
        tasks.collect_stopped(collected, answer.substr(1));
      } else {
        tasks.collect(collected, unpacked(answer));
      }
    }
  }
}

}  // namespace verbcheck::cli
