#include "exec/device/old_pages.hpp"

namespace verbcheck::exec {

void OldPages::copy(model::Span span, const AddressSpace& space) {
  span = whole_pages(span);
  for (std::uint64_t start = span.begin; start < span.end; start += page_size) {
    if (!released_.overlaps({start, start + page_size})) space.load(start, copies_[start / page_size]);
  }
}

void OldPages::release(model::Span span, Caller caller) {
  span = whole_pages(span);
  if (released_.contains(span)) return;
  released_.add(span);
  releases_.push_back({span, caller});
}

const OldPages::Release* OldPages::release_of(model::Span span) const {
  const auto found =
      std::ranges::find_if(releases_, [&](const Release& any) { return any.span.overlaps(span); });
  return found == releases_.end() ? nullptr : &*found;
}

std::span<std::byte> OldPages::rest_of_page(std::uint64_t address) {
  if (!released_.overlaps({address, address + 1})) return {};
  return std::span(copies_[address / page_size]).subspan(address % page_size);
}

}  // namespace verbcheck::exec
