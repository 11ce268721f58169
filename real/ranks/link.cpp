#include "real/ranks/link.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <memory>

namespace verbcheck::real {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

AddressList resolve(const std::string& host, std::uint16_t port, std::string& trouble) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
  if (error != 0) trouble = gai_strerror(error);
  return {found, freeaddrinfo};
}

files::Descriptor open_socket(const addrinfo& address) {
  return files::Descriptor(socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void set_option(const files::Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

files::Descriptor listen_on(const std::string& host, std::uint16_t port, std::string& trouble) {
  const AddressList addresses = resolve(host, port, trouble);
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    files::Descriptor socket = open_socket(*address);
    if (socket) {
      set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
      if (address->ai_family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
      if (bind(socket.get(), address->ai_addr, address->ai_addrlen) == 0 &&
          listen(socket.get(), SOMAXCONN) == 0) {
        return socket;
      }
    }
    trouble = error_text(errno);
  }
  return files::Descriptor();
}

int connect_within(const files::Descriptor& socket, const addrinfo& address, Instant deadline) {
  if (connect(socket.get(), address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  pollfd interest{socket.get(), POLLOUT, 0};
  await_any({&interest, 1}, deadline);
  int error = ETIMEDOUT;
  socklen_t size = sizeof error;
  if (interest.revents != 0) getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Link::Link(files::Descriptor socket) : socket_(std::move(socket)) {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
}

void Link::send(std::string_view frame) {
  unsent_ += frame;
  send_backlog();
}

void Link::send_backlog() {
  if (unsent_.empty()) return;
  const ssize_t count = ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (count > 0) unsent_.erase(0, count);
  // The reading side finds out why, after the peer's last words.
  if (count < 0 && !would_block()) unsent_.clear();
}

void Link::exchange() {
  if (state_ != State::open) return;
  send_backlog();
  unread_.erase(0, std::exchange(taken_, 0));
  char bytes[1 << 16];
  const ssize_t count = recv(socket_.get(), bytes, sizeof bytes, 0);
  if (count > 0) {
    unread_.append(bytes, count);
    last_heard_ = Clock::now();
  } else if (count == 0 || !would_block()) {
    state_ = State::closed;
  }
}

std::optional<Envelope> Link::take(std::size_t limit) {
  Parsed parsed = parse_frame(std::string_view(unread_).substr(taken_), limit);
  if (parsed.state == Parsed::junk) state_ = State::junk;
  if (parsed.state != Parsed::complete) return std::nullopt;
  taken_ += parsed.size;
  return std::move(parsed.envelope);
}

void Link::hang_up(Instant deadline) {
  while (state_ == State::open && Clock::now() < deadline) {
    if (!has_backlog()) shutdown(socket_.get(), SHUT_WR);
    pollfd waiting = interest();
    await_any({&waiting, 1}, deadline);
    exchange();
    taken_ = unread_.size();
  }
}

pollfd Link::interest() const {
  return {state_ == State::open ? socket_.get() : -1,
          static_cast<short>(POLLIN | (has_backlog() ? POLLOUT : 0)), 0};
}

Listener::Listener(const std::string& host, std::uint16_t port) {
  std::string trouble;
  socket_ = listen_on(host.empty() ? "::" : host, port, trouble);
  if (!socket_ && host.empty()) socket_ = listen_on("0.0.0.0", port, trouble);
  if (socket_) return;
  throw EnvironmentError(
      fmt::format("rank 0 cannot listen on {}: {}. Name a free port, and an address of rank 0's own machine",
                  host_and_port(host.empty() ? "*" : host, port), trouble));
}

std::uint16_t Listener::port() const {
  // The port is at the same place in both families.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

std::optional<Link> Listener::accept() {
  files::Descriptor socket(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket) return std::nullopt;
  return Link(std::move(socket));
}

std::optional<Link> dial(const std::string& host, std::uint16_t port, Instant deadline,
                         std::string& trouble) {
  const AddressList addresses = resolve(host, port, trouble);
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    files::Descriptor socket = open_socket(*address);
    // An address that swallows packets must leave time for the others.
    const Instant soon = std::min(deadline, from_now(std::chrono::seconds(3)));
    const int error = socket ? connect_within(socket, *address, soon) : errno;
    if (error == 0) return Link(std::move(socket));
    trouble = error_text(error);
  }
  return std::nullopt;
}

void await_any(std::span<pollfd> interests, Instant deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  poll(interests.data(), interests.size(), static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000)));
}

std::string host_and_port(const std::string& host, std::uint16_t port) {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

}  // namespace verbcheck::real
