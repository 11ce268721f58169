#pragma once

#include "verbcheck/model/device/event.hpp"
#include "verbcheck/model/device/fingerprint.hpp"
#include "verbcheck/transport/inline_list.hpp"

namespace verbcheck::model {

// A set of byte offsets, as ascending spans that do not touch.
class SpanSet {
 public:
  bool empty() const { return spans_.empty(); }
  std::size_t size() const { return spans_.size(); }
  const Span* begin() const { return spans_.begin(); }
  const Span* end() const { return spans_.end(); }

  bool contains(Span span) const {
    return std::any_of(begin(), end(), [&](Span own) { return own.contains(span); });
  }
  bool overlaps(Span span) const {
    return std::any_of(begin(), end(), [&](Span own) { return own.overlaps(span); });
  }

  void clear() { spans_.clear(); }
  void add(Span span);
  void remove(Span span);
  void describe(Fingerprint& print) const;

 private:
  InlineList<Span, 1> spans_;
};

}  // namespace verbcheck::model
