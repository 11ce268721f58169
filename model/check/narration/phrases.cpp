#include "model/check/narration/phrases.hpp"

#include <fmt/core.h>

#include "files/quantity.hpp"

namespace verbcheck::model {

std::string Phrases::name_in(const std::vector<ObjectInfo>& objects, std::size_t index) {
  return index < objects.size() ? objects[index].name : "?";
}

std::string Phrases::place(BufferId buffer, Span span, bool qualified) const {
  std::string name = name_in(layout_.buffers, index_of(buffer));
  if (qualified && index_of(buffer) < layout_.buffers.size()) {
    name = layout_.nodes[index_of(layout_.buffers[index_of(buffer)].node)].name + "." + name;
  }
  if (span == state_.machine().memory().whole(buffer).span) return name;
  return fmt::format("{}[{}..{})", name, static_cast<std::int64_t>(span.begin),
                     static_cast<std::int64_t>(span.end));
}

std::string Phrases::place(const Extent& extent, bool qualified) const {
  const HostMemory& memory = state_.machine().memory();
  const BufferId buffer = memory.buffer_of(extent.pages);
  return (memory.whole(buffer).pages == extent.pages ? "" : "the old pages of ") +
         place(buffer, extent.span, qualified);
}

std::string Phrases::places(const Segments& segments) const {
  if (segments.empty()) return {};
  const std::string first = place(segments.front().at, segments.front().size);
  return segments.size() == 1 ? first : fmt::format("{} and {} more", first, segments.size() - 1);
}

std::optional<std::string> Phrases::value(const Bytes& bytes, Span span) {
  if (span.size() <= word_size) {
    const auto number = static_cast<std::int64_t>(bytes.load(span.begin, span.size()));
    constexpr std::int64_t readable = 10'000'000;
    return number > -readable && number < readable ? fmt::format("{}", number)
                                                   : fmt::format("{:#x}", static_cast<std::uint64_t>(number));
  }
  const auto byte = static_cast<std::uint8_t>(bytes.load(span.begin, 1));
  return bytes.first_unlike(span, repeated(byte)) ? std::nullopt : std::optional{fmt::format("{}", byte)};
}

std::string Phrases::assignment(const std::string& place, const std::optional<std::string>& value) {
  return value ? place + " = " + *value : place;
}

std::string Phrases::kind_of(const SendRequest& work) {
  std::string name(name_of(work.opcode));
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

std::string Phrases::post(const SendRequest& work, const std::string& label) const {
  std::string text = fmt::format("post {} {}", kind_of(work), label);
  if (work.opcode != Opcode::send && work.size() != 0) text += " " + place(work.remote, work.size());
  if ((work.opcode == Opcode::send || work.opcode == Opcode::bind) && !work.local.empty())
    text += " " + places(work.local);
  if (work.value_size != 0) text += fmt::format(" = {}", static_cast<std::int64_t>(work.value));
  if (work.flags.has(SendFlag::immediate)) text += fmt::format(", imm {}", work.immediate);
  if (work.flags.has(SendFlag::invalidate)) text += ", with invalidate";
  if (work.flags.has(SendFlag::fence)) text += ", fenced";
  if (!work.flags.has(SendFlag::signaled)) text += ", unsignaled";
  return text;
}

std::string Phrases::other(const Operation& operation, const Reply& reply, Site site) const {
  const auto waited = [&](const std::string& what) { return reply.value != 0 ? what : "no " + what; };
  return std::visit(
      Overloaded{
          [&](const op::PostReceive& post) {
            const std::string room = post.request.local.empty() ? "" : " " + places(post.request.local);
            return "post RECV" + room + (post.may_fail && reply.value == 0 ? ": queue full" : "");
          },
          [&](const op::Arm& arm) { return "arm " + cq(arm.cq); },
          [&](const op::TakeCqEvent& take) {
            return waited("event") + " on " +
                   cq(reply.value != 0 ? id_at<CqId>(static_cast<std::size_t>(reply.value) - 1) : take.cq);
          },
          [&](const op::TakeAsyncEvent&) {
            return waited("async event") +
                   (reply.value != 0 ? " " + std::string(name_of(reply.event.kind)) : "");
          },
          [&](const op::Choose&) { return fmt::format("choose {}", reply.value); },
          [&](const op::ReadClock&) {
            return "clock: " + files::format_time(Nanoseconds(static_cast<double>(reply.value)));
          },
          [&](const op::EnterBarrier& enter) {
            return "barrier " + layout_.barriers[index_of(enter.barrier)].name;
          },
          [&]<class T>(const T&) {
            const bool is_silent = is_any_of<T, op::Idle, op::Compute, op::NextWindowKey, op::BeginMeasure,
                                             op::EndMeasure, op::LeaveBarrier>;
            return is_silent ? std::string() : state_.program().where(site).text;
          },
      },
      operation);
}

}  // namespace verbcheck::model
