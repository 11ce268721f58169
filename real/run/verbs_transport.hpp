#pragma once

#include "real/node/node.hpp"
#include "real/run/pace.hpp"
#include "transport/transport.hpp"

namespace verbcheck::real {

// What `perform` throws once the run has been stopped.
struct Stopped {};

// One thread's transport. Its own cache lines, since the thread writes to it at every step.
class alignas(line_size) VerbsTransport final : public Transport {
 public:
  VerbsTransport(const Layout& layout, Node& node, Team& team, SideChannel& side, Pace pace);

  // The clock reads 0 at `origin`. Measures go on from `earlier`, the length of the repeats before.
  void start(Instant origin, Nanoseconds earlier);
  Reply perform(const Operation& operation, Site site) override;
  Reply perform_again(const Operation& operation, Site site) override;

  // Any thread may call it. At its next step, this thread checks for a stop and for unpolled failures.
  void tap() { tapped_ = true; }

  Site site() const { return site_; }
  Nanoseconds now() const { return Clock::now() - origin_; }
  const MeasureRecorder& recorder() const { return recorder_; }

 private:
  class Performer;

  void arrive_at(Site site);
  Reply perform_any(const Operation& operation);
  void answer_tap();

  const Layout& layout_;
  Node& node_;
  Team& team_;
  SideChannel& side_;
  Pace pace_;
  MeasureRecorder recorder_;
  Instant origin_;
  Nanoseconds earlier_{};
  std::atomic<bool> tapped_ = false;
  Site site_ = Site::none;
  bool has_stored_ = false;  // Since the last fence.
  bool asked_for_signal_ = false;
  std::vector<std::uint64_t> barriers_entered_;
};

}  // namespace verbcheck::real
