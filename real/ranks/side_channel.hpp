// What threads and ranks tell each other during one run, outside RDMA.
#pragma once

#include "real/ranks/team.hpp"

namespace verbcheck::real {

class SideChannel {
 public:
  SideChannel(const Layout& layout, Team& team);

  bool handle(const Envelope& envelope);
  // Only while no thread of any rank runs.
  void clear();

  // ---- For threads

  void give(SignalId signal);
  // `asked` is the caller's own, and starts false. Once it has been set, the caller must try until it
  // succeeds.
  bool try_take(SignalId signal, bool& asked);
  void arrive(BarrierId barrier) { announce(msg::Arrival{barrier}); }
  std::uint64_t arrivals(BarrierId barrier) const { return arrivals_[index_of(barrier)]; }

  // ---- For whoever conducts the run

  // To this rank too: Exhausted, ThreadsEnded, Settled or Stop.
  void announce(const Message& message);
  bool all_ended() const { return ranks_ended_ == team_.size(); }
  bool all_settled() const { return ranks_settled_ == team_.size(); }
  bool stopped() const { return stopped_; }
  std::optional<std::uint64_t> taken_before_exhaustion(QpId qp) const;

  // Returns at the deadline, or once `done` is true. A thread that makes it true must call `ring`.
  void await(Instant deadline, const std::function<bool()>& done);
  void ring();

 private:
  struct Signal {
    std::atomic<std::uint64_t> granted;  // To this rank, and not yet taken by a thread.
    std::uint64_t spare = 0;             // On rank 0, as is `wanted_by`.
    std::deque<Rank> wanted_by;
  };

  void tell_rank_zero(const Message& message);
  void match(SignalId id);

  Team& team_;
  std::vector<Signal> signals_;
  std::vector<std::atomic<std::uint64_t>> arrivals_;
  std::atomic<Rank> ranks_ended_ = 0;
  std::atomic<Rank> ranks_settled_ = 0;
  std::atomic<bool> stopped_ = false;

  mutable std::mutex mutex_;
  std::condition_variable news_;
  std::map<QpId, std::uint64_t> exhausted_;
};

}  // namespace verbcheck::real
