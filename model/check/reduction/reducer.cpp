#include "model/check/reduction/reducer.hpp"

namespace verbcheck::model {
namespace {

// How many steps of other threads are analysed. `find_set` gets more for each request in flight, since some
// thread must still handle it.
constexpr Budget no_steps;
constexpr Budget few_steps{48};
constexpr std::size_t many_steps = 1024;
constexpr std::size_t steps_for_a_request = 8;

// These are the likeliest to race, so trying them last saves time.
bool reads_responder_memory(EventKind kind) {
  return kind == EventKind::sample || kind == EventKind::atomic_read;
}

// Where two races do not touch each other, the search should finish one before it begins the other, or it
// goes through every pair of their states. So sets are chosen by a fixed order. Requesters come first, since
// until their requests are complete, a fault may change all the rest.
int precedence(const Move& move) {
  const auto* event = std::get_if<Event>(&move);
  if (event == nullptr) return 1;
  if (event->kind == EventKind::notify || event->kind == EventKind::flush_receive) return 2;
  constexpr EnumSet<EventKind> of_requesters{EventKind::deliver,  EventKind::complete,
                                             EventKind::give_up,  EventKind::lose_link,
                                             EventKind::lose_ack, EventKind::lose_datagram};
  return of_requesters.has(event->kind) ? 0 : 3;
}

bool is_far_ahead(const Execution& state, ThreadId thread) {
  const Device& device = state.device();
  const InlineList<QpId, 4>& own = device.node(state.machine().node_of(thread)).qps;
  return std::any_of(own.begin(), own.end(),
                     [&](QpId id) { return has_backlog(device.qps()[index_of(id)]); });
}

// They differ at most in their lines, or in a thread's choice.
bool is_like(const Move& one, const Move& other) {
  if (one.index() != other.index()) return false;
  if (const auto* step = std::get_if<ThreadStep>(&one))
    return step->thread == std::get<ThreadStep>(other).thread;
  const Event& a = std::get<Event>(one);
  const Event& b = std::get<Event>(other);
  return a.kind == b.kind && a.owner == b.owner && a.item == b.item;
}

bool has_like(std::span<const Move> moves, const Move& move) {
  return std::ranges::any_of(moves, [&](const Move& one) { return is_like(one, move); });
}

// Two receives that can both complete now, on one CQ, conflict. No look at the future is needed for that.
bool has_rival_notification(const Device& device, const EnabledMoves& enabled, const Event& event) {
  const auto cq_notified = [&](const Event& one) {
    return device.qps()[index_of(device.find(id_at<QpId>(one.owner), one.item)->responder)].spec.recv_cq;
  };
  return event.kind == EventKind::notify && std::ranges::any_of(enabled.events(), [&](const Event& other) {
           return other.kind == EventKind::notify && other != event &&
                  cq_notified(other) == cq_notified(event);
         });
}

// The event by which the store that `event` will send to a GPU arrives there.
Event arrival_of(const Execution& state, const Event& event) {
  return {EventKind::reach_gpu, resource(gpu_writer(state, event)->node), state.device().gpu_stores().size()};
}

}  // namespace

void Reducer::start(const Execution& state, const EnabledMoves& enabled, std::span<const Move> violating) {
  state_ = &state;
  enabled_ = &enabled;
  candidates_.clear();
  faults_.clear();
  const auto offer = [&](std::vector<Move>& list, const Move& move) {
    if (!has_like(violating, move)) list.push_back(move);
  };
  // Threads come first, then short queues and old requests. This order keeps the futures small.
  for (std::size_t i = 0; i < enabled.threads().size(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    const Poised& poised = enabled.thread(thread);
    if (poised.readiness == Readiness::ready && !is_far_ahead(state, thread) && !has_parts(thread))
      offer(candidates_, poised.weak_steps.size() == 1 ? poised.weak_steps.front() : ThreadStep{thread});
  }
  const std::size_t first_event = candidates_.size();
  const auto rank = [&](const Move& move) -> std::size_t {
    const Event& event = std::get<Event>(move);
    if (reads_responder_memory(event.kind)) return SIZE_MAX;
    return concerns_request(event.kind) ? state.device().qps()[event.owner].requests.size() : 0;
  };
  for (const Event& event : enabled.events()) {
    if (is_link_fault(event.kind)) offer(faults_, event);
    if (state.machine().is_optional(event) || has_like(violating, event)) continue;
    const auto events = candidates_.begin() + static_cast<std::ptrdiff_t>(first_event);
    candidates_.insert(std::ranges::upper_bound(events, candidates_.end(), rank(event), {}, rank), event);
  }
}

bool Reducer::find_safe_move(const Execution& state, const EnabledMoves& enabled, PersistentSet& set) {
  start(state, enabled, {});
  set.sequel.clear();
  if (const std::optional<Move> step = private_step()) {
    set.moves.assign(1, *step);
    return !has_choices(*step);
  }
  std::erase_if(candidates_, [&](const Move& move) {
    const auto* event = std::get_if<Event>(&move);
    return event != nullptr ? has_rival_notification(state.device(), enabled, *event) : has_choices(move);
  });
  std::erase_if(refused_, [&](const Move& move) { return !has_like(candidates_, move); });
  const auto is_found = [&](const Move& candidate, Budget budget) {
    return is_alone(all_lines(candidate).value_or(first_line(candidate)), budget, set);
  };
  const std::size_t refused_before = refused_.size();
  for (const Move& candidate : candidates_) {
    if (has_like(std::span(refused_).first(refused_before), candidate)) continue;
    if (is_found(candidate, no_steps)) return true;
    // Analyse only the suspect, since a long thread with no part in the conflict would use up the budget.
    const ThreadId suspect = analysis_.suspect();
    if (suspect != no_thread && has_bystander(candidate, suspect) &&
        is_found(candidate, {few_steps.steps, suspect}))
      return true;
    if (is_found(candidate, few_steps)) return true;
    refused_.push_back(candidate);
  }
  for (const Move& candidate : candidates_) {
    if (!has_like(std::span(refused_).first(refused_before), candidate) || !is_found(candidate, few_steps))
      continue;
    std::erase_if(refused_, [&](const Move& move) { return is_like(move, candidate); });
    return true;
  }
  return false;
}

bool Reducer::find_set(const Execution& state, const EnabledMoves& enabled, std::span<const Move> violating,
                       PersistentSet& set) {
  start(state, enabled, violating);
  thorough_budget_ = {many_steps};
  for (const QueuePair& pair : state.device().qps())
    thorough_budget_.steps += steps_for_a_request * pair.requests.size();
  set.moves.clear();
  set.sequel.clear();
  if (const std::optional<Move> step = private_step()) {
    list_alternatives(*step, set.moves);
    return true;
  }
  if (find_lone_move(set) || find_lone_line(set)) {
    if (!has_choices(set.moves.front())) return true;
    const Move move = set.moves.front();
    set.moves.clear();
    list_alternatives(move, set.moves);
    return true;
  }
  if (find_first_entry(set)) return true;
  std::vector<Move> several = candidates_;
  if (!shrink_set(several)) return false;
  for (const Move& move : several) list_alternatives(move, set.moves);
  return true;
}

std::optional<Move> Reducer::private_step() const {
  const Machine& machine = state_->machine();
  for (const Move& move : candidates_) {
    const auto* step = std::get_if<ThreadStep>(&move);
    if (step != nullptr && is_private(*state_, step->thread, enabled_->thread(step->thread).operation) &&
        !machine.allows({EventKind::kill_node, resource(machine.node_of(step->thread))}))
      return move;
  }
  return std::nullopt;
}

// Some thread other than the suspect would be followed while the move is held.
bool Reducer::has_bystander(const Move& move, ThreadId suspect) const {
  const Held held{{&move, 1}};
  for (std::size_t i = 0; i < enabled_->threads().size(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    if (thread != suspect && !held.holds(thread) && enabled_->thread(thread).readiness != Readiness::stopped)
      return true;
  }
  return false;
}

bool Reducer::has_choices(const Move& move) const {
  const auto* step = std::get_if<ThreadStep>(&move);
  if (step == nullptr) return false;
  const Poised& poised = enabled_->thread(step->thread);
  return poised.weak_steps.size() > 1 || std::holds_alternative<op::ReadClock>(poised.operation) ||
         Machine::choices(poised.operation) > 1;
}

// Holding a thread holds all parts of its copy, while a set would make only the first.
bool Reducer::has_parts(ThreadId thread) const {
  return std::ranges::any_of(enabled_->pieces(), [&](const Move& piece) {
    const auto* part = std::get_if<ThreadStep>(&piece);
    return part != nullptr && part->thread == thread;
  });
}

void Reducer::list_alternatives(const Move& move, std::vector<Move>& moves) const {
  if (const auto* event = std::get_if<Event>(&move)) return enabled_->list_lines(*state_, *event, moves);
  enabled_->list_steps(*state_, std::get<ThreadStep>(move).thread, moves);
}

// ---- Single moves

// The move with all of its lines, where it has several that cannot get in each other's way.
std::optional<Move> Reducer::all_lines(const Move& move) const {
  if (const auto* event = std::get_if<Event>(&move)) {
    if (state_->machine().first_line(*event) == *event) return std::nullopt;
    if (event->kind == EventKind::drain_store) return move;
    const Request& request = *state_->device().find(id_at<QpId>(event->owner), event->item);
    const bool is_scattered = (event->kind == EventKind::place && request.targets.size() > 1) ||
                              (event->kind == EventKind::result && request.work.local.size() > 1);
    return is_scattered ? std::nullopt : std::optional{move};
  }
  const ThreadStep& step = std::get<ThreadStep>(move);
  const bool is_long = std::visit(
      Overloaded{
          [](const op::Store& store) {
            return store.size > rest_of_line(store.at.offset) && store.order != MemoryOrder::full &&
                   !store.write_combining;
          },
          [](const op::Compare& compare) { return compare.size > rest_of_line(compare.at.offset); },
          [](const op::Copy& copy) {
            return copy.size > std::min(rest_of_line(copy.to.offset), rest_of_line(copy.from.offset)) &&
                   !copy.write_combining;
          },
          [](const auto&) { return false; },
      },
      enabled_->thread(step.thread).operation);
  return is_long ? std::optional<Move>{ThreadStep{step.thread, true}} : std::nullopt;
}

Move Reducer::first_line(const Move& move) const {
  const auto* event = std::get_if<Event>(&move);
  return event != nullptr ? state_->machine().first_line(*event) : move;
}

// The line of a placement that the thread is about to load, or spins on.
std::optional<Event> Reducer::line_under_load(const Event& run, ThreadId loader) const {
  const Poised& poised = enabled_->thread(loader);
  if (run.kind != EventKind::place || poised.readiness < Readiness::spinning) return std::nullopt;
  std::optional<Extent> loaded;
  if (const auto* load = std::get_if<op::Load>(&poised.operation))
    loaded = state_->machine().reach(load->at, 1, false);
  if (const auto* compare = std::get_if<op::Compare>(&poised.operation))
    loaded = state_->machine().reach(compare->at, 1, false);
  if (!loaded) return std::nullopt;

  const ByteCount line_start = loaded->span.begin - loaded->span.begin % line_size;
  const Extent line{loaded->pages, {line_start, line_start + line_size}};
  std::optional<Event> found;
  const Request& request = *state_->device().find(id_at<QpId>(run.owner), run.item);
  for_each_target(request, run.bytes, [&](const Target&, const Extent& extent, Span part) {
    if (!extent.overlaps(line)) return;
    const Span common = extent.span & line.span;
    const ByteCount begin = part.begin + common.begin - extent.span.begin;
    found = {run.kind, run.owner, run.item, {begin, begin + common.size()}};
  });
  return found && state_->device().allows(*found) ? found : std::nullopt;
}

bool Reducer::find_lone_move(PersistentSet& set) {
  return std::ranges::any_of(candidates_, [&](const Move& candidate) {
    return is_alone(all_lines(candidate).value_or(first_line(candidate)), thorough_budget_, set);
  });
}

bool Reducer::find_lone_line(PersistentSet& set) {
  const auto is_found = [&](const Move& line) {
    if (!is_persistent({{&line, 1}}, thorough_budget_)) return false;
    set.moves.assign(1, line);
    return true;
  };
  for (const Move& candidate : candidates_) {
    if (all_lines(candidate) && is_found(first_line(candidate))) return true;
    const auto* run = std::get_if<Event>(&candidate);
    for (std::size_t i = 0; run != nullptr && i < enabled_->threads().size(); ++i) {
      const std::optional<Event> line = line_under_load(*run, id_at<ThreadId>(i));
      if (line && *line != state_->machine().first_line(*run) && is_found(*line)) return true;
    }
  }
  return false;
}

bool Reducer::find_first_entry(PersistentSet& set) {
  for (const Move& candidate : candidates_) {
    const auto* event = std::get_if<Event>(&candidate);
    if (event == nullptr ||
        !entry_order_.can_go_first(*state_, *enabled_, *event, thorough_budget_, set.sequel))
      continue;
    if (is_far_ahead(*state_, std::get<ThreadStep>(set.sequel.front()).thread)) continue;
    set.moves.assign(1, candidate);
    return true;
  }
  set.sequel.clear();
  return false;
}

// Tries each way in which the move, with all of its lines, could stand alone.
bool Reducer::is_alone(const Move& move, Budget budget, PersistentSet& set) {
  const auto is_found = [&](const Held& held) {
    if (!is_persistent(held, budget)) return false;
    set.moves.assign(1, move);
    if (held.with_arrival) set.sequel.assign(1, arrival_of(*state_, std::get<Event>(move)));
    return true;
  };
  Held held{{&move, 1}};
  if (const auto* step = std::get_if<ThreadStep>(&move)) {
    if (!std::holds_alternative<op::Load>(enabled_->thread(step->thread).operation) || has_choices(move)) {
      held.as_one = step->all_lines;
      return is_found(held);
    }
    if (!is_indifferent_load(*step, budget)) return false;
    set.moves.assign(1, move);
    return true;
  }

  const Event& event = std::get<Event>(move);
  const Machine& machine = state_->machine();
  held.as_one = machine.first_line(event) != event;
  const QueuePair* writer = gpu_writer(*state_, event);
  const bool may_be_race_free =
      machine.has_weak_threads() && (event.kind == EventKind::place || event.kind == EventKind::result);
  if (writer == nullptr && !may_be_race_free) return is_found(held);
  if (std::ranges::count(enabled_->events(), event) == 0) return is_found(held);

  const auto is_ahead = [&](const GpuStore& store) {
    return store.node == writer->node && store.nic == writer->spec.nic;
  };
  held.with_arrival = writer != nullptr && std::ranges::none_of(state_->device().gpu_stores(), is_ahead);
  if (is_found(held)) return true;
  if (may_be_race_free && (writer == nullptr || held.with_arrival)) {
    const Machine::Extents stored = machine.touched_by(event).extents;
    held.is_race_free = stored.size() == 1 && !weak_readers(*state_, stored.front()).empty();
    if (held.is_race_free && is_found(held)) return true;
  }
  return held.with_arrival && !held.as_one && is_found({{&move, 1}});
}

// A load commutes with every store whose value would take its thread to the same place.
bool Reducer::is_indifferent_load(const ThreadStep& step, Budget budget) {
  const Machine& machine = state_->machine();
  const op::Load& load = std::get<op::Load>(enabled_->thread(step.thread).operation);
  const std::optional<Extent> extent = machine.reach(load.at, load.size, false);
  const Move move = step;
  if (!extent || !is_persistent({.moves = {&move, 1}, .ignores_stores = true}, budget)) return false;
  const Future& future = analysis_.future();
  if (!future.may_store(load.at.buffer, extent->span, step.thread)) return true;
  values_.clear();
  if (!state_->program().takes_any_reply() || !future.list_values(*extent, step.thread, values_))
    return false;

  Reply reply = machine.cpu(step.thread).load(machine.memory(), *extent, step.choice);
  const auto state_after = [&] {
    ThreadState after = state_->state(step.thread);
    state_->program().resume(step.thread, after, reply, nullptr);
    return after;
  };
  const ThreadState present = state_after();
  return std::ranges::all_of(values_, [&](const PossibleValue& possible) {
    reply.value = static_cast<std::int64_t>(possible.value);
    return state_after() == present;
  });
}

// ---- Sets of several

// Valmari's deletion algorithm: takes each move out in turn, with those that then conflict, unless that
// leaves nothing. False if the set stays all moves.
bool Reducer::shrink_set(std::vector<Move>& set) {
  set.insert(set.end(), faults_.begin(), faults_.end());
  for (Move& move : set) {
    const auto* event = std::get_if<Event>(&move);
    if (event != nullptr && event->kind == EventKind::drain_store) move = first_line(move);
  }
  std::erase_if(set, [&](const Move& move) {
    scratch_.clear();
    return !add_conflicts(*state_, *enabled_, {{&move, 1}}, scratch_);
  });
  std::ranges::stable_sort(set, {}, precedence);
  const bool was_all = set.size() == enabled_->size();
  if (!was_all && !drop_conflicting(set, {})) return false;

  // No single move is persistent, or it would have been found.
  std::vector<Move> essential;
  for (const Move& move : std::vector(set.rbegin(), set.rend())) {
    if (set.size() <= 2) break;
    std::vector<Move> without = set;
    if (std::erase(without, move) == 0) continue;
    if (drop_conflicting(without, essential)) {
      set = std::move(without);
    } else {
      essential.push_back(move);
    }
  }
  const bool is_narrowed = narrow_lines(set);
  return is_narrowed || set.size() < enabled_->size();
}

// False if that takes an essential move, or leaves only faults, which need never happen.
bool Reducer::drop_conflicting(std::vector<Move>& set, std::span<const Move> essential) {
  const auto must_happen = [&](const Move& move) { return !has_like(faults_, move); };
  while (std::ranges::any_of(set, must_happen)) {
    const std::optional<std::uint32_t> conflict =
        analysis_.find_conflict(*state_, *enabled_, {set}, thorough_budget_);
    if (!conflict) return true;
    if (*conflict == Future::every_move || has_like(essential, set[*conflict])) return false;
    set.erase(set.begin() + *conflict);
  }
  return false;
}

bool Reducer::narrow_lines(std::vector<Move>& set) {
  bool has_narrowed = false;
  for (Move& move : set) {
    if (!std::holds_alternative<Event>(move) || first_line(move) == move) continue;
    const Event run = std::get<Event>(move);
    move = first_line(run);
    bool is_narrowed = is_persistent({set}, thorough_budget_);
    for (std::size_t thread = 0; !is_narrowed && thread < enabled_->threads().size(); ++thread) {
      const std::optional<Event> line = line_under_load(run, id_at<ThreadId>(thread));
      if (line) move = *line;
      is_narrowed = line && is_persistent({set}, thorough_budget_);
    }
    if (!is_narrowed) move = run;
    has_narrowed |= is_narrowed;
  }
  return has_narrowed;
}

}  // namespace verbcheck::model
