#include "model/check/enabled_moves.hpp"

#include <fmt/core.h>

#include "model/check/reduction/access.hpp"

namespace verbcheck::model {
namespace {

constexpr std::uint64_t most_choices = 1 << 20;

bool would_change_memory(const Execution& state, const Event& repeat) {
  const Request& request = *state.device().find(id_at<QpId>(repeat.owner), repeat.item);
  bool differs = false;
  for_each_target(request, repeat.bytes, [&](const Target&, const Extent& extent, Span part) {
    // On its way to a GPU, a store can be overtaken by the CPU's, so there even an equal one counts.
    differs |= is_behind_gpu_queue(state.machine(), state.machine().memory().buffer_of(extent.pages));
    const ByteCount shift = extent.span.begin - part.begin;
    request.payload.for_each_run(part, [&](Span piece, std::uint64_t word) {
      const Bytes& held = state.machine().memory().bytes(extent.pages);
      differs |=
          held.first_unlike({piece.begin + shift, piece.end + shift}, aligned_word(word, shift)).has_value();
    });
  });
  return differs;
}

}  // namespace

std::vector<std::uint64_t> readings(const Execution& state, ThreadId thread) {
  // A scenario counts picoseconds in 63 bits.
  constexpr std::int64_t end_of_time = std::chrono::nanoseconds(std::chrono::days(100)).count();
  const std::int64_t now = state.clock().now;
  if (now >= end_of_time) throw TooManyChoices("a loop on the clock has gone on for 100 days");
  std::vector<std::int64_t> times;
  if (state.samples_clock()) state.program().list_times(thread, state.state(thread), state.clock(), times);
  std::erase_if(times, [now](std::int64_t time) { return time <= now; });
  for (std::int64_t& time : times) time = std::min(time, end_of_time);
  times.push_back(now);
  std::ranges::sort(times);
  return {times.begin(), std::unique(times.begin(), times.end())};
}

void EnabledMoves::read(const Execution& state, bool reduced, Coverage* coverage) {
  can_go_on_ = false;
  bool is_any_running = false;
  threads_.resize(state.thread_count());
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    const Readiness readiness = threads_[i].readiness =
        readiness_of(state, id_at<ThreadId>(i), reduced, coverage);
    can_go_on_ |= readiness == Readiness::ready;
    is_any_running |= readiness != Readiness::stopped;
  }
  events_.clear();
  state.machine().list_events(events_);
  if (reduced) drop_idle_repeats(state);
  for (const Event& event : events_) can_go_on_ |= !state.machine().is_optional(event);
  is_end_ = !can_go_on_ && !is_any_running;
  pieces_.find(state, threads_);
}

Readiness EnabledMoves::readiness_of(const Execution& state, ThreadId id, bool reduced, Coverage* coverage) {
  if (!state.is_running(id)) return Readiness::stopped;
  Operation& operation = threads_[index_of(id)].operation;
  state.next(id, operation);
  const Machine& machine = state.machine();
  std::vector<ThreadStep>& weak_steps = threads_[index_of(id)].weak_steps;
  weak_steps.clear();
  if (state.has_weak_steps(id, operation)) {
    state.list_weak_steps(id, operation, weak_steps);
    if (reduced && keep_weakest_loads(state, id, coverage))
      return weak_steps.empty() ? Readiness::spinning : Readiness::ready;
    if (weak_steps.size() != 1) return weak_steps.empty() ? Readiness::blocked : Readiness::ready;
  } else if (machine.is_blocked(id, operation)) {
    return Readiness::blocked;
  }
  const std::optional<Reply> reply = machine.peek({id}, operation);
  if (!reply || Machine::choices(operation) > 1) return Readiness::ready;
  after_ = state.state(id);
  state.program().resume(id, after_, *reply, coverage);
  return after_ == state.state(id) ? Readiness::spinning : Readiness::ready;
}

// If consecutive values lead the thread to the same state, only the oldest is loaded: it imposes the least
// order, and leaves the most values for later loads. No load at all counts as older still. False if the
// thread is not at a plain load.
bool EnabledMoves::keep_weakest_loads(const Execution& state, ThreadId id, Coverage* coverage) {
  const Machine& machine = state.machine();
  const Cpu& cpu = machine.cpu(id);
  Poised& poised = threads_[index_of(id)];
  const auto* compare = std::get_if<op::Compare>(&poised.operation);
  if (cpu.has_promises() || (compare == nullptr && !std::holds_alternative<op::Load>(poised.operation)))
    return false;
  const Machine::Extents loaded = machine.loaded_by({id}, poised.operation);
  if (loaded.empty()) return false;

  ThreadState older = state.state(id);
  std::vector<ThreadStep>& steps = poised.weak_steps;
  for (std::size_t i = steps.size(); i-- > 0 && steps[i].manner == Manner::in_order;) {
    const Reply reply = compare != nullptr
                            ? cpu.compare(machine.memory(), loaded.front(), steps[i].choice, compare->byte)
                            : cpu.load(machine.memory(), loaded.front(), steps[i].choice);
    after_ = state.state(id);
    state.program().resume(id, after_, reply, coverage);
    if (after_ == older) steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(i));
    older = after_;
  }
  return true;
}

void EnabledMoves::drop_idle_repeats(const Execution& state) {
  lines_.clear();
  std::erase_if(events_, [&](const Event& event) {
    if (event.kind != EventKind::place_again) return false;
    if (would_change_memory(state, event)) state.machine().list_lines(event, lines_);
    return true;
  });
  for (const Event& line : lines_) {
    if (would_change_memory(state, line)) events_.push_back(line);
  }
}

std::size_t EnabledMoves::size() const {
  const auto is_ready = [](const Poised& poised) { return poised.readiness == Readiness::ready; };
  return events_.size() + static_cast<std::size_t>(std::count_if(threads_.begin(), threads_.end(), is_ready));
}

void EnabledMoves::list_all(const Execution& state, std::vector<Move>& moves) const {
  moves.insert(moves.end(), pieces().begin(), pieces().end());
  for (const Event& event : events_) list_lines(state, event, moves);
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    if (threads_[i].readiness == Readiness::ready) list_steps(state, id_at<ThreadId>(i), moves);
  }
}

void EnabledMoves::list_steps(const Execution& state, ThreadId id, std::vector<Move>& moves) const {
  if (std::holds_alternative<op::ReadClock>(thread(id).operation)) {
    for (const std::uint64_t time : readings(state, id)) moves.emplace_back(ThreadStep{id, false, time});
    return;
  }
  const std::vector<ThreadStep>& weak_steps = thread(id).weak_steps;
  if (!weak_steps.empty()) return void(moves.insert(moves.end(), weak_steps.begin(), weak_steps.end()));
  const std::uint64_t choices = Machine::choices(thread(id).operation);
  if (choices > most_choices) {
    throw TooManyChoices(fmt::format("line {} chooses among {} values, and a full search takes at most {}",
                                     state.program().where(state.site(id)).line, choices, most_choices));
  }
  for (std::uint64_t choice = 0; choice < choices; ++choice) {
    if (state.allows_choice(thread(id).operation, choice)) moves.emplace_back(ThreadStep{id, false, choice});
  }
}

void EnabledMoves::list_lines(const Execution& state, const Event& event, std::vector<Move>& moves) const {
  lines_.clear();
  state.machine().list_lines(event, lines_);
  moves.insert(moves.end(), lines_.begin(), lines_.end());
}

void EnabledMoves::apply(Execution& state, const Move& move, Coverage* coverage) const {
  if (const auto* step = std::get_if<ThreadStep>(&move)) {
    state.step(*step, thread(step->thread).operation, coverage);
  } else {
    state.happen(std::get<Event>(move));
  }
}

}  // namespace verbcheck::model
