#pragma once

#include "model/device/event.hpp"
#include "model/device/fingerprint.hpp"
#include "transport/inline_list.hpp"

namespace verbcheck::model {

// A set of byte offsets, as ascending spans that do not touch. With Boost's interval_set, `run` takes 15%
// more instructions (tests/bench/neighbours.yaml).
class SpanSet {
 public:
  bool empty() const { return spans_.empty(); }
  std::size_t size() const { return spans_.size(); }
  const Span* begin() const { return spans_.begin(); }
  const Span* end() const { return spans_.end(); }

  bool contains(Span span) const {
    for (const Span own : spans_) {
      if (own.end >= span.end) return own.begin <= span.begin;
    }
    return false;
  }
  // It holds the span, and with `upwards` nothing below it.
  bool offers(Span span, bool upwards) const {
    return !span.empty() && contains(span) && (!upwards || spans_.front().begin == span.begin);
  }
  bool overlaps(Span span) const {
    for (const Span own : spans_) {
      if (own.end > span.begin) return own.overlaps(span);
    }
    return false;
  }

  // Most requests move all of their bytes at once.
  void clear() { spans_.clear(); }
  void add(Span span) {
    if (!span.empty()) empty() ? spans_.push_back(span) : merge(span);
  }
  void remove(Span span) { size() == 1 && span.contains(spans_.front()) ? clear() : cut_out(span); }
  void describe(Fingerprint& print) const;

 private:
  void merge(Span span);
  void cut_out(Span span);

  InlineList<Span, 1> spans_;
};

}  // namespace verbcheck::model
