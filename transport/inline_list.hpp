#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace verbcheck {

// A vector of plain values that allocates only beyond `Room` of them. With Boost's small_vector,
// `run` and `check` take 2 to 4% more instructions, and installed headers would include a third-party
// library.
template <class T, std::uint32_t Room>
class InlineList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  InlineList() = default;
  InlineList(std::initializer_list<T> items) { replace(0, 0, items.begin(), items.size()); }
  InlineList(const InlineList& other) { *this = other; }
  InlineList(InlineList&& other) noexcept { *this = std::move(other); }
  ~InlineList() { release(); }

  InlineList& operator=(const InlineList& other) {
    if (this == &other) return *this;
    if (!spilled() && !other.spilled()) {
      room_ = other.room_;
    } else {
      reserve(other.size_);
      std::copy_n(other.data_, other.size_, data_);
    }
    size_ = other.size_;
    return *this;
  }

  InlineList& operator=(InlineList&& other) noexcept {
    if (this == &other) return *this;
    release();
    room_ = other.room_;
    data_ = other.spilled() ? other.data_ : room_.data();
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.data_ = other.room_.data();
    other.size_ = 0;
    other.capacity_ = Room;
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }

  void push_back(T item) {
    reserve(size_ + 1);
    data_[size_++] = item;
  }

  void resize(std::size_t size) {
    reserve(size);
    if (size > size_) std::fill(data_ + size_, data_ + size, T{});
    size_ = static_cast<std::uint32_t>(size);
  }

  // Puts `count` items, which must lie outside this list, in the place of those in [first, last).
  void replace(std::size_t first, std::size_t last, const T* items, std::size_t count) {
    const std::size_t size = size_ - (last - first) + count;
    reserve(size);
    if (size > size_) std::copy_backward(data_ + last, data_ + size_, data_ + size);
    if (size < size_) std::copy(data_ + last, data_ + size_, data_ + first + count);
    for (std::size_t i = 0; i < count; ++i) data_[first + i] = items[i];
    size_ = static_cast<std::uint32_t>(size);
  }

  void erase(std::size_t index) { replace(index, index + 1, nullptr, 0); }

  bool operator==(const InlineList& other) const {
    return size_ == other.size_ && std::equal(begin(), end(), other.begin());
  }

 private:
  bool spilled() const { return capacity_ > Room; }

  void release() {
    if (spilled()) delete[] data_;
  }

  void reserve(std::size_t size) {
    if (size > capacity_) grow(std::max<std::size_t>(size, 2 * capacity_));
  }

  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* larger = new T[capacity];
    std::copy_n(data_, size_, larger);
    release();
    data_ = larger;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }

  std::array<T, Room> room_{};
  T* data_ = room_.data();
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Room;
};

}  // namespace verbcheck
