// Every node's addresses, keys and queue pairs, as all ranks know them. Looking up takes no lock, but for the
// first use of a key that is given as a value.
#pragma once

#include "real/ranks/team.hpp"

namespace verbcheck::real {

class Directory {
 public:
  Directory(const Layout& layout, Team& team);

  // Other ranks know it after the team's next flush or meeting.
  void publish(const Message& note);
  void flush() { team_.flush(); }
  bool handle(const Message& note);
  // Only while no thread runs.
  void clear();

  // It grows with each change, once that can be looked up. It is never 0.
  std::uint64_t version() const { return version_.load(acquire); }

  // 0 for a buffer that does not exist.
  std::uint64_t address(BufferId buffer) const {
    return index_of(buffer) < buffers_.size() ? buffers_[index_of(buffer)].address.load(acquire) : 0;
  }

  // Null for a key that was never given out. One that was taken away is still found: the device refuses it.
  const msg::Region* region(Key key, BufferId buffer) const {
    if (key != Key::current) return find(key);
    return index_of(buffer) < buffers_.size() ? buffers_[index_of(buffer)].current.load(acquire) : nullptr;
  }

  // Null unless the queue pair exists.
  const msg::Endpoint* endpoint(QpId qp) const;
  // The UD queue pair that has this number. Devices number theirs independently, so `is_at` settles a tie.
  QpId datagram_source(std::uint32_t number, const std::function<bool(const msg::Endpoint&)>& is_at) const;

 private:
  static constexpr auto acquire = std::memory_order_acquire;

  struct BufferEntry {
    std::atomic<std::uint64_t> address;
    std::atomic<const msg::Region*> current;
  };

  const msg::Region* find(Key key) const;

  Team& team_;
  std::atomic<std::uint64_t> version_ = 1;
  std::vector<BufferEntry> buffers_;
  std::vector<std::atomic<const msg::Endpoint*>> endpoints_;
  mutable std::vector<std::atomic<const msg::Region*>> recent_regions_;

  // A note is never changed or freed during a run, so that readers need no lock.
  mutable std::mutex mutex_;
  std::map<Key, msg::Region> region_notes_;
  std::deque<msg::Endpoint> endpoint_notes_;
};

}  // namespace verbcheck::real
