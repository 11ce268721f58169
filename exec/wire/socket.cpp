#include "exec/wire/socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "exec/wire/hooks.hpp"

namespace verbcheck::exec {
namespace {

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(max_attached * sizeof(int))> bytes{};
};

Descriptor socket_at(const std::string& name, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  Descriptor end(checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "socket"));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  checked(TEMP_FAILURE_RETRY(attach(end.get(), reinterpret_cast<const sockaddr*>(&address), size)),
          "the supervisor's socket");
  return end;
}

}  // namespace

Descriptor listen_at(const std::string& name) {
  Descriptor listener = socket_at(name, bind);
  checked(listen(listener.get(), SOMAXCONN), "listen");
  return listener;
}

Descriptor connect_to(const std::string& name) {
  const SupervisorCall call;
  Descriptor end = socket_at(name, connect);
  if (!trusted_peer(end)) fail(EACCES);
  return end;
}

std::optional<pid_t> trusted_peer(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) return std::nullopt;
  return peer.uid == geteuid() ? std::optional(peer.pid) : std::nullopt;
}

bool send_message(const Descriptor& socket, std::span<const std::byte> message,
                  std::span<const int> attached) {
  iovec data{const_cast<std::byte*>(message.data()), message.size()};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1};
  Control control;
  if (!attached.empty()) {
    header.msg_control = control.bytes.data();
    header.msg_controllen = CMSG_SPACE(attached.size_bytes());
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_len = CMSG_LEN(attached.size_bytes());
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), attached.data(), attached.size_bytes());
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &header, MSG_NOSIGNAL)) == std::ssize(message);
}

bool receive_message(const Descriptor& socket, std::span<std::byte> message,
                     std::vector<Descriptor>& attached) {
  iovec data{message.data(), message.size()};
  Control control;
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.bytes.data(),
                .msg_controllen = sizeof control};
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket.get(), &header, MSG_CMSG_CLOEXEC | MSG_TRUNC));
  if (size <= 0) return false;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header); rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
      attached.emplace_back(number);
    }
  }
  return size == std::ssize(message);
}

}  // namespace verbcheck::exec
