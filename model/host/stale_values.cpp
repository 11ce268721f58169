#include "model/host/stale_values.hpp"

#include <tuple>

#include "model/host/arm_order.hpp"

namespace verbcheck::model {
namespace {

bool overlaps_any(StaleValues::Extents extents, const Extent& extent) {
  return std::ranges::any_of(extents, [&](const Extent& one) { return one.overlaps(extent); });
}

// Takes `hole` out of the extents of the items before `end`. Returns where that end is then.
template <class Item>
std::size_t cut_out(std::vector<Item>& items, std::size_t end, const Extent& hole) {
  for (std::size_t index = end; index-- > 0;) {
    const Item item = items[index];
    if (!item.extent.overlaps(hole)) continue;
    auto at = items.erase(items.begin() + static_cast<std::ptrdiff_t>(index));
    --end;
    const Span span = item.extent.span;
    for (const Span rest : {Span{hole.span.end, span.end}, Span{span.begin, hole.span.begin}}) {
      if (rest.empty()) continue;
      at = items.insert(at, item);
      at->extent.span = rest;
      ++end;
    }
  }
  return end;
}

}  // namespace

void StaleValues::set(std::vector<Mark>& marks, const Mark& mark) {
  cut_out(marks, marks.size(), mark.extent);
  const auto place = [](const Mark& one) { return std::tuple(one.extent.pages, one.extent.span.begin); };
  marks.insert(std::ranges::upper_bound(marks, place(mark), {}, place), mark);
}

StoreOrigin StaleValues::among(const std::vector<Mark>& marks, const Extent& extent) {
  StoreOrigin origin;
  for (const Mark& mark : marks) {
    if (mark.extent.overlaps(extent)) origin |= mark.origin;
  }
  return origin;
}

void StaleValues::overwritten(const Extent& extent, const Bytes& before, const Bytes& after, Moment now) {
  before.for_each_run(extent.span, [&](Span piece, std::uint64_t word) {
    if (after.first_unlike(piece, word)) {
      values_.push_back({{extent.pages, piece}, word, now});
    } else {
      set(rewrites_, {{extent.pages, piece}, {Dependency::on_load(now)}});
    }
  });
}

std::size_t StaleValues::missable(Extents extents, Moment earliest) const {
  return static_cast<std::size_t>(std::ranges::count_if(values_, [&](const OldValue& value) {
    return value.overwritten > earliest && overlaps_any(extents, value.extent);
  }));
}

std::size_t StaleValues::first_missed(Extents extents, std::size_t missed) const {
  std::size_t index = values_.size();
  while (missed > 0) {
    if (overlaps_any(extents, values_[--index].extent)) --missed;
  }
  return index;
}

void StaleValues::undo(Extents extents, std::size_t missed, const Extent& part, Bytes& bytes) const {
  const std::size_t first = first_missed(extents, missed);
  for (std::size_t index = values_.size(); index-- > first;) {
    const OldValue& value = values_[index];
    if (value.extent.overlaps(part)) bytes.paint(value.extent.span & part.span, value.word);
  }
}

StoreOrigin StaleValues::load(Extents extents, std::size_t missed) {
  std::size_t seen = first_missed(extents, missed);
  StoreOrigin origin;
  for (const Extent& extent : extents) {
    for (const OldValue& value : std::span(values_).first(seen)) {
      if (!value.extent.overlaps(extent)) continue;
      set(origins_,
          {{extent.pages, value.extent.span & extent.span}, {Dependency::on_load(value.overwritten)}});
    }
    seen = cut_out(values_, seen, extent);
    origin |= among(origins_, extent);
  }
  return origin;
}

StoreOrigin StaleValues::of_last_rewrite(const Extent& extent) const { return among(rewrites_, extent); }

void StaleValues::store(const Extent& extent, Moment moment, const StoreOrigin& origin) {
  const auto later = std::ranges::upper_bound(values_, moment, {}, &OldValue::overwritten);
  cut_out(values_, static_cast<std::size_t>(later - values_.begin()), extent);
  if (of_last_rewrite(extent).of_load.computed <= moment) cut_out(rewrites_, rewrites_.size(), extent);
  set(origins_, {extent, origin});
}

void StaleValues::advance_to(Moment moment) {
  values_.erase(values_.begin(), std::ranges::upper_bound(values_, moment, {}, &OldValue::overwritten));
}

void StaleValues::forget_origins(const MomentRanks& ranks) {
  for (std::vector<Mark>* marks : {&origins_, &rewrites_})
    std::erase_if(*marks, [&](const Mark& mark) { return ranks.is_before_all(mark.origin); });
}

void StaleValues::describe(Fingerprint& print, const MomentRanks& ranks) const {
  print.add(values_.size(), origins_.size(), rewrites_.size());
  for (const auto& [extent, word, overwritten] : values_)
    print.add(extent.pages, extent.span.begin, extent.span.end, word, ranks.for_loads(overwritten));
  for (const std::vector<Mark>* marks : {&origins_, &rewrites_}) {
    for (const auto& [extent, origin] : *marks) {
      print.add(extent.pages, extent.span.begin, extent.span.end);
      ranks.describe(print, origin);
    }
  }
}

}  // namespace verbcheck::model
