// Transfers over chains of links, each at its max-min share of them. Packets are not modelled.
//
// A link is contended once the paths over it, each at full speed, could overfill it; only those are shared
// out. Transfers that agree in their contended links form a bundle with one rate and one clock, so that a
// change costs an incast of thousands no more than it costs a pair.
#pragma once

#include <map>
#include <memory>

#include "model/fabric/ledger.hpp"
#include "model/fabric/max_min.hpp"
#include "model/fabric/throughput.hpp"

namespace verbcheck::model::fabric {

enum class PathId : std::uint32_t {};

struct PathSpec {
  std::vector<LinkId> links;
  double latency = 0;  // Of its network links together.
  // Its first link of the network. What that holds back waits in the NIC, where it delays nobody else.
  std::optional<LinkId> first_hop;
  bool is_copy = false;  // By a thread, and so no part of the throughput.
};

class Flows final : public AlarmHandler {
 public:
  Flows(EventQueue& event_queue, Ledger& ledger) : event_queue_(event_queue), ledger_(ledger) {}

  // At most `buffer` bytes wait for the link. One that is not shared gives each transfer its whole capacity.
  LinkId add_link(double capacity, AccountId account, double buffer = 0, bool is_shared = true);
  AccountId account_of(LinkId link) const { return links_[index_of(link)].account; }
  PathId add_path(const PathSpec& spec);
  double full_rate(PathId path) const { return paths_[index_of(path)].full_rate; }

  // `done` rings when the last byte has left. Transfers on one path go side by side, each with its own share.
  // `following` is how many more bytes the sender has ready to send after these.
  void start(PathId id, double bytes, const Alarm& done, double following = 0);

  // How long a packet that came now would wait for this link.
  double queue_delay(LinkId link) { return sharing_.is_full(link) ? wait_at_full_link(link) : 0; }
  std::uint32_t transfers_on(LinkId link) const;
  Throughput throughput(double end) const { return meter_.until(end); }

  void on_alarm(const Alarm& alarm) override;

 private:
  struct Link {
    AccountId account{};
    bool is_contended = false;
    double time_per_byte = 0;
    double buffer = 0;
    double spare = 0;           // What its paths would leave if all were as busy as they have ever been.
    std::vector<PathId> paths;  // Until it is contended.
  };

  struct Path {
    InlineList<LinkId, 8> links;
    double full_rate = never;
    double weight = 1;
    std::optional<LinkId> first_hop;
    bool is_copy = false;
    std::optional<BundleId> bundle;
    std::uint32_t transfers = 0;
    std::uint32_t most_transfers = 0;
  };

  struct Transfer {
    double goal;  // The bundle's progress at which it ends.
    std::uint64_t order;
    double bytes;
    double following;
    PathId path;
    Alarm done;

    bool operator<(const Transfer& other) const {
      return goal > other.goal || (goal == other.goal && order > other.order);
    }
  };

  struct Bundle {
    double full_rate = 0;
    std::optional<LinkId> first_hop;
    bool is_copy = false;
    bool is_ending = false;           // Inside `done`, which may well start the next transfer.
    std::uint32_t counted = 0;        // How many of its transfers have a share.
    std::vector<Transfer> transfers;  // A heap, with the first to end on top.
    double rate = 0;                  // Of each transfer.
    double progress = 0;              // The bytes that a transfer would have moved by the time `updated`.
    double updated = 0;
    double alarm_time = never;
    double goals = 0;    // The sum over its transfers, with the bytes that follow them.
    double backlog = 0;  // What its senders would have sent at full speed, beyond what has got through.
  };

  using BundleKey = std::tuple<std::vector<LinkId>, double, double, std::optional<LinkId>, bool>;

  Bundle& bundle(BundleId id) { return *bundles_[index_of(id)]; }
  BundleId bundle_of(PathId id);
  void claim_links(PathId id);
  void rebundle(PathId id);
  void add_transfer(BundleId id, Transfer transfer, double bytes_left);
  void catch_up(Bundle& flows) const;
  void set_alarm(BundleId id);
  void end_transfers(BundleId id);
  void recount(BundleId id);
  void share();
  double wait_at_full_link(LinkId link);

  EventQueue& event_queue_;
  Ledger& ledger_;
  MaxMin sharing_;
  ThroughputMeter meter_;
  std::vector<Link> links_;
  std::vector<Path> paths_;
  std::vector<std::unique_ptr<Bundle>> bundles_;  // A bundle stays where it is, since `done` may add others.
  std::map<BundleKey, BundleId> bundle_ids_;
  std::vector<BundleId>
      recounted_;  // Their alarms wait until the links are shared out, later in this instant.
  std::uint64_t next_order_ = 0;
};

}  // namespace verbcheck::model::fabric
