#include "exec/device/store_batch.hpp"

#include <climits>
#include <cstring>

namespace verbcheck::exec {
namespace {

constexpr std::size_t max_waiting_stores = 128;
constexpr std::size_t stores_remembered = 1 << 16;
static_assert(1 + 2 * max_waiting_stores <= IOV_MAX);

}  // namespace

std::array<std::span<const std::byte>, 2> StoreBatch::Waiting::pieces() const {
  const ByteCount last_word = std::min<ByteCount>(bytes.size(), (address + bytes.size() - 1) % word_size + 1);
  return {bytes.first(bytes.size() - last_word), bytes.last(last_word)};
}

void StoreBatch::add(const AddressSpace& space, std::uint64_t address, std::span<const std::byte> bytes,
                     Caller poster) {
  if (&space != space_) flush();
  space_ = &space;
  if (recent_.size() < stores_remembered) recent_.emplace_back();
  recent_[added_++ % stores_remembered] = {space.process(), {address, address + bytes.size()}};
  const bool can_wait = waiting_.size() + 1 < max_waiting_stores && bytes.size() <= copies_.size() - copied_;
  if (can_wait) {
    const std::span copy = std::span(copies_).subspan(std::exchange(copied_, copied_ + bytes.size()));
    std::memcpy(copy.data(), bytes.data(), bytes.size());
    bytes = copy.first(bytes.size());
  }
  waiting_.push_back({address, bytes, poster});
  if (!can_wait) flush();
}

void StoreBatch::flush() {
  if (waiting_.empty()) return;
  store_slowly(store_quickly());
  waiting_.clear();
  copied_ = 0;
  board_.stores.store(added_, std::memory_order_release);
}

ByteCount StoreBatch::store_quickly() {
  pieces_.resize(1);
  places_.resize(1);
  std::uint64_t next_address = 0;
  for (const Waiting& store : waiting_) {
    for (const std::span piece : store.pieces()) {
      if (!piece.empty()) pieces_.push_back({const_cast<std::byte*>(piece.data()), piece.size()});
    }
    // The kernel looks up the pages of each place anew, so neighbours share one.
    if (store.address != next_address) places_.push_back({reinterpret_cast<void*>(store.address), 0});
    places_.back().iov_len += store.bytes.size();
    next_address = store.address + store.bytes.size();
  }
  return space_->store_quickly(pieces_, places_);
}

// This way needs no right to trace the process, and like a NIC it ignores mprotect.
void StoreBatch::store_slowly(ByteCount done) {
  for (const Waiting& store : waiting_) {
    bool is_lost = false;
    for (std::span piece : store.pieces()) {
      const ByteCount skipped = std::min<ByteCount>(done, piece.size());
      done -= skipped;
      piece = piece.subspan(skipped);
      const std::uint64_t address = store.address + (piece.data() - store.bytes.data());
      is_lost |= !piece.empty() && space_->store(address, piece) == AddressSpace::Outcome::unmapped;
    }
    if (is_lost) lost_.push_back(store.poster);
  }
}

bool StoreBatch::may_have_stored(pid_t process, model::Span span, std::uint64_t since) const {
  if (added_ - since > recent_.size()) return true;
  for (std::uint64_t number = since; number < added_; ++number) {
    const Past& store = recent_[number % stores_remembered];
    if (store.process == process && store.span.overlaps(span)) return true;
  }
  return false;
}

}  // namespace verbcheck::exec
