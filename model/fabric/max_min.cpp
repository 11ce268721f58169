#include "model/fabric/max_min.hpp"

#include <algorithm>
#include <utility>

namespace verbcheck::model::fabric {
namespace {

// A smaller share of a link's capacity counts as a rounding error.
constexpr double tolerance = 1e-9;

}  // namespace

bool MaxMin::Link::is_unbalanced() const {
  return load > capacity * (1 + tolerance) || (level != never && load < capacity * (1 - tolerance));
}

LinkId MaxMin::add_link(double capacity) {
  links_.push_back({.capacity = capacity});
  return id_at<LinkId>(links_.size() - 1);
}

BundleId MaxMin::add_bundle(std::span<const LinkId> links, double weight, double top_rate) {
  Bundle& added = bundles_.emplace_back(Bundle{.weight = weight, .top_level = top_rate / weight});
  for (const LinkId link : links) added.links.push_back(link);
  return id_at<BundleId>(bundles_.size() - 1);
}

double MaxMin::level_apart_from(const Bundle& flows, std::optional<LinkId> left_out) const {
  double level = flows.top_level;
  for (const LinkId link : flows.links) {
    if (link != left_out) level = std::min(level, links_[index_of(link)].level);
  }
  return level;
}

std::optional<LinkId> MaxMin::bottleneck(BundleId id) const {
  for (const LinkId link : bundle(id).links) {
    if (links_[index_of(link)].level <= bundle(id).level * (1 + tolerance)) return link;
  }
  return std::nullopt;
}

double MaxMin::rate_before(BundleId id, LinkId link) const {
  double level = bundle(id).top_level;
  for (const LinkId* earlier = bundle(id).links.begin(); *earlier != link; ++earlier)
    level = std::min(level, links_[index_of(*earlier)].level);
  return level * bundle(id).weight;
}

void MaxMin::set_capacity(LinkId id, double capacity) {
  links_[index_of(id)].capacity = capacity;
  add_load(id, 0);
}

void MaxMin::add_load(LinkId id, double load) {
  Link& link = links_[index_of(id)];
  link.load += load;
  if (link.is_listed || !link.is_unbalanced()) return;
  link.is_listed = true;
  unbalanced_.push_back() = id;
}

void MaxMin::set_flows(BundleId id, std::uint32_t flows) {
  Bundle& changed = bundles_[index_of(id)];
  const std::uint32_t before = std::exchange(changed.flows, flows);
  if (before == flows) return;
  if (before == 0) changed.level = level_apart_from(changed, std::nullopt);
  const double load = (static_cast<double>(flows) - before) * rate(id);
  for (const LinkId crossed : changed.links) {
    Link& link = links_[index_of(crossed)];
    link.flows += flows - before;
    if (before == 0) link.bundles.push_back(id);
    if (flows == 0) {
      *std::ranges::find(link.bundles, id) = link.bundles.back();
      link.bundles.pop_back();
    }
    if (link.flows != 0) {
      add_load(crossed, load);
    } else {
      link.load = 0;
      link.level = never;
    }
  }
}

// What the demands below the level leave is shared by the rest. That raises the level, and so on.
double MaxMin::level_that_fills(double capacity) const {
  for (double level = 0;;) {
    double left = capacity;
    double weight = 0;
    for (const Demand& demand : demands_) {
      const bool is_met = demand.level <= level;
      left -= is_met ? demand.weight * demand.level : 0;
      weight += is_met ? 0 : demand.weight;
    }
    if (weight == 0) return never;
    if (left / weight <= level) return level;
    level = left / weight;
  }
}

void MaxMin::relevel(LinkId id) {
  Link& link = links_[index_of(id)];
  demands_.resize(link.bundles.size());
  double wanted = 0;
  for (std::size_t i = 0; i < demands_.size(); ++i) {
    const Bundle& flows = bundle(link.bundles[i]);
    demands_[i] = {flows.weight * flows.flows,
                   flows.level < link.level ? flows.level : level_apart_from(flows, id)};
    wanted += demands_[i].weight * demands_[i].level;
  }
  link.level = wanted > link.capacity * (1 + tolerance) ? level_that_fills(link.capacity) : never;
  link.load = link.level != never ? link.capacity : wanted;

  for (std::size_t i = 0; i < demands_.size(); ++i) {
    Bundle& flows = bundles_[index_of(link.bundles[i])];
    const double level = std::min(demands_[i].level, link.level);
    if (level == flows.level) continue;
    const double load = demands_[i].weight * (level - std::exchange(flows.level, level));
    if (!std::exchange(flows.is_listed, true)) changed_.push_back(link.bundles[i]);
    for (const LinkId other : flows.links) {
      if (other != id) add_load(other, load);
    }
  }
}

// First in, first out: each round through the list settles the lowest level that was still wrong.
std::span<const BundleId> MaxMin::solve() {
  changed_.clear();
  while (!unbalanced_.empty()) {
    const LinkId id = unbalanced_.front();
    unbalanced_.pop_front();
    links_[index_of(id)].is_listed = false;
    if (links_[index_of(id)].is_unbalanced()) relevel(id);
  }
  for (const BundleId id : changed_) bundles_[index_of(id)].is_listed = false;
  return changed_;
}

}  // namespace verbcheck::model::fabric
