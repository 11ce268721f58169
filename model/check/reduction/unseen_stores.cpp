#include "model/check/reduction/unseen_stores.hpp"

#include <utility>

namespace verbcheck::model {
namespace {

bool is_deferred_store(const Move& move) {
  const auto* event = std::get_if<Event>(&move);
  return event != nullptr && event->kind == EventKind::place_deferred;
}

// These may conflict with everything, but neither touch memory nor take a deferred store away.
bool leaves_memory_alone(const EnabledMoves& enabled, const Move& move) {
  if (const auto* step = std::get_if<ThreadStep>(&move))
    return std::holds_alternative<op::ReadClock>(enabled.thread(step->thread).operation);
  using enum EventKind;
  constexpr EnumSet<EventKind> kinds{deliver,   refetch,       give_up,      lose_datagram, lose_ack,
                                     lose_link, flush_receive, merge_events, port_down,     port_up};
  return kinds.has(std::get<Event>(move).kind);
}

// False if anything may be touched.
bool add_all_others(const Execution& state, const EnabledMoves& enabled, const std::vector<Move>& moves,
                    Footprint& footprint) {
  // A fence can take write-combined stores out.
  for (const FeatureUse& use : state.program().layout().features) {
    if (use.feature == Feature::write_combining || use.feature == Feature::mapped_windows) return false;
  }
  const auto add = [&](const Move& move) { return add_conflicts(state, enabled, {{&move, 1}}, footprint); };
  for (const Move& move : moves) {
    if (!is_deferred_store(move) && !leaves_memory_alone(enabled, move) && !add(move)) return false;
  }
  for (std::size_t i = 0; i < enabled.threads().size(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    // A weak CPU can tell when a store was made, even if it loads the bytes much later.
    if (state.machine().cpu_of(thread) != CpuModel::x86) return false;
    if (enabled.thread(thread).readiness == Readiness::spinning && !add(ThreadStep{thread})) return false;
  }
  return true;
}

}  // namespace

void put_off_unseen_stores(const Execution& state, const EnabledMoves& enabled, std::vector<Move>& moves) {
  if (enabled.is_end() || std::ranges::none_of(moves, is_deferred_store)) return;
  Footprint touched;
  if (!add_all_others(state, enabled, moves, touched)) return;

  // A store is kept if its bytes are touched, or those of a later one that may wait for it. Then it touches
  // bytes itself.
  const Device& device = state.device();
  std::vector<std::uint64_t> kept(device.qps().size());  // By responder: so many of its oldest stores.
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const std::uint64_t before = kept[i];
      device.for_each_deferred(id_at<QpId>(i), [&](const Event& event, const DeferredStore& store) {
        const Access write = access_of(state, id_at<QpId>(i), store);
        if (touched.find(write) || touched.find({Use::use_key, write.resource, write.span}) ||
            touched.find({Use::respond, resource(i)}))
          kept[i] = std::max(kept[i], event.item + 1);
      });
      device.for_each_deferred(id_at<QpId>(i), [&](const Event& event, const DeferredStore& store) {
        const Access write = access_of(state, id_at<QpId>(i), store);
        if (event.item >= before && event.item < kept[i])
          touched.add({{Use::write}, write.resource, write.span});
      });
      has_grown |= kept[i] != before;
    }
  }
  std::erase_if(moves, [&](const Move& move) {
    return is_deferred_store(move) && std::get<Event>(move).item >= kept[std::get<Event>(move).owner];
  });
}

}  // namespace verbcheck::model
