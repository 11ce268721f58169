// Transfers over chains of links, each at its max-min share of them. Packets are not modelled.
//
// A link is contended once the paths over it, each at full speed, could overfill it; only those are shared
// out. Transfers that agree in their contended links form a bundle with one rate and one clock, so that a
// change costs an incast of thousands no more than it costs a pair.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "model/fabric/busy_times.hpp"
#include "model/fabric/pause_frames.hpp"
#include "model/fabric/throughput.hpp"

namespace verbcheck::model::fabric {

enum class PathId : std::uint32_t {};

struct LinkSpec {
  double capacity = 0;
  ResourceId resource{};
  double limit = never;   // It carries no more than this either. Its use is still a share of `capacity`.
  double buffer = 0;      // The most bytes that wait for it, or with pause frames in the port at its far end.
  bool is_shared = true;  // Otherwise each transfer gets its whole capacity.
};

struct PathSpec {
  std::vector<LinkId> links;
  // Those of them that are in the network. A backlog at the first stays in the NIC, and delays nobody else.
  std::vector<LinkId> hops;
  double latency = 0;    // Of its hops together.
  bool is_copy = false;  // By a thread, and so no part of the throughput.
};

class Flows final : public AlarmHandler {
 public:
  // With pause frames, the hops of every path must go up a tree and down again.
  Flows(EventQueue& event_queue, BusyTimes& busy_times, bool has_pause_frames);

  LinkId add_link(const LinkSpec& spec);
  ResourceId resource_of(LinkId link) const { return links_[index_of(link)].resource; }
  PathId add_path(const PathSpec& spec);
  double full_rate(PathId path) const { return paths_[index_of(path)].full_rate; }

  // `done` is called when the last byte has left. Transfers on one path go side by side, each with its own
  // share. `following` is how many more bytes the sender has ready to send after these.
  void start(PathId id, double bytes, const Alarm& done, double following = 0);

  // How long a packet that came now would wait for these links.
  double queue_delay(std::span<const LinkId> links);
  // If not, every queue_delay is 0.
  bool may_have_queues() const { return may_have_queues_; }
  // Adds the transfers that have ended since the last call to the use of their links.
  void charge_links();
  std::uint32_t transfers_on(LinkId link) const;
  Throughput throughput(double end) const { return meter_.until(end); }

  void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) override;

 private:
  struct Link {
    ResourceId resource{};
    bool is_contended = false;
    double rate = 0;  // The most that it carries.
    double time_per_byte = 0;
    double buffer = 0;
    std::uint64_t filled_at = 0;  // The value of `sharings_` when pause frames had last filled its queue.
    double spare = 0;             // What its paths would leave if all were as busy as they have ever been.
    std::vector<PathId> paths;    // Until it is contended.
  };

  struct Path {
    std::optional<BundleId> bundle;
    std::uint32_t transfers = 0;
    std::uint32_t most_transfers = 0;
    double uncharged_bytes = 0;
    double full_rate = never;
    PathSpec spec;
  };

  struct Transfer {
    double end;  // The bundle's progress at which it ends.
    std::uint64_t order;
    double bytes;
    double following;
    PathId path;
    Alarm done;

    bool operator<(const Transfer& other) const {
      return end > other.end || (end == other.end && order > other.order);
    }
  };

  struct Bundle {
    double full_rate = 0;
    std::optional<LinkId> first_hop;
    bool is_copy = false;
    bool is_ending = false;             // Inside `done`, which may well start the next transfer.
    std::uint32_t counted = 0;          // How many of its transfers have a share.
    InlineList<Transfer, 1> transfers;  // A heap, with the first to end on top.
    double rate = 0;                    // Of each transfer.
    double progress = 0;                // The bytes that a transfer would have moved by the time `updated`.
    double updated = 0;
    double alarm_time = never;
    double ends = 0;     // The sum of its transfers' `end` and `following`.
    double backlog = 0;  // What its senders would have sent at full speed, beyond what has got through.
  };

  using BundleKey = std::tuple<std::vector<LinkId>, std::vector<LinkId>, double, double, bool>;

  Bundle& bundle(BundleId id) { return *bundles_[index_of(id)]; }
  BundleId bundle_of(PathId id);
  void claim_links(PathId id);
  void rebundle(PathId id);
  void add_transfer(BundleId id, const Transfer& transfer, double bytes_left);
  void catch_up(Bundle& flows) const;
  void set_alarm(BundleId id);
  void end_transfers(BundleId id);
  void recount(BundleId id);
  void change_count(BundleId id, std::uint32_t count);
  void share();
  double queue_delay(LinkId link);
  double wait_at_full_link(LinkId link);
  double wait_behind_pauses(LinkId link);

  EventQueue& event_queue_;
  BusyTimes& busy_times_;
  MaxMin sharing_;
  std::optional<PauseFrames> pause_frames_;
  ThroughputMeter meter_;
  std::vector<Link> links_;
  std::vector<Path> paths_;
  std::vector<std::unique_ptr<Bundle>> bundles_;  // A bundle stays where it is, since `done` may add others.
  std::map<BundleKey, BundleId> bundle_ids_;
  // Their alarms wait until the links are shared out, later in this instant.
  std::vector<BundleId> recounted_;
  std::vector<PathId> uncharged_;
  bool may_have_queues_ = false;
  std::uint64_t sharings_ = 0;
  std::uint64_t next_order_ = 0;
};

}  // namespace verbcheck::model::fabric
