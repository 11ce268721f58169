// What a seed does to the order of a run: which stages come late, which messages land in pieces, and which
// land twice. The device says what is possible; this only picks among it.
#pragma once

#include "model/device/device.hpp"
#include "model/fabric/chooser.hpp"

namespace verbcheck::model::fabric {

// Names a request alike in runs that differ in other choices.
struct RequestName {
  std::uint64_t queue = 0;
  std::uint64_t number = 0;  // From 0, since its queue pair was created.

  ChoiceKey key(ChoiceKind kind, Stage stage) const { return {kind, {queue, number, index_of(stage)}}; }
};

// One stretch of a message's lines comes later than the rest.
struct Split {
  Span late;
  double pause = 0;
};

class Reordering {
 public:
  explicit Reordering(Chooser& chooser);

  bool is_on() const { return is_on_; }
  // Both return nanoseconds, and mostly 0.
  double delay(RequestName request, Stage stage);
  double pause_before_second_store(RequestName request);
  bool defers(RequestName request);
  // For an allowed event that covers a whole message. The device allows what lies outside `late` to go first.
  std::optional<Split> split(RequestName request, const Event& event, const Device& device);

 private:
  std::uint64_t draw_delay(Random& random, RequestName request, double likelihood) const;

  Chooser& chooser_;
  bool is_on_;
  // Drawn once for each seed.
  double likelihood_ = 0;  // That one stage of one of a queue pair's early requests is late.
  double early_requests_ = 0;
  std::uint64_t typical_delay_ = 0;
};

}  // namespace verbcheck::model::fabric
