// Finds the regions that have some addresses, without a look at all the others.
#pragma once

#include <map>
#include <vector>

#include "model/device/span_set.hpp"
#include "transport/work.hpp"

namespace verbcheck::exec {

class SpanIndex {
 public:
  void add(model::Span span, Key key);
  void remove(model::Span span, Key key);
  // In the order of their keys.
  std::vector<Key> overlapping(model::Span span) const;

 private:
  using Ends = std::map<std::pair<ByteCount, Key>, ByteCount>;  // By start.
  // By the bits of their size, which bound how far before an address a span that has it can start.
  std::map<int, Ends> spans_;
};

}  // namespace verbcheck::exec
