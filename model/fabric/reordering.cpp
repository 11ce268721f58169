#include "model/fabric/reordering.hpp"

namespace verbcheck::model::fabric {
namespace {

// As in PCT, most bugs need few delays, and those early on. Seeds range from one stage in 2 being late to one
// in 16. Beyond a queue pair's early requests the odds fall with a request's number, so that a stream of n
// requests has on the order of log(n) delays.
constexpr std::uint64_t fewest_stages_per_delay = 2;
constexpr std::uint64_t most_stages_per_delay = 16;
constexpr std::uint64_t fewest_early_requests = 4;
constexpr std::uint64_t most_early_requests = 256;
// A message has one chance to be split or stored twice, and several to be late.
constexpr double likelihood_of_split = 1.0 / 3;
constexpr double likelihood_of_second_store = 1.0 / 3;
constexpr double likelihood_of_deferral = 1.0 / 3;

// From a peer's quickest reaction to one that first sleeps or sets up a connection.
constexpr std::uint64_t shortest_typical_delay_ns = 8'000;
constexpr std::uint64_t longest_typical_delay_ns = 1'000'000;
constexpr std::uint64_t delay_spread = 4;  // Either way from the typical one.

// The answer for a split is its pause, and in its low bits the seed of its shape.
constexpr unsigned shape_bits = 16;

// Programs poll the last line of a message, or its first and its last.
Span late_stretch(Random random, const Event& event, const Device& device) {
  const ByteCount size = event.bytes.end;
  const auto line_after = [&](ByteCount offset) {
    return device.first_line({event.kind, event.owner, event.item, {offset, size}}).bytes.end;
  };
  const ByteCount before_last_line = size - std::min(size, line_size + 1);
  const ByteCount last_line = line_after(before_last_line);
  const ByteCount any_line = line_after(random.below(before_last_line + 1));
  const std::array shapes{Span{0, last_line}, Span{last_line, size}, Span{0, any_line},
                          any_line < last_line ? Span{any_line, last_line} : Span{0, last_line}};
  return shapes[random.below(shapes.size())];
}

}  // namespace

Reordering::Reordering(Chooser& chooser)
    : chooser_(chooser),
      is_on_(chooser.may_choose(ChoiceKind::delay) || chooser.may_choose(ChoiceKind::split) ||
             chooser.may_choose(ChoiceKind::second_store) || chooser.may_choose(ChoiceKind::deferred_store)) {
  Random style = chooser.style(ChoiceKind::delay);
  likelihood_ = 1 / static_cast<double>(style.scale(fewest_stages_per_delay, most_stages_per_delay));
  early_requests_ = static_cast<double>(style.scale(fewest_early_requests, most_early_requests));
  typical_delay_ = style.scale(shortest_typical_delay_ns, longest_typical_delay_ns);
}

std::uint64_t Reordering::draw_delay(Random& random, RequestName request, double likelihood) const {
  if (!random.chance(likelihood * std::min(1.0, early_requests_ / static_cast<double>(request.number + 1))))
    return 0;
  return random.scale(typical_delay_ / delay_spread, typical_delay_ * delay_spread);
}

double Reordering::delay(RequestName request, Stage stage) {
  return static_cast<double>(chooser_.choose(request.key(ChoiceKind::delay, stage), [&](Random& random) {
    return draw_delay(random, request, likelihood_);
  }));
}

double Reordering::pause_before_second_store(RequestName request) {
  return static_cast<double>(chooser_.choose(
      request.key(ChoiceKind::second_store, Stage::place),
      [&](Random& random) { return draw_delay(random, request, likelihood_of_second_store); }));
}

bool Reordering::defers(RequestName request) {
  return chooser_.choose(request.key(ChoiceKind::deferred_store, Stage::place), [&](Random& random) {
    return draw_delay(random, request, likelihood_of_deferral) != 0;
  }) != 0;
}

std::optional<Split> Reordering::split(RequestName request, const Event& event, const Device& device) {
  if (event.bytes.size() <= word_size || device.first_line(event) == event) return std::nullopt;
  const std::uint64_t answer =
      chooser_.choose(request.key(ChoiceKind::split, stage_of(event.kind)), [&](Random& random) {
        const std::uint64_t pause = draw_delay(random, request, likelihood_of_split);
        return pause == 0 ? 0 : pause << shape_bits | random.below(1U << shape_bits);
      });
  if (answer == 0) return std::nullopt;

  const ByteCount size = event.bytes.end;
  Span late = late_stretch(Random(answer % (1U << shape_bits)), event, device);
  // Where lines must land upwards, all above the first cut is late.
  if (late.end < size && !device.allows({event.kind, event.owner, event.item, {late.end, size}}))
    late = {late.begin > 0 ? late.begin : late.end, size};
  if (late.empty() || late == event.bytes) return std::nullopt;
  return Split{late, static_cast<double>(answer >> shape_bits)};
}

}  // namespace verbcheck::model::fabric
