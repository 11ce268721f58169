#include "model/check/reduction/future_analysis.hpp"

namespace verbcheck::model {
namespace {

bool may_anyone_do_anything(const Execution& state) {
  for (std::size_t i = 0; i < state.thread_count(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    if (state.is_running(thread) && state.program().may_access(thread, state.state(thread)).anything)
      return true;
  }
  return false;
}

}  // namespace

std::optional<std::uint32_t> FutureAnalysis::find_conflict(const Execution& state,
                                                           const EnabledMoves& enabled, const Held& held,
                                                           Budget budget) {
  suspect_ = no_thread;
  footprint_.clear();
  if (!add_conflicts(state, enabled, held, footprint_)) return Future::every_move;
  if (footprint_.empty() && !held.ignores_stores && !may_anyone_do_anything(state)) return std::nullopt;
  future_.open(state, footprint_, held.reordered_cq);
  work_out(state, enabled, held, budget);
  if (!future_.conflict() && (held.with_arrival || held.is_race_free)) go_past(state, held);
  return future_.conflict();
}

bool FutureAnalysis::is_free_of(const Footprint& footprint, const Execution& state,
                                const EnabledMoves& enabled, const Held& held,
                                std::span<const PossibleStore> waking) {
  future_.open(state, footprint);
  for (const PossibleStore& store : waking) future_.note_own_store(store);
  work_out(state, enabled, held, {});
  return !future_.conflict();
}

void FutureAnalysis::work_out(const Execution& state, const EnabledMoves& enabled, const Held& held,
                              Budget budget) {
  nic_.start(state, enabled, held, future_);
  if (future_.conflict()) return;
  threads_.start(state, enabled, held, budget, nic_, future_);
  nic_.settle();
  threads_.settle();
  suspect_ = threads_.suspect();
}

// Whatever is new in each further round can happen only after the held move, or after its arrival.
void FutureAnalysis::go_past(const Execution& state, const Held& held) {
  nic_.release();
  if (held.with_arrival) {
    nic_.settle();
    threads_.settle();
  }
  if (!held.is_race_free || future_.conflict()) return;

  stale_loads_.clear();
  const Extent stored = state.machine().touched_by(std::get<Event>(held.moves.front())).extents.front();
  stale_loads_.add(
      {{Use::load_stale}, resource(state.machine().memory().buffer_of(stored.pages)), stored.span});
  const InlineList<ThreadId, 2> readers = weak_readers(state, stored);
  if (readers.size() == 1) threads_.stop_at_acquire(readers.front());
  future_.pass_held_move(stale_loads_);
  nic_.let_arrive();
  nic_.settle();
  threads_.settle();
}

}  // namespace verbcheck::model
