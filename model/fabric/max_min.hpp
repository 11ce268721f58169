// Weighted max-min sharing of links, kept up to date by solving only the links that a change reaches.
//
// A full link has a level, and a flow's rate is its weight times the lowest level on its way. The rates are
// the max-min ones exactly when every link with a level is full and no link is overfull. So a link that
// breaks this rule takes a new level, which may unbalance the other links of its flows, until none is left.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/fabric/event_queue.hpp"
#include "transport/ids.hpp"
#include "transport/inline_list.hpp"

namespace verbcheck::model::fabric {

enum class LinkId : std::uint32_t {};
// Flows with the same links, weight and top rate. They always have the same rate.
enum class BundleId : std::uint32_t {};

class MaxMin {
 public:
  // Ids count up from 0. A bundle starts without flows; a link that it lists twice is crossed twice.
  LinkId add_link(double capacity);
  BundleId add_bundle(std::span<const LinkId> links, double weight, double top_rate);

  double capacity(LinkId id) const { return links_[index_of(id)].capacity; }
  std::uint32_t flows(BundleId id) const { return bundle(id).flows; }

  void set_capacity(LinkId id, double capacity);
  void set_flows(BundleId id, std::uint32_t flows);
  bool is_solved() const { return unbalanced_.empty(); }
  // Returns the bundles whose rates it changed. The list is valid until the next call.
  std::span<const BundleId> solve();

  // These are provisional unless is_solved().
  double rate(BundleId id) const { return bundle(id).level * bundle(id).weight; }  // Of each flow.
  bool is_full(LinkId id) const { return links_[index_of(id)].level != never; }
  // The first of its links that limits the bundle to its rate.
  std::optional<LinkId> bottleneck(BundleId id) const;
  // The rate of each flow if `link` and the links after it had no limit.
  double rate_before(BundleId id, LinkId link) const;

  // Those that have flows.
  std::span<const BundleId> bundles_on(LinkId id) const { return links_[index_of(id)].bundles; }
  std::uint32_t flows_on(LinkId id) const { return links_[index_of(id)].flows; }

 private:
  struct Link {
    double capacity = 0;
    double level = never;
    double load = 0;
    std::uint32_t flows = 0;
    bool is_listed = false;  // In `unbalanced_`.
    std::vector<BundleId> bundles;

    bool is_unbalanced() const;
  };

  struct Bundle {
    double level = 0;
    double weight = 0;
    double top_level = 0;
    std::uint32_t flows = 0;
    bool is_listed = false;  // In `changed_`.
    InlineList<LinkId, 6> links;
  };

  // What a bundle would take of a link that had no limit.
  struct Demand {
    double weight;
    double level;
  };

  const Bundle& bundle(BundleId id) const { return bundles_[index_of(id)]; }
  double level_apart_from(const Bundle& flows, std::optional<LinkId> left_out) const;
  void add_load(LinkId id, double load);
  double level_that_fills(double capacity) const;
  void relevel(LinkId id);

  std::vector<Link> links_;
  std::vector<Bundle> bundles_;
  Ring<LinkId> unbalanced_;
  std::vector<BundleId> changed_;
  std::vector<Demand> demands_;
};

}  // namespace verbcheck::model::fabric
