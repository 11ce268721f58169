#include "model/check/shrink.hpp"

#include <unordered_map>

#include "model/check/expander.hpp"

namespace verbcheck::model {
namespace {

// In moves replayed: about a third of a second.
constexpr std::uint64_t most_effort = 1'500'000;
// Only the end of a long execution is worked on: the report shows no more.
constexpr std::size_t most_moves = 600;

class Shrinker {
 public:
  Shrinker(const Execution& start, Counterexample found)
      : base_(start), attempt_(start), end_(start), best_(std::move(found)) {
    Schedule& moves = best_.schedule;
    if (best_.violation.kind == ViolationKind::deadlock) note_dead_end();
    drop_loops();
    const auto fixed = static_cast<std::ptrdiff_t>(moves.size() - std::min(moves.size(), most_moves));
    head_.assign(moves.begin(), moves.begin() + fixed);
    moves.erase(moves.begin(), moves.begin() + fixed);
    for (const Move& move : head_) base_.apply(move);
  }

  Counterexample run() {
    try_instead(best_.schedule);
    // The first pass keeps the events that every execution has, since leaving one out would look like a
    // reordering.
    drop_moves(true);
    hurry_events();
    drop_moves(false);
    best_.schedule.insert(best_.schedule.begin(), head_.begin(), head_.end());
    return std::move(best_);
  }

 private:
  StateHash hash(const Execution& state) { return state.hash(print_); }

  void note_dead_end() {
    attempt_ = base_;
    for (const Move& move : best_.schedule) attempt_.apply(move);
    dead_end_ = hash(attempt_);
  }

  // Turns a request's number into its distance from the end of its queue, and back. A loop does not change
  // that.
  static Move mirrored(Move move, const Execution& state) {
    auto* event = std::get_if<Event>(&move);
    if (event != nullptr && concerns_request(event->kind)) {
      event->item = state.device().qps()[event->owner].requests.next_number() - event->item;
    }
    return move;
  }

  void drop_loops() {
    const Schedule& moves = best_.schedule;
    if (moves.size() > most_effort / 8) return;
    Schedule kept;
    std::vector<StateHash> before;
    std::unordered_map<StateHash, std::size_t, HashOfHash> places;
    attempt_ = base_;
    for (std::size_t i = 0;; ++i) {
      const StateHash here = hash(attempt_);
      const std::size_t place = places.try_emplace(here, kept.size()).first->second;
      for (; before.size() > place + 1; before.pop_back()) places.erase(before.back());
      before.resize(place + 1, here);
      kept.resize(place);
      if (i == moves.size()) break;
      kept.push_back(mirrored(moves[i], attempt_));
      if (!makes(moves[i])) break;
    }
    if (kept.size() == moves.size()) return;

    attempt_ = base_;
    for (Move& move : kept) {
      move = mirrored(move, attempt_);
      if (!attempt_.allows(move)) return;
      if (!makes(move)) break;
    }
    try_instead(kept);
  }

  bool makes(const Move& move) {
    try {
      attempt_.apply(move);
      return true;
    } catch (const Violation&) {
      return false;
    }
  }

  // Moves that are no longer allowed are passed over.
  bool try_instead(const Schedule& moves) {
    effort_ += moves.size() + 16;
    attempt_ = base_;
    made_.clear();
    try {
      for (const Move& move : moves) {
        if (!attempt_.allows(move)) continue;
        made_.push_back(move);
        attempt_.apply(move);
      }
      if (dead_end_) {
        if (hash(attempt_) != *dead_end_) return false;
        throw attempt_.deadlock();
      }
      enabled_.read(attempt_, false);
      if (enabled_.is_end()) attempt_.finish();
    } catch (const Violation& violation) {
      const bool is_same = violation.kind == best_.violation.kind && violation.site == best_.violation.site;
      if (!is_same || attempt_.is_speculative()) return false;
      best_ = {violation, made_};
      end_ = attempt_;
      return true;
    } catch (const std::runtime_error&) {
      return false;  // This other execution runs into bad input.
    }
    return false;
  }

  void drop_moves(bool only_of_threads) {
    const Schedule& moves = best_.schedule;
    for (std::size_t end = moves.size(); end > 0 && effort_ < most_effort;
         end = std::min(end - 1, moves.size())) {
      const Move move = moves[end - 1];
      const auto* event = std::get_if<Event>(&move);
      if (event != nullptr && is_stage(event->kind) && (only_of_threads || !is_aside(end - 1))) continue;
      Schedule shorter = moves;
      shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(end - 1));
      try_instead(shorter);
    }
  }

  // Leaving it out adds no reordering: no higher line follows it, and no later request unless that passes it
  // anyway.
  bool is_aside(std::size_t index) const {
    const Event& event = std::get<Event>(best_.schedule[index]);
    const Request* at_end = end_.device().find(id_at<QpId>(event.owner), event.item);
    const bool is_passed = at_end != nullptr && at_end->pending.has(stage_of(event.kind));
    return std::none_of(best_.schedule.begin(), best_.schedule.end(), [&](const Move& move) {
      const auto* other = std::get_if<Event>(&move);
      if (other == nullptr || other->kind != event.kind || other->owner != event.owner) return false;
      return other->item == event.item ? other->bytes.begin > event.bytes.begin
                                       : other->item > event.item && !is_passed;
    });
  }

  // Puts each event right behind the move that allows it, or failing that behind the next events that it can
  // follow.
  void hurry_events() {
    const Schedule& moves = best_.schedule;
    for (std::size_t index = 0; index < moves.size() && effort_ < most_effort; ++index) {
      if (!std::holds_alternative<Event>(moves[index])) continue;
      const std::size_t earliest = earliest_place(index);
      if (earliest == index) continue;
      Schedule hurried = moves;
      const auto at = hurried.begin() + static_cast<std::ptrdiff_t>(index);
      std::rotate(hurried.begin() + static_cast<std::ptrdiff_t>(earliest), at, at + 1);
      try_instead(hurried);
    }
  }

  // It does not pass the events of its own or earlier requests.
  std::size_t earliest_place(std::size_t index) {
    const Event& event = std::get<Event>(best_.schedule[index]);
    attempt_ = base_;
    effort_ += index;
    std::size_t earliest = 0;
    for (std::size_t before = 0; before < index; ++before) {
      const auto* other = std::get_if<Event>(&best_.schedule[before]);
      const bool comes_first = other != nullptr && other->owner == event.owner &&
                               concerns_request(other->kind) == concerns_request(event.kind) &&
                               std::tuple(other->item, other->kind, other->bytes.begin) <=
                                   std::tuple(event.item, event.kind, event.bytes.begin);
      if (comes_first || !attempt_.machine().allows(event)) earliest = before + 1;
      attempt_.apply(best_.schedule[before]);
    }
    return earliest;
  }

  Execution base_;
  Execution attempt_;
  Execution end_;  // The last state of `best_`.
  Counterexample best_;
  Schedule head_;
  Schedule made_;
  std::optional<StateHash> dead_end_;
  EnabledMoves enabled_;
  Fingerprint print_;
  std::uint64_t effort_ = 0;
};

}  // namespace

Counterexample shrink(const Execution& start, Counterexample found) {
  return Shrinker(start, std::move(found)).run();
}

}  // namespace verbcheck::model
