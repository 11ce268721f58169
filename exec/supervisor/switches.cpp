#include "exec/supervisor/switches.hpp"

namespace verbcheck::exec {
namespace {

using model::ChoiceKind;

// A block of points has at most one switch. Blocks grow, so a long run has few decisions.
constexpr std::uint64_t smallest_block = 4;
constexpr std::uint64_t points_before_for_each_in_block = 8;
// Each question costs two switches of the real CPU, so a thread is told of many blocks without a switch at
// once.
constexpr int blocks_planned_ahead = 8;

// That a block has a switch. Seeds take these in turn, so the default seed tries the device alone.
constexpr std::array switch_probabilities{0.0, 0.1, 0.5, 0.02, 0.25};
constexpr Time shortest_switch_ns = 2'000;
constexpr Time longest_switch_ns = 2'000'000;

}  // namespace

Switches::Switches(model::Chooser& chooser, std::uint64_t seed)
    : chooser_(chooser), probability_(switch_probabilities[seed % switch_probabilities.size()]) {}

void Switches::begin(Thread& thread) const {
  const bool is_switched = thread.process.uses_library && chooser_.may_choose(ChoiceKind::thread_switch);
  thread.slot.points =
      thread.slot.idle_points = {0, is_switched ? SwitchPlan().block_end : ~std::uint64_t{0}};
  thread.plan = thread.idle_plan = {};
}

std::optional<Switch> Switches::at_point(Thread& thread) {
  const bool is_idle = !thread.slot.points.is_due();
  SwitchPoints& points = is_idle ? thread.slot.idle_points : thread.slot.points;
  SwitchPlan& plan = is_idle ? thread.idle_plan : thread.plan;
  const auto key = [&] {
    return model::ChoiceKey{ChoiceKind::thread_switch, {thread.key, plan.block_begin, is_idle ? 1U : 0U}};
  };
  const int blocks = points.passed >= plan.block_end ? blocks_planned_ahead : 0;
  for (int ahead = 0; ahead < blocks && plan.delay_ns == 0; ++ahead) {
    plan.block_begin = plan.block_end;
    const std::uint64_t size = std::max(smallest_block, plan.block_begin / points_before_for_each_in_block);
    plan.block_end += size;
    const std::uint64_t answer = chooser_.choose(key(), [&](model::Random& random) -> std::uint64_t {
      if (!random.chance(probability_)) return 0;
      const Time delay_ns = random.scale(shortest_switch_ns, longest_switch_ns);
      return delay_ns * size + random.below(size);
    });
    plan.delay_ns = answer / size;
    points.next = plan.delay_ns == 0 ? plan.block_end : plan.block_begin + answer % size;
  }
  if (!points.is_due()) return std::nullopt;
  points.next = plan.block_end;
  return Switch{key(), std::exchange(plan.delay_ns, 0)};
}

}  // namespace verbcheck::exec
