#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "exec/wire/port.hpp"

namespace verbcheck::exec {

// Fails a call. The program gets the error, and the reason goes into the notes.
struct CallRefused {
  int error = 0;
  std::string reason;
};

// Objects by handle. Their slots are their ids in the device. A slot rests for a while before it is used
// again, and an old handle does not find the new object.
template <class Object>
class Table {
 public:
  Handle next_handle() const {
    if (free_.size() > resting_slots || (slots_.size() == max_queues && !free_.empty())) {
      const std::size_t generation = index_of(free_.front()) / max_queues % generations + 1;
      return id_at<Handle>(generation * max_queues + slot_of(free_.front()));
    }
    if (slots_.size() == max_queues) throw CallRefused{ENOMEM, "the device has no more of them"};
    return id_at<Handle>(max_queues + slots_.size());
  }

  // Its handle must be `next_handle()`.
  Object& add(Object object) {
    const std::uint32_t slot = slot_of(object.handle);
    slot < slots_.size() ? free_.pop_front() : void(slots_.emplace_back());
    slots_[slot] = std::make_unique<Object>(std::move(object));
    return *slots_[slot];
  }

  void remove(Handle handle) {
    slots_[slot_of(handle)].reset();
    free_.push_back(handle);
  }

  template <class Id>
  Object* in_slot(Id id) const {
    return index_of(id) < slots_.size() ? slots_[index_of(id)].get() : nullptr;
  }

  // Whether the slot had an object, and has none now.
  bool is_vacated(std::uint32_t slot) const { return slot < slots_.size() && !slots_[slot]; }

  Object* find(Handle handle) const {
    Object* object = in_slot(slot_of(handle));
    return object != nullptr && object->handle == handle ? object : nullptr;
  }

  Object& owned_by(NodeId context, Handle handle) const {
    Object* object = find(handle);
    if (object == nullptr || object->context != context) {
      throw CallRefused{ENOENT, "it names an object that this context does not have"};
    }
    return *object;
  }

  // The list stays valid while its objects are removed.
  template <class Predicate>
  std::vector<Object*> select(Predicate wanted) const {
    std::vector<Object*> chosen;
    for (const auto& object : slots_) {
      if (object && wanted(*object)) chosen.push_back(object.get());
    }
    return chosen;
  }

 private:
  static constexpr std::size_t resting_slots = 64;
  static constexpr std::size_t generations = 254;  // The highest number is multicast's.

  std::vector<std::unique_ptr<Object>> slots_;
  std::deque<Handle> free_;
};

}  // namespace verbcheck::exec
