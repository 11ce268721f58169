// Making connections. The kernel's loopback has timers and random ports of its own, which are kept out of
// play.
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "files.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {
namespace {

// Above those that the kernel picks from.
constexpr std::uint16_t first_port = 61000;
constexpr std::uint16_t port_count = 4536;
constexpr std::uint16_t name_server_port = 53;

// Both families have their port in the same place.
union Address {
  sockaddr_in6 internet;
  sockaddr_un local;

  bool is_internet() const { return internet.sin6_family == AF_INET || internet.sin6_family == AF_INET6; }
  std::uint16_t port() const { return __builtin_bswap16(internet.sin6_port); }
};

int option_of(int socket, int option) {
  int value = 0;
  socklen_t size = sizeof value;
  kernel(SYS_getsockopt, socket, SOL_SOCKET, option, &value, &size);
  return value;
}

void set_option(int socket, int level, int option, int value) {
  kernel(SYS_setsockopt, socket, level, option, &value, sizeof value);
}

Address address_of(const Trap& trap) {
  Address address{.local = {}};
  const auto size = static_cast<socklen_t>(trap.arguments[2]);
  if (trap.arguments[1] != 0)
    memcpy(&address, trap.pointer<void>(1), size < sizeof address ? size : sizeof address);
  return address;
}

std::uint64_t name_of(const Address& address) {
  if (address.is_internet()) return address.port();
  std::uint64_t hash = 0;
  for (const char& letter : address.local.sun_path) {
    if (letter == '\0' && &letter != address.local.sun_path) break;
    hash = mix(hash, letter);
  }
  return hash;
}

void before_using(const Trap& trap, const Address& address) {
  const bool is_fixed = address.is_internet() && address.port() != 0 && address.port() < first_port;
  if (is_fixed && control->has_other_jobs) hand_over(trap.context, Stop::fixed_port);
}

// A port that the run before has left in TIME_WAIT must be free. The kernel allows that if the old socket and
// the new one both have SO_REUSEADDR. A socket that is only bound goes without, so that it keeps its port to
// itself.
void let_port_be_reused(int socket) { set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1); }

long bind_to_port(int socket, const Address& address, long size) {
  long result = kernel(SYS_bind, socket, &address, size);
  if (result != -EADDRINUSE || option_of(socket, SO_TYPE) != SOCK_STREAM ||
      option_of(socket, SO_REUSEADDR) != 0)
    return result;
  let_port_be_reused(socket);
  result = kernel(SYS_bind, socket, &address, size);
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 0);
  return result;
}

long bind_to(int socket, Address& address, long size) {
  if (!address.is_internet()) return kernel(SYS_bind, socket, &address, size);
  if (address.port() != 0) return bind_to_port(socket, address, size);
  long result = -EADDRINUSE;
  for (int tries = 0; result == -EADDRINUSE && tries < port_count; ++tries) {
    address.internet.sin6_port = __builtin_bswap16(first_port + control->next_port++ % port_count);
    result = bind_to_port(socket, address, size);
  }
  return result;
}

long bind_socket(const Trap& trap) {
  Address address = address_of(trap);
  if (!address.is_internet() && address.local.sun_family != AF_UNIX) return trap.pass_on();
  before_using(trap, address);
  const long result = bind_to(trap.integer(0), address, trap.arguments[2]);
  if (result == 0) control->bound_names.add(name_of(address));
  return result;
}

// Before it listens or connects.
void give_port(int socket) {
  Address own{.local = {}};
  socklen_t size = sizeof own;
  if (kernel(SYS_getsockname, socket, &own, &size) != 0 || !own.is_internet()) return;
  if (own.port() == 0) bind_to(socket, own, size);
  if (option_of(socket, SO_TYPE) == SOCK_STREAM) let_port_be_reused(socket);
}

void note_peer(int socket, const Address& peer, bool is_stream) {
  // Programs connect datagram sockets only to learn their own address.
  const bool may_answer = is_stream || (peer.is_internet() && peer.port() == name_server_port);
  struct stat status {};
  if (!may_answer || control->bound_names.has(name_of(peer)) || kernel(SYS_fstat, socket, &status) < 0)
    return;
  control->outside_sockets.add({status.st_dev, status.st_ino});
}

long connect_socket(const Trap& trap) {
  const int socket = trap.integer(0);
  const Address peer = address_of(trap);
  const long flags = kernel(SYS_fcntl, socket, F_GETFL);
  if (flags < 0 || (!peer.is_internet() && peer.local.sun_family != AF_UNIX)) return trap.pass_on();
  const bool is_stream = option_of(socket, SO_TYPE) != SOCK_DGRAM;
  if (is_stream) before_using(trap, peer);
  give_port(socket);

  long result = without_blocking(trap, socket, flags);
  pollfd connection{socket, POLLOUT};
  const bool is_refused = result == -EINPROGRESS && kernel(SYS_poll, &connection, 1, 0) == 1 &&
                          (connection.revents & POLLERR) != 0;
  if ((result == 0 || result == -EINPROGRESS) && !is_refused) note_peer(socket, peer, is_stream);
  // Loopback answers at once. Otherwise the kernel waits on a real timer.
  if ((flags & O_NONBLOCK) == 0 && (result == -EINPROGRESS || result == -EAGAIN)) {
    result = wait_until(trap, {.is_outside = connection.revents == 0 && peer.is_internet()}, [&]() -> Result {
      const long again = without_blocking(trap, socket, flags);
      return again == -EALREADY || again == -EAGAIN ? Result() : again;
    });
    if (result == interrupted) return interruption(trap, true);
  }
  (result == 0 || result == -EINPROGRESS) && !is_refused ? after_io(trap) : after_nothing(trap);
  return result;
}

// Nagle's algorithm would hold data back until a real timer has sent an acknowledgement.
long open_socket(const Trap& trap) {
  const long socket = trap.pass_on();
  const bool is_internet = trap.integer(0) == AF_INET || trap.integer(0) == AF_INET6;
  if (socket >= 0 && is_internet) set_option(static_cast<int>(socket), IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

}  // namespace

Result socket_call(Trap& trap) {
  switch (trap.number) {
    case SYS_socket: return open_socket(trap);
    case SYS_bind: return bind_socket(trap);
    case SYS_connect: return connect_socket(trap);
    case SYS_listen: {
      give_port(trap.integer(0));
      Address own{.local = {}};
      socklen_t size = sizeof own;
      if (kernel(SYS_getsockname, trap.integer(0), &own, &size) == 0) control->bound_names.add(name_of(own));
      const long result = trap.pass_on();
      after_io(trap);
      return result;
    }
    case SYS_setsockopt: {
      const bool holds_back = trap.integer(2) == TCP_NODELAY || trap.integer(2) == TCP_CORK;
      return trap.integer(1) == IPPROTO_TCP && holds_back ? 0 : trap.pass_on();
    }
    default: return {};
  }
}

}  // namespace verbcheck::exec::runtime
