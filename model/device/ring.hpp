#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace verbcheck::model {

// A first-in, first-out queue whose items keep the number that they were given on entry. Slots are reused,
// by assignment too, so neither a steady stream nor a copy of a state allocates. On Boost's circular_buffer,
// `run` takes 8% more instructions (tests/bench/neighbours.yaml).
template <class T>
class Ring {
 public:
  Ring() = default;
  Ring(const Ring& other) { *this = other; }
  Ring(Ring&& other) noexcept { swap(other); }
  ~Ring() = default;

  Ring& operator=(Ring&& other) noexcept {
    swap(other);
    return *this;
  }

  Ring& operator=(const Ring& other) {
    if (this == &other) return *this;
    first_ = next_ = other.first_;
    for (const T& item : other) push_back() = item;
    return *this;
  }

  bool empty() const { return first_ == next_; }
  std::size_t size() const { return next_ - first_; }
  bool has_room() const { return size() != capacity(); }
  std::uint64_t first_number() const { return first_; }
  std::uint64_t next_number() const { return next_; }
  bool holds(std::uint64_t number) const { return first_ <= number && number < next_; }

  T& operator[](std::uint64_t number) { return slots_[number & mask_]; }
  const T& operator[](std::uint64_t number) const { return slots_[number & mask_]; }
  T& front() { return (*this)[first_]; }
  const T& front() const { return (*this)[first_]; }
  const T& back() const { return (*this)[next_ - 1]; }

  // The new item holds whatever its slot held before.
  T& push_back() {
    if (!has_room()) grow();
    return (*this)[next_++];
  }
  // Only to put back an item that has been popped.
  T& push_front() {
    if (!has_room()) grow();
    return (*this)[--first_];
  }
  void pop_front() { ++first_; }
  void clear() { first_ = next_; }

  template <class Owner>
  struct Iterator {
    Owner* ring;
    std::uint64_t number;

    auto& operator*() const { return (*ring)[number]; }
    void operator++() { ++number; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator<Ring> begin() { return {this, first_}; }
  Iterator<Ring> end() { return {this, next_}; }
  Iterator<const Ring> begin() const { return {this, first_}; }
  Iterator<const Ring> end() const { return {this, next_}; }

 private:
  std::uint64_t capacity() const { return mask_ + 1; }

  void swap(Ring& other) noexcept {
    slots_.swap(other.slots_);
    std::swap(mask_, other.mask_);
    std::swap(first_, other.first_);
    std::swap(next_, other.next_);
  }

  [[gnu::noinline]] void grow() {
    const std::uint64_t mask = capacity() == 0 ? 0 : 2 * capacity() - 1;
    auto larger = std::make_unique<T[]>(mask + 1);
    for (std::uint64_t number = first_; number < next_; ++number)
      larger[number & mask] = std::move((*this)[number]);
    slots_ = std::move(larger);
    mask_ = mask;
  }

  std::unique_ptr<T[]> slots_;
  std::uint64_t mask_ = UINT64_MAX;  // One less than the capacity, which is 0 or a power of two.
  std::uint64_t first_ = 0;
  std::uint64_t next_ = 0;
};

}  // namespace verbcheck::model
