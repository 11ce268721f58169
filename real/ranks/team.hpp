// The ranks of a run, once they have met. Rank 0 relays all messages, so they are handled in causal
// order. A team of one has no socket and no thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "real/ranks/rendezvous.hpp"

namespace verbcheck::real {

// Any thread may call any function. Those that wait throw EnvironmentError once a rank is lost or has failed.
class Team {
 public:
  // Called on the team's own thread. What it does not handle is kept for `take`.
  using Handler = std::function<bool(const Envelope&)>;

  explicit Team(const RankPlan& plan);
  ~Team();

  void assemble(const Interrupted& interrupted, Handler handler);
  // Tells the other ranks why, unless `reason` is empty. The handler is not called afterwards.
  void leave(const std::string& reason);
  // The other ranks then throw Unsupported too, so that all can go on to the next scenario.
  void leave_refused(const Remark& refusal);

  Rank rank() const { return plan_.rank; }
  Rank size() const { return plan_.size; }

  // `everyone` is all but this rank.
  void send(Rank to, Message message);
  Envelope take();
  // Returns once every rank has handled what this one has sent.
  void flush();
  // A barrier, after which every rank has handled what any sent before it.
  void meet();
  // Every rank calls it, and gets the texts of all, in the order of the ranks.
  std::vector<std::string> all_gather(const std::string& own);
  void check_health();

  template <class Wanted>
  Wanted take() {
    Envelope envelope = take();
    if (auto* wanted = std::get_if<Wanted>(&envelope.message)) return std::move(*wanted);
    throw out_of_turn(envelope.from);
  }
  static EnvironmentError out_of_turn(Rank rank);

 private:
  void serve();
  std::vector<Envelope> exchange();
  void dispatch(Envelope envelope);
  void await_traffic(Instant deadline);
  std::string find_loss(Instant began);
  void route(const Envelope& envelope);
  void fail(msg::Abort abort);
  void throw_failure() const;
  void wake() const;
  void await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done);
  Rank rank_at(std::size_t link) const { return rank() == 0 ? static_cast<Rank>(link + 1) : 0; }

  RankPlan plan_;
  Handler handler_;
  files::Descriptor bell_;
  std::atomic<bool> leaving_ = false;
  std::thread server_;

  std::mutex mutex_;
  std::condition_variable news_;
  std::vector<Link> links_;
  std::deque<Envelope> mail_;
  std::map<std::uint64_t, Rank> pongs_;
  std::uint64_t pings_ = 0;
  std::optional<msg::Abort> failure_;
};

}  // namespace verbcheck::real
