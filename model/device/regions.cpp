#include "model/device/regions.hpp"

#include <fmt/core.h>

#include "transport/device_traits.hpp"

namespace verbcheck::model {
namespace {

enum class Denial { none, unknown_key, removed, unbound, foreign, local_use, other_qp, bounds, rights };

Denial judge(const Region* region, const Segment& segment, const Claim& claim) {
  if (region == nullptr) return Denial::unknown_key;
  if (!region->live) return region->window ? Denial::unbound : Denial::removed;
  const RegionSpec& spec = region->spec;
  if (region->node != claim.node || spec.protection_domain != claim.protection_domain ||
      spec.at.buffer != segment.at.buffer) {
    return Denial::foreign;
  }
  if (region->window) {
    if (!claim.responder) return Denial::local_use;
    if (region->only_through && region->only_through != claim.responder) return Denial::other_qp;
  }
  if (!fits(segment.at.offset - spec.at.offset, segment.size, spec.size)) return Denial::bounds;
  return spec.rights.has_all(claim.rights) ? Denial::none : Denial::rights;
}

}  // namespace

Key Regions::add(const Region& region, bool make_current) {
  regions_.push_back(region);
  const auto key = id_at<Key>(regions_.size());
  if (make_current) {
    const std::size_t buffer = index_of(region.spec.at.buffer);
    if (current_.size() <= buffer) current_.resize(buffer + 1, Key::invalid);
    current_[buffer] = key;
  }
  any_relaxed_ |= region.spec.relaxed;
  any_on_gpu_ |= region.memory == MemoryKind::gpu;
  toggle_digest(key);
  return key;
}

void Regions::remove(Key key) {
  regions_[index_of(key) - 1].live = false;
  toggle_digest(key);
}

WindowId Regions::add_window(const Window& window) {
  windows_.push_back(window);
  return id_at<WindowId>(windows_.size() - 1);
}

void Regions::remove_window(WindowId id) {
  Window& window = windows_[index_of(id)];
  if (is_live(window.key)) remove(window.key);
  window.exists = false;
}

Key Regions::reserve(WindowId id) {
  regions_.push_back({.node = windows_[index_of(id)].node, .live = false, .window = id});
  return id_at<Key>(regions_.size());
}

void Regions::bind(Key key, const Region& region) {
  Window& window = windows_[index_of(region.window.value())];
  if (is_live(window.key)) remove(window.key);
  window.key = key;
  regions_[index_of(key) - 1] = region;
  if (region.live) toggle_digest(key);
}

void Regions::orphan_windows(QpId id) {
  for (const Window& window : windows_) {
    if (!is_live(window.key) || find(window.key)->only_through != id) continue;
    toggle_digest(window.key);
    regions_[index_of(window.key) - 1].only_through = id_at<QpId>(unlimited);
    toggle_digest(window.key);
  }
}

const Window* Regions::window_of(Key key) const {
  const Region* region = find(key);
  return region != nullptr && region->window ? find(*region->window) : nullptr;
}

bool Regions::has_window_on(Key key) const {
  return std::any_of(windows_.begin(), windows_.end(), [&](const Window& window) {
    return is_live(window.key) && find(window.key)->parent == key;
  });
}

void Regions::toggle_digest(Key key) {
  const Region& region = *find(key);
  const RegionSpec& spec = region.spec;
  Fingerprint print;
  print.add(key, region.node, region.pages, spec.at.buffer, spec.at.offset, spec.size, spec.rights.bits(),
            spec.relaxed, spec.protection_domain, region.parent, region.only_through.has_value(),
            region.only_through.value_or(QpId{}));
  const StateHash hash = print.hash();
  digest_ = {digest_.low ^ hash.low, digest_.high ^ hash.high};
}

std::vector<Key> Regions::live_keys(NodeId node) const {
  std::vector<Key> keys;
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    if (regions_[i].live && !regions_[i].window && regions_[i].node == node)
      keys.push_back(id_at<Key>(i + 1));
  }
  return keys;
}

[[gnu::flatten]] const Region* Regions::grant(const Segment& segment, const Claim& claim) const {
  const Region* region = find(segment.key);
  return judge(region, segment, claim) == Denial::none ? region : nullptr;
}

[[gnu::noinline]] std::string Regions::denial(const Segment& segment, const Claim& claim) const {
  const Region* region = find(segment.key);
  switch (judge(region, segment, claim)) {
    case Denial::none: break;
    case Denial::unknown_key: return "no region has that key";
    case Denial::removed: return "the region has been deregistered";
    case Denial::unbound:
      return "no window is bound with that key: it has been invalidated or replaced, or is not bound yet";
    case Denial::local_use: return "a window's key serves only requests of peers";
    case Denial::other_qp: return "the window was bound through another queue pair";
    case Denial::foreign: return "the key is for other memory";
    case Denial::bounds: {
      const auto start = static_cast<std::int64_t>(segment.at.offset - region->spec.at.offset);
      return fmt::format("{} bytes at offset {} leave the {} of {} bytes", segment.size, start,
                         region->window ? "window" : "region", region->spec.size);
    }
    case Denial::rights:
      for (const Right right : all_of<Right>()) {
        if ((claim.rights - region->spec.rights).has(right)) {
          return fmt::format("the {} lacks the right {}", region->window ? "window" : "region",
                             name_of(right));
        }
      }
  }
  return {};
}

void Regions::describe(Fingerprint& print) const {
  print.add(regions_.size(), digest_.low, digest_.high, current_.size());
  for (std::size_t place = 0; place < current_.size(); ++place)
    print.add(resolve(Key::current, id_at<BufferId>(print.at<BufferId>(place))));
  print.add(windows_.size());
  if (windows_.empty()) return;
  for (const Window& window : windows_)
    print.add(window.spec.type, window.spec.protection_domain, window.node, window.exists, window.key);
  for (const Region& region : regions_) print.add(region.window ? index_of(*region.window) + 1 : 0);
}

}  // namespace verbcheck::model
