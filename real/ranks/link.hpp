// TCP connections that carry frames. Nothing here blocks, but for the functions that take a deadline.
#pragma once

#include <poll.h>

#include <span>

#include "files/descriptor.hpp"
#include "real/clock.hpp"
#include "real/error_text.hpp"
#include "real/ranks/wire.hpp"

namespace verbcheck::real {

class Link {
 public:
  enum class State : std::uint8_t { open, closed, junk };

  explicit Link(files::Descriptor socket);

  // Queues what the socket does not take at once.
  void send(std::string_view frame);
  // Sends what is queued and reads what has come.
  void exchange();
  // Frames that came before the connection closed can still be taken.
  std::optional<Envelope> take(std::size_t limit);
  // Closing with unread bytes would reset the connection, and could lose what was sent last.
  void hang_up(Instant deadline);

  State state() const { return state_; }
  bool has_backlog() const { return !unsent_.empty(); }
  Instant last_heard() const { return last_heard_; }
  pollfd interest() const;

 private:
  void send_backlog();

  files::Descriptor socket_;
  State state_ = State::open;
  std::string unsent_;
  std::string unread_;
  std::size_t taken_ = 0;
  Instant last_heard_ = Clock::now();
};

class Listener {
 public:
  // An empty host is every interface, and port 0 any free one. Throws EnvironmentError.
  Listener(const std::string& host, std::uint16_t port);

  std::uint16_t port() const;
  std::optional<Link> accept();
  pollfd interest() const { return {socket_.get(), POLLIN, 0}; }

 private:
  files::Descriptor socket_;
};

// Where it fails, it says why in `trouble`.
std::optional<Link> dial(const std::string& host, std::uint16_t port, Instant deadline, std::string& trouble);

// Returns once one of them is ready, a signal comes, or the deadline has passed.
void await_any(std::span<pollfd> interests, Instant deadline);

std::string host_and_port(const std::string& host, std::uint16_t port);

}  // namespace verbcheck::real
