#include "exec/wire/journal.hpp"

#include "exec/wire/socket.hpp"

namespace verbcheck::exec {
namespace {

struct Header {
  Record record;
  std::size_t payload_size = 0;
};

class RobustLock {
 public:
  explicit RobustLock(pthread_mutex_t& mutex) : mutex_(mutex) {
    if (pthread_mutex_lock(&mutex_) == EOWNERDEAD) pthread_mutex_consistent(&mutex_);
  }
  RobustLock(const RobustLock&) = delete;
  RobustLock& operator=(const RobustLock&) = delete;
  ~RobustLock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t& mutex_;
};

}  // namespace

Journal::Journal() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&writers_, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

bool Journal::append(const Record& record, Payload payload) {
  if (payload.size() > max_payload) fail(EINVAL);
  const Header header{record, payload.size()};
  const RobustLock lock(writers_);
  std::uint64_t position = written_.load(std::memory_order_relaxed);
  if (position + sizeof header + payload.size() > read_.load(std::memory_order_acquire) + capacity)
    return false;
  copy_in(position, bytes_of(header));
  copy_in(position, payload);
  written_.store(position);
  return true;
}

Record Journal::take(std::vector<std::byte>& payload) {
  std::uint64_t position = read_.load(std::memory_order_relaxed);
  Header header;
  copy_out(position, writable_bytes_of(header));
  if (header.record.index() >= std::variant_size_v<Record> || header.payload_size > max_payload) {
    throw EnvironmentError("a process has overwritten the memory that it shares with verbcheck");
  }
  payload.resize(header.payload_size);
  copy_out(position, payload);
  read_.store(position, std::memory_order_release);
  return header.record;
}

void Journal::copy_in(std::uint64_t& position, Payload from) {
  const std::size_t offset = position % capacity;
  const std::size_t before_wrap = std::min(from.size(), capacity - offset);
  std::copy_n(from.begin(), before_wrap, &bytes_[offset]);
  std::copy(from.begin() + before_wrap, from.end(), bytes_.begin());
  position += from.size();
}

void Journal::copy_out(std::uint64_t& position, std::span<std::byte> to) const {
  const std::size_t offset = position % capacity;
  const std::size_t before_wrap = std::min(to.size(), capacity - offset);
  std::copy_n(&bytes_[offset], before_wrap, to.begin());
  std::copy_n(bytes_.begin(), to.size() - before_wrap, to.begin() + before_wrap);
  position += to.size();
}

}  // namespace verbcheck::exec
