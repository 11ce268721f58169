#include "real/device/pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "files/quantity.hpp"
#include "real/error_text.hpp"
#include "transport/violation.hpp"

namespace verbcheck::real {

Pages::Pages(const BufferSpec& spec) : spec_(spec), data_(map(nullptr)) { restore(); }

Pages::~Pages() { munmap(data_, mapped_size()); }

void Pages::restore() {
  std::memset(data_, spec_.fill, spec_.size);
  if (spec_.value) std::memcpy(data_, &*spec_.value, std::min(spec_.size, word_size));
}

void Pages::remap() { map(data_); }

std::byte* Pages::map(std::byte* at) const {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (at == nullptr ? 0 : MAP_FIXED);
  void* pages = mmap(at, mapped_size(), PROT_READ | PROT_WRITE, flags, -1, 0);
  if (pages == MAP_FAILED) {
    const std::string cause = error_text(errno);
    throw EnvironmentError("cannot allocate a buffer of " + files::format_size(spec_.size) + ": " + cause);
  }
  if (spec_.page > page_size) madvise(pages, mapped_size(), MADV_HUGEPAGE);
  return static_cast<std::byte*>(pages);
}

}  // namespace verbcheck::real
