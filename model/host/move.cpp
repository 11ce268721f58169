#include "model/host/move.hpp"

#include <fmt/core.h>

#include <charconv>

namespace verbcheck::model {
namespace {

// The numbers after the first word, each behind one space.
std::optional<std::vector<std::uint64_t>> numbers_in(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    const auto [stop, error] = std::from_chars(at + 1, end, numbers.emplace_back());
    if (*at != ' ' || error != std::errc{}) return std::nullopt;
    at = stop;
  }
  return numbers;
}

constexpr std::pair<std::string_view, ThreadStep> step_words[] = {
    {"step", {}},
    {"step-all-lines", {.all_lines = true}},
    {"step-split", {.manner = Manner::split}},
    {"step-promise", {.manner = Manner::promise}},
    {"step-speculate", {.manner = Manner::speculate}}};

std::string_view word_for(const ThreadStep& step) {
  return step_words[step.manner == Manner::in_order ? index_of(step.all_lines) : index_of(step.manner) + 1]
      .first;
}

}  // namespace

std::string to_text(const Move& move) {
  if (const auto* step = std::get_if<ThreadStep>(&move)) {
    const std::string text = fmt::format("{} {}", word_for(*step), index_of(step->thread));
    if (!step->part.empty())
      return fmt::format("{} {} {} {}", text, step->choice, step->part.begin, step->part.end);
    return step->choice == 0 ? text : fmt::format("{} {}", text, step->choice);
  }
  const Event& event = std::get<Event>(move);
  const std::string text = fmt::format("{} {} {}", name_of(event.kind), event.owner, event.item);
  return event.bytes.empty() ? text : fmt::format("{} {} {}", text, event.bytes.begin, event.bytes.end);
}

std::optional<Move> move_from_text(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(' '));
  auto numbers = numbers_in(text.substr(word.size()));
  if (!numbers || numbers->empty() || numbers->front() > 0xffffffff) return std::nullopt;
  const auto owner = static_cast<std::uint32_t>(numbers->front());
  const std::size_t count = numbers->size();
  numbers->resize(4);

  for (const auto& [name, kind] : step_words) {
    if (word != name) continue;
    const Span part{(*numbers)[2], (*numbers)[3]};
    if (count > 2 && (count != 4 || word != "step" || part.empty())) return std::nullopt;
    return ThreadStep{id_at<ThreadId>(owner), kind.all_lines, (*numbers)[1], kind.manner, part};
  }
  const auto kind = named<EventKind>(word);
  if (!kind || (count != 2 && count != 4)) return std::nullopt;
  return Event{*kind, owner, (*numbers)[1], {(*numbers)[2], (*numbers)[3]}};
}

}  // namespace verbcheck::model
