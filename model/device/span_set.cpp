#include "model/device/span_set.hpp"

namespace verbcheck::model {

[[gnu::noinline]] void SpanSet::merge(Span span) {
  std::size_t first = 0;
  while (first < spans_.size() && spans_[first].end < span.begin) ++first;
  std::size_t last = first;
  for (; last < spans_.size() && spans_[last].begin <= span.end; ++last) {
    span = {std::min(span.begin, spans_[last].begin), std::max(span.end, spans_[last].end)};
  }
  spans_.replace(first, last, &span, 1);
}

[[gnu::noinline]] void SpanSet::cut_out(Span span) {
  std::size_t first = 0;
  while (first < spans_.size() && spans_[first].end <= span.begin) ++first;
  std::size_t last = first;
  while (last < spans_.size() && spans_[last].begin < span.end) ++last;
  if (first == last || span.empty()) return;

  Span left_over[2];
  std::size_t count = 0;
  if (spans_[first].begin < span.begin) left_over[count++] = {spans_[first].begin, span.begin};
  if (span.end < spans_[last - 1].end) left_over[count++] = {span.end, spans_[last - 1].end};
  spans_.replace(first, last, left_over, count);
}

void SpanSet::describe(Fingerprint& print) const {
  print.add(spans_.size());
  for (const Span span : spans_) print.add(span.begin, span.end);
}

}  // namespace verbcheck::model
