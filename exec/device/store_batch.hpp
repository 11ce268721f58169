// A system call costs more than all else that a small WRITE needs, so stores wait here and go together. They
// keep their order. Whoever lets a process learn of them in another way must flush first.
#pragma once

#include "exec/device/address_space.hpp"
#include "exec/device/findings.hpp"
#include "exec/wire/board.hpp"

namespace verbcheck::exec {

class StoreBatch {
 public:
  explicit StoreBatch(Board& board) : board_(board) {}

  // The space must stay where it is until the next flush.
  void add(const AddressSpace& space, std::uint64_t address, std::span<const std::byte> bytes, Caller poster);
  void flush();

  // Who posted the stores that have met unmapped memory since the last call.
  std::vector<Caller> take_lost() { return std::exchange(lost_, {}); }

  // Whether one may have gone there, since Board::stores had that value.
  bool may_have_stored(pid_t process, model::Span span, std::uint64_t since) const;

 private:
  struct Waiting {
    std::uint64_t address = 0;
    std::span<const std::byte> bytes;
    Caller poster;

    // The kernel copies in no set order. Programs poll the end of a message, so the last word goes by itself.
    std::array<std::span<const std::byte>, 2> pieces() const;
  };
  struct Past {
    pid_t process = 0;
    model::Span span;
  };

  ByteCount store_quickly();
  void store_slowly(ByteCount done);

  Board& board_;
  const AddressSpace* space_ = nullptr;
  std::vector<Waiting> waiting_;
  std::array<std::byte, 16 << 10> copies_{};
  std::size_t copied_ = 0;
  std::vector<iovec> pieces_;
  std::vector<iovec> places_;
  std::vector<Caller> lost_;
  std::vector<Past> recent_;  // A ring, once it has grown to its full size.
  std::uint64_t added_ = 0;
};

}  // namespace verbcheck::exec
