#include "exec/device/span_index.hpp"

#include <algorithm>
#include <bit>

namespace verbcheck::exec {
namespace {

int size_bits(model::Span span) { return static_cast<int>(std::bit_width(span.size())); }

}  // namespace

void SpanIndex::add(model::Span span, Key key) { spans_[size_bits(span)][{span.begin, key}] = span.end; }

void SpanIndex::remove(model::Span span, Key key) { spans_[size_bits(span)].erase({span.begin, key}); }

std::vector<Key> SpanIndex::overlapping(model::Span span) const {
  std::vector<Key> keys;
  for (const auto& [bits, ends] : spans_) {
    const ByteCount earliest = span.begin - std::min(span.begin, ByteCount{1} << bits);
    for (auto next = ends.lower_bound({earliest, Key{}}); next != ends.end() && next->first.first < span.end;
         ++next) {
      if (next->second > span.begin) keys.push_back(next->first.second);
    }
  }
  std::ranges::sort(keys);
  return keys;
}

}  // namespace verbcheck::exec
