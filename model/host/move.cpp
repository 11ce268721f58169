#include "verbcheck/model/host/move.hpp"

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

}  // namespace

std::string to_text(const Move& move) {
  if (const auto* step = std::get_if<ThreadStep>(&move)) {
    const std::string text =
        fmt::format("{} {}", step->all_lines ? "step-all-lines" : "step", index_of(step->thread));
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

  if (word == "step" || word == "step-all-lines") {
    if (count > 2) return std::nullopt;
    return ThreadStep{id_at<ThreadId>(owner), word != "step", (*numbers)[1]};
  }
  const auto kind = named<EventKind>(word);
  if (!kind || (count != 2 && count != 4)) return std::nullopt;
  return Event{*kind, owner, (*numbers)[1], {(*numbers)[2], (*numbers)[3]}};
}

}  // namespace verbcheck::model
