// The pages that a region keeps after its process has let go of them. A NIC has them pinned; this has a copy.
#pragma once

#include <map>

#include "exec/device/address_space.hpp"
#include "exec/device/findings.hpp"

namespace verbcheck::exec {

class OldPages {
 public:
  struct Release {
    model::Span span;
    Caller caller;
  };

  // While the process still has them. Pages that are released without a copy hold zeros.
  void copy(model::Span span, const AddressSpace& space);
  void release(model::Span span, Caller caller);

  bool empty() const { return releases_.empty(); }
  // The first that took any of the span away, or null.
  const Release* release_of(model::Span span) const;

  // The bytes of a page from that address on, if it has been released. Otherwise none.
  std::span<std::byte> rest_of_page(std::uint64_t address);

 private:
  using Page = std::array<std::byte, page_size>;

  model::SpanSet released_;
  std::vector<Release> releases_;
  std::map<std::uint64_t, Page> copies_;  // By the number of the page.
};

constexpr model::Span whole_pages(model::Span span) {
  return {span.begin / page_size * page_size, (span.end + page_size - 1) / page_size * page_size};
}

}  // namespace verbcheck::exec
