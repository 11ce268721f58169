// The steady state of a lossless network without congestion control, in which a switch pauses a link once
// that link's input buffer is full (PFC, or InfiniBand's credits). Flows are fluids, and each link has one
// first-in, first-out queue.
//
// By Little's law, a link that carries x bytes a nanosecond to a queue with wait w has x * w bytes in the
// switch. Summed over the queues that the link feeds, that may not exceed its input buffer. A queue's wait is
// the shortest at which its inputs, limited in this way, bring no more than it can pass on. Three things
// follow: a full link is shared by input port and not by flow, queues spread back towards the senders, and a
// paused link also slows the flows that never reach the full one.
//
// The waits depend on each other, so they are found by iteration. The result is a limit on each sender's
// link.
#pragma once

#include <map>

#include "model/fabric/max_min.hpp"

namespace verbcheck::model::fabric {

class PauseFrames {
 public:
  // `sharing` must outlive this. It shares out the senders' links and all links inside nodes.
  explicit PauseFrames(MaxMin& sharing) : sharing_(sharing) {}

  // Every link and bundle of `sharing` must be added here too, in the same order.
  // `buffer` is that of the input port at the link's far end. For a hop it must be above 0.
  void add_link(LinkId id, double buffer);
  // `hops` go from the sender's link up a tree and down again. Only the first may be among the bundle's links
  // in `sharing`.
  void add_bundle(BundleId id, std::span<const LinkId> hops);

  // Must follow each MaxMin::set_flows.
  void update_load(BundleId id);
  // Takes the place of MaxMin::solve. The list may name a bundle twice.
  std::span<const BundleId> solve();

  // How long a packet waits for the link once the buffers have filled.
  double wait(LinkId id) const { return links_[index_of(id)].wait; }
  // Those that have flows. For a sender's link, ask MaxMin.
  std::span<const BundleId> bundles_on(LinkId id) const { return links_[index_of(id)].bundles; }
  // The wait of the bundle's packets at its later hops, together.
  double wait_after(BundleId id, LinkId link) const;

 private:
  // A link's place in the order of all hops: first up the tree, then down.
  static constexpr std::size_t rank_count = 16;

  // The traffic through a switch from one link to another.
  struct Turn {
    LinkId from{};
    LinkId to{};
    std::uint32_t bundles = 0;
    double load = 0;
    double share = 0;   // Of the load of `from`.
    double demand = 0;  // Its load if `to` had no queue.
  };

  struct Link {
    double capacity = 0;
    double buffer = 0;
    std::size_t rank = 0;
    std::vector<std::size_t> inputs;  // Turns that have flows.
    std::vector<std::size_t> outputs;
    std::vector<BundleId> bundles;
    double wait = 0;
    double mean_next_wait = 0;  // Over its outputs, by their shares.
    bool is_listed = false;     // In `listed_`.
    bool is_unsettled = false;  // It stays there for another round.
  };

  struct Bundle {
    std::vector<std::size_t> turns;
    double load = 0;
  };

  Link& link(LinkId id) { return links_[index_of(id)]; }
  void list(LinkId id);
  void set_active(BundleId id, bool is_active);
  double other_waits(const Turn& turn) const;
  double mean_next_wait(const Link& from) const;
  void update_demand(LinkId id);
  double wait_that_limits(const Link& queue, double rate) const;
  void update_wait(LinkId id, double step);
  void update_sender(LinkId id, double step);
  void share_senders();
  bool keep_unsettled();

  MaxMin& sharing_;
  std::vector<Link> links_;
  std::vector<Turn> turns_;
  std::vector<Bundle> bundles_;
  std::map<std::pair<LinkId, LinkId>, std::size_t> turn_ids_;
  std::array<std::vector<LinkId>, rank_count> listed_;  // The links that a change has reached, by rank.
  std::vector<BundleId> changed_;
};

}  // namespace verbcheck::model::fabric
