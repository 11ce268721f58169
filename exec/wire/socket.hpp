// The socket between a device context and the server. Its name is abstract, so no file is left behind, and
// both ends refuse a peer that belongs to another user.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <vector>

#include "exec/wire/system.hpp"

namespace verbcheck::exec {

// The environment variable that holds the socket's name.
inline constexpr const char* socket_variable = "VERBCHECK_FABRIC";

// The one by which a process picks its node.
inline constexpr const char* node_variable = "VERBCHECK_NODE";

inline constexpr std::size_t max_attached = 4;

Descriptor listen_at(const std::string& name);
Descriptor connect_to(const std::string& name);

// The process at the other end, if it belongs to this user.
std::optional<pid_t> trusted_peer(const Descriptor& socket);

// Each returns false if the other end has gone. A message of another size counts as that too.
bool send_message(const Descriptor& socket, std::span<const std::byte> message,
                  std::span<const int> attached);
bool receive_message(const Descriptor& socket, std::span<std::byte> message,
                     std::vector<Descriptor>& attached);

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return std::as_bytes(std::span(&value, 1));
}

template <class T>
std::span<std::byte> writable_bytes_of(T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace verbcheck::exec
