#include "exec/device/findings.hpp"

#include <algorithm>
#include <sstream>

namespace verbcheck::exec {
namespace {

constexpr std::size_t max_notes = 12;
constexpr std::size_t max_frames = 8;
constexpr std::size_t first_thread = std::size_t{1} << 30;

std::vector<Frame> stack_of(const std::string& text) {
  std::vector<Frame> stack;
  std::istringstream lines(text);
  std::uint64_t offset = 0;
  for (std::string binary;
       stack.size() < max_frames && lines >> std::hex >> offset >> std::ws && std::getline(lines, binary);) {
    if (binary.ends_with("/libc.so.6")) break;
    if (binary.ends_with("/librdmacm.so.1")) continue;
    for (Frame& frame : frames_at(binary, offset)) {
      if (!frame.file.starts_with("/usr/include/") && !frame.file.ends_with("/infiniband/verbs.h") &&
          frame.function != "_start")
        stack.push_back(std::move(frame));
    }
  }
  stack.resize(std::min(stack.size(), max_frames));
  return stack;
}

}  // namespace

std::string without_digits(std::string message) {
  std::erase_if(message, [](char letter) { return letter >= '0' && letter <= '9'; });
  return message;
}

NodeId Findings::add_thread(Who who) {
  threads_.push_back(std::move(who));
  return id_at<NodeId>(first_thread + threads_.size() - 1);
}

// Named by its content, as the library names its sites.
Site Findings::add_stack(const std::string& frames) {
  const auto site = id_at<Site>(std::hash<std::string>{}(frames) % index_of(Site::none));
  add_stack(site, frames);
  return site;
}

// The latest are kept, as the likeliest to explain how the command ended.
void Findings::note(std::string message, std::vector<Clue> clues) {
  const std::string words = without_digits(message);
  const auto same = std::ranges::find_if(
      notes_, [&](const Report& old) { return old.clues == clues && without_digits(old.message) == words; });
  const std::uint64_t before = same == notes_.end() ? 0 : same->count;
  if (before != 0 || notes_.size() == max_notes) notes_.erase(before != 0 ? same : notes_.begin());
  notes_.push_back({std::move(message), std::move(clues), before + 1});
}

const Who& Findings::who(NodeId context) const {
  const std::size_t index = index_of(context);
  return index < first_thread ? contexts_.at(index) : threads_.at(index - first_thread);
}

const std::vector<Frame>& Findings::stack(Site site) const {
  const auto [known, is_new] = frames_.try_emplace(site);
  if (const auto text = stacks_.find(site); is_new && text != stacks_.end())
    known->second = stack_of(text->second);
  return known->second;
}

Finding Findings::explain(const Report& report) const {
  Finding finding{report.message, {}, report.count};
  for (const auto& [role, caller, is_state] : report.clues)
    finding.witnesses.push_back({role, is_state, who(caller.context), stack(caller.site)});
  return finding;
}

}  // namespace verbcheck::exec
