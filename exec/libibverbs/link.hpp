#pragma once

#include <mutex>
#include <string_view>

#include "exec/wire/board.hpp"
#include "landmark.hpp"

namespace verbcheck::exec {

// Needs no context.
Answer list_devices();

// One context's connection to the server. Any thread may use it. All fails with EIO once the server has gone.
class Link {
 public:
  struct Reply : Answer {
    std::vector<Descriptor> attached;

    Descriptor take(std::size_t index);
  };

  Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { close(); }

  // The program may reuse its buffers once this returns.
  void close();

  // Throws the answer's error, if it has one.
  Reply ask(const Question& question);
  // Allocates nothing, unless it fails. It is slower, and the answer must bring nothing.
  void ask_plainly(const Question& question);
  void tell(const Record& record, Payload payload = {});
  void ring_doorbell();

  // Fails the verb that is running, and lets the server's report say why.
  [[noreturn]] void refuse(int error, std::string_view verb, std::string_view reason);

  // Ends the run.
  void report_misuse(const std::string& message, Site destroyed_at);

  // Where the program has called the library from.
  Site site();

  // For a poller that has found nothing `count` times in a row.
  void idle(Handle cq, std::uint32_t count);

  Board& board() const { return *reinterpret_cast<Board*>(board_.data()); }
  const Descriptor& socket() const { return socket_; }
  const Descriptor& async_events() const { return async_events_; }

 private:
  Reply exchange(const Call& call, std::span<const int> attached, Reply reply = {});
  void introduce(Site site, std::string_view frames);

  std::mutex exchanging_;
  Descriptor socket_;
  Descriptor doorbell_;
  Descriptor async_events_;
  Landmark landmark_;
  Mapping board_;
  std::uint32_t context_ = 0;
  pid_t opener_;
};

}  // namespace verbcheck::exec
