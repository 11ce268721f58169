// The slots of a send or receive queue. Devices round depths up and free slots when they like, so they are
// counted here: a slot is free once the program has polled its completion, or a later one.
#pragma once

#include <deque>
#include <optional>

#include "transport/violation.hpp"
#include "transport/work.hpp"

namespace verbcheck::real {

class WorkQueue;

// What the device does not give back of a request. Its address is the request's wr_id.
struct Posted {
  WorkQueue* queue = nullptr;
  Posted* next = nullptr;  // Among the spare or the unsignaled ones.
  bool outstanding = false;
  bool signaled = true;
  bool is_receive = false;
  bool is_tail = false;  // The backend's own last request, which takes no slot.
  Opcode opcode{};
  Site site = Site::none;
  std::uint64_t id = 0;
  ByteCount size = 0;
  std::uint64_t number = 0;          // In the order of posting.
  std::uint64_t receive_number = 0;  // From 1, among the requests that take a receive at the peer.
  std::optional<Address> header;     // Where a datagram's routing header will be.
};

inline std::uint64_t wr_id_of(Posted& posted) { return reinterpret_cast<std::uintptr_t>(&posted); }
inline Posted& posted_as(std::uint64_t wr_id) { return *reinterpret_cast<Posted*>(wr_id); }

class WorkQueue {
 public:
  WorkQueue() = default;
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;

  // Drops all requests, and frees all slots.
  void reset(std::uint32_t depth);

  std::uint32_t depth() const { return depth_; }
  std::uint64_t used() const { return used_; }
  std::uint64_t outstanding() const { return outstanding_; }
  std::uint64_t posts() const { return posts_; }
  const std::deque<Posted>& records() const { return records_; }

  // A draft is either committed, once the device has taken its request, or discarded. `draft` saves the
  // time to clear it, so it still describes an earlier request of this queue.
  Posted& draft();
  Posted& blank_draft();
  void commit(Posted& posted);
  void discard(Posted& posted);

  // The device has completed this request, and so the unsignaled ones before it. Returns how many slots
  // polling its entry frees.
  std::uint32_t retire(Posted& posted);
  void free_slots(std::uint64_t count) { used_ -= count; }

 private:
  std::uint32_t depth_ = 0;
  std::uint64_t used_ = 0;
  std::uint64_t outstanding_ = 0;
  std::uint64_t posts_ = 0;
  std::deque<Posted> records_;  // Grows to the most that were ever outstanding.
  Posted* spare_ = nullptr;
  Posted* oldest_unsignaled_ = nullptr;
  Posted* newest_unsignaled_ = nullptr;
};

}  // namespace verbcheck::real
