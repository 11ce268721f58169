// What a run has to report, and the calls that it points to.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "exec/device/source_lines.hpp"
#include "transport/ids.hpp"
#include "transport/violation.hpp"

namespace verbcheck::exec {

// Each open device context is a node of its own, whose one buffer is its process's address space. `context`
// can also be what Findings::add_thread has returned.
struct Caller {
  NodeId context{};
  Site site = Site::none;

  bool operator==(const Caller&) const = default;
};

struct Clue {
  std::string role;  // "posted", or for a state "waits in poll"
  Caller caller;
  bool is_state = false;

  bool operator==(const Clue&) const = default;
};

struct Report {
  std::string message;
  std::vector<Clue> clues;
  std::uint64_t count = 1;
};

// A violation, with the calls to blame. It ends the run.
struct Caught {
  ViolationKind kind{};
  std::string message;
  std::vector<Clue> clues;
};

// The ids are those that the program sees.
struct Who {
  std::string program;
  int pid = 0;
  int thread = 0;  // 0 if it is not known.
};

// A clue and a report, with their source lines looked up.
struct Witness {
  std::string role;
  bool is_state = false;
  Who who;
  std::vector<Frame> stack;  // From the innermost.
};
struct Finding {
  std::string message;
  std::vector<Witness> witnesses;
  std::uint64_t count = 1;
};

// Programs probe limits in loops, so notes that differ only in numbers are taken for one.
std::string without_digits(std::string message);

class Findings {
 public:
  // In the order in which the device numbers them.
  void add_context(Who who) { contexts_.push_back(std::move(who)); }
  NodeId add_thread(Who who);
  // `frames` has a line for each, from the innermost: a hexadecimal offset, a space and a file.
  void add_stack(Site site, const std::string& frames) { stacks_.try_emplace(site, frames); }
  Site add_stack(const std::string& frames);
  void note(std::string message, std::vector<Clue> clues);

  const std::vector<Report>& notes() const { return notes_; }
  const Who& who(NodeId context) const;
  // These look up source lines, which takes a while.
  const std::vector<Frame>& stack(Site site) const;
  Finding explain(const Report& report) const;

 private:
  std::vector<Who> contexts_;
  std::vector<Who> threads_;
  std::unordered_map<Site, std::string> stacks_;
  mutable std::unordered_map<Site, std::vector<Frame>> frames_;
  std::vector<Report> notes_;
};

}  // namespace verbcheck::exec
