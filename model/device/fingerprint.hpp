#pragma once

#include <cstdint>
#include <vector>

namespace verbcheck::model {

struct StateHash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const StateHash&) const = default;
};

// Gathers all that can bear on a state's future, and hashes it. Whoever adds a list adds its length first, so
// that different states never give the same words.
class Fingerprint {
 public:
  template <class... Values>
  void add(Values... values) {
    if (words_.size() < used_ + sizeof...(values)) words_.resize(2 * used_ + 64);
    std::uint64_t* word = words_.data() + used_;
    used_ += sizeof...(values);
    ((*word++ = static_cast<std::uint64_t>(values)), ...);
  }

  void clear() { used_ = 0; }
  StateHash hash() const;

 private:
  std::vector<std::uint64_t> words_;
  std::size_t used_ = 0;
};

}  // namespace verbcheck::model
