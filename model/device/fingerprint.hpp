#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/device/renaming.hpp"

namespace verbcheck::model {

struct StateHash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const StateHash&) const = default;
};

// Gathers all that can bear on a state's future, and hashes it. Whoever adds a list adds its length first, so
// that different states never give the same words.
//
// With a renaming, the words are those of the state in which objects have changed places. For that, add an id
// with its own type or through `name`, and go through objects in the order of `at`.
class Fingerprint {
 public:
  template <class... Values>
  void add(Values... values) {
    if (words_.size() < used_ + sizeof...(values)) words_.resize(2 * used_ + 64);
    std::uint64_t* word = words_.data() + used_;
    used_ += sizeof...(values);
    ((*word++ = name(values)), ...);
  }

  // Null for none. It must outlive its use.
  void rename(const Renaming* renaming) { renaming_ = renaming; }
  bool is_renaming() const { return renaming_ != nullptr; }
  template <class Value>
  std::uint64_t name(Value value) const {
    if constexpr (Renaming::covers<Value>) {
      if (renaming_ != nullptr) value = renaming_->place_of(value);
    }
    return static_cast<std::uint64_t>(value);
  }
  // The index of the object that comes at this place.
  template <class Id>
  std::size_t at(std::size_t place) const {
    return renaming_ != nullptr ? index_of(renaming_->object_at(id_at<Id>(place))) : place;
  }

  std::span<std::uint64_t> words() { return {words_.data(), used_}; }
  void clear() { used_ = 0; }
  StateHash hash() const;

 private:
  std::vector<std::uint64_t> words_;
  std::size_t used_ = 0;
  const Renaming* renaming_ = nullptr;
};

}  // namespace verbcheck::model
