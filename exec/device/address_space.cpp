#include "exec/device/address_space.hpp"

namespace verbcheck::exec {
namespace {

// The kernel puts no barrier between the pieces that it copies.
#ifdef __x86_64__
constexpr bool cpu_keeps_stores_in_order = true;
#else
constexpr bool cpu_keeps_stores_in_order = false;
#endif

// Of an entry of /proc/PID/pagemap.
constexpr std::uint64_t page_is_present = 1ULL << 63;
constexpr std::uint64_t page_is_swapped = 1ULL << 62;
constexpr std::uint64_t page_is_backed = 1ULL << 61;

template <class Byte, class Transfer>
AddressSpace::Outcome transfer_all(Transfer transfer, int file, std::uint64_t address,
                                   std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t size = transfer(file, bytes.data(), bytes.size(), static_cast<off_t>(address));
    if (size <= 0) return size == 0 ? AddressSpace::Outcome::gone : AddressSpace::Outcome::unmapped;
    address += size;
    bytes = bytes.subspan(size);
  }
  return AddressSpace::Outcome::done;
}

}  // namespace

AddressSpace::Outcome AddressSpace::load(std::uint64_t address, std::span<std::byte> bytes) const {
  return transfer_all(pread, memory_.get(), address, bytes);
}

AddressSpace::Outcome AddressSpace::store(std::uint64_t address, std::span<const std::byte> bytes) const {
  return transfer_all(pwrite, memory_.get(), address, bytes);
}

// A process id can come to mean another program. The call stops at the first place that is not mapped, and
// only the right program has the landmark.
ByteCount AddressSpace::store_quickly(std::span<iovec> pieces, std::span<iovec> places) const {
  if (!cpu_keeps_stores_in_order || landmark_ == 0) return 0;
  std::byte any{};
  pieces.front() = {&any, 1};
  places.front() = {reinterpret_cast<void*>(landmark_), 1};
  const ssize_t size =
      process_vm_writev(process_, pieces.data(), pieces.size(), places.data(), places.size(), 0);
  return size > 0 ? size - 1 : 0;
}

bool AddressSpace::is_mapped(std::uint64_t address) const {
  std::byte any{};
  return load(address, {&any, 1}) == Outcome::done;
}

std::vector<std::uint64_t> AddressSpace::page_flags(std::uint64_t first_page, std::size_t count) const {
  std::vector<std::uint64_t> flags(count);
  const auto offset = first_page * sizeof(std::uint64_t);
  if (transfer_all(pread, page_map_.get(), offset, std::as_writable_bytes(std::span(flags))) != Outcome::done)
    flags.clear();
  return flags;
}

bool AddressSpace::is_backed(std::uint64_t address) const {
  const std::vector<std::uint64_t> flags = page_flags(address / getpagesize(), 1);
  return flags.empty() || (flags.front() & page_is_backed) != 0;
}

std::vector<model::Span> AddressSpace::absent_pages(model::Span span) const {
  const ByteCount size = getpagesize();
  const std::uint64_t first = span.begin / size;
  std::vector<model::Span> absent;
  model::Span page{first * size, (first + 1) * size};
  for (const std::uint64_t flags : page_flags(first, (span.end - 1) / size + 1 - first)) {
    if ((flags & (page_is_present | page_is_swapped)) == 0) {
      if (absent.empty() || absent.back().end != page.begin) absent.push_back(page & span);
      absent.back().end = (page & span).end;
    }
    page = {page.end, page.end + size};
  }
  return absent;
}

}  // namespace verbcheck::exec
