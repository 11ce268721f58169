#include "exec/supervisor/story.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "files/quantity.hpp"

namespace verbcheck::exec {
namespace {

using model::EventKind;

constexpr std::size_t requests_for_a_cause = 4;
constexpr std::size_t last_requests = 1;

struct Life {
  double posted = 0;
  double last = 0;
  double last_store = -1;
  NodeId poster{};
};

bool is_store(const RequestStep& step) {
  return step.event == EventKind::place || step.event == EventKind::place_again ||
         step.event == EventKind::result || step.event == EventKind::atomic_store;
}

std::string upper_case(std::string_view name) {
  std::string upper(name);
  for (char& letter : upper) letter = static_cast<char>(std::toupper(letter));
  return upper;
}

// Empty for an event that is not worth a line.
std::string text_of(const RequestStep& step) {
  if (!step.event)
    return fmt::format("post {} #{}, {}", upper_case(name_of(step.opcode)), step.request,
                       files::format_size(step.size));
  const bool is_part = !step.bytes.empty() && step.bytes.size() < step.size;
  const std::string bytes =
      is_part ? fmt::format("bytes [{}..{})", step.bytes.begin, step.bytes.end) : "its bytes";
  const auto says = [&](const std::string& what) { return fmt::format("#{} {}", step.request, what); };
  switch (*step.event) {
    case EventKind::place: return says("stores " + bytes);
    case EventKind::place_again: return says("stores " + bytes + " again");
    case EventKind::notify: return says("completes a receive");
    case EventKind::sample: return says("reads " + bytes);
    case EventKind::atomic_read: return says("reads its word");
    case EventKind::atomic_store: return says("stores its word");
    case EventKind::result: return says("brings back " + bytes);
    case EventKind::give_up: return says("gives up");
    case EventKind::lose_datagram: return says("is lost");
    case EventKind::lose_ack: return says("loses its acknowledgement");
    case EventKind::lose_link: return says("loses its link");
    case EventKind::complete:
      return says(step.status == Status::success ? "completes"
                                                 : fmt::format("fails with {}", name_of(step.status)));
    default: return "";
  }
}

class Narrator {
 public:
  explicit Narrator(const TrialResult& result) : result_(result) {
    for (const RequestStep& step : result.request_steps) {
      Life& life =
          lives_.try_emplace(step.request, Life{step.time_ns, 0, -1, step.poster.context}).first->second;
      life.last = step.time_ns;
      if (is_store(step)) life.last_store = step.time_ns;
    }
    for (const double time : result.decision_times) show_around(time);
    const bool is_device_at_fault =
        result.end == TrialResult::End::violation && result.kind != ViolationKind::deadlock;
    auto last = lives_.rbegin();
    for (std::size_t i = 0; is_device_at_fault && i < last_requests && last != lives_.rend(); ++i)
      shown_.insert(last++->first);
  }

  model::Story tell() {
    std::vector<ThreadEvent> events = result_.thread_steps;
    std::ranges::stable_sort(events, {}, &ThreadEvent::time_ns);
    auto event = events.begin();
    for (const RequestStep& step : result_.request_steps) {
      for (; event != events.end() && event->time_ns < step.time_ns; ++event) add(*event);
      if (shown_.contains(step.request)) add(step);
    }
    for (; event != events.end(); ++event) add(*event);
    if (!result_.passed() && !result_.failure.clues.empty()) {
      const Clue& blamed = result_.failure.clues.front();
      const bool is_hang =
          result_.end == TrialResult::End::violation && result_.kind == ViolationKind::deadlock;
      add({0, blamed.caller, blamed.is_state ? blamed.role.substr(0, blamed.role.find(':')) : "this call",
           is_hang ? "HANGS" : "FAILS"});
      story_.violation.emplace(result_.kind, result_.failure.message, blamed.caller.site);
    }
    return std::move(story_);
  }

 private:
  // The requests in flight at that time, and those that are posted before the last of them is over.
  void show_around(double time) {
    std::size_t count = 0;
    double until = time;
    for (const auto& [request, life] : lives_) {
      if (life.last < time || life.posted > until) continue;
      if (life.posted <= time) until = std::max(until, life.last);
      shown_.insert(request);
      if (++count == requests_for_a_cause) break;
    }
  }

  std::string name_of_process(NodeId context) const {
    const Who& who = result_.findings.who(context);
    return fmt::format("{} {}", who.program, who.pid);
  }

  std::size_t actor(const std::string& name, bool is_thread) {
    const auto known = std::ranges::find(story_.actors, name, &model::Actor::name);
    if (known != story_.actors.end()) return known - story_.actors.begin();
    story_.actors.push_back({name, is_thread});
    return story_.actors.size() - 1;
  }

  std::string note_on(const RequestStep& step) const {
    if (step.event == EventKind::complete && lives_.at(step.request).last_store > step.time_ns)
      return "<- before its bytes are stored";
    if (!is_store(step) && step.event != EventKind::notify) return "";
    for (const std::uint64_t earlier : shown_) {
      const Life& life = lives_.at(earlier);
      if (earlier < step.request && life.last_store > step.time_ns)
        return fmt::format("<- passes #{}", earlier);
    }
    return "";
  }

  void add(const ThreadEvent& event) {
    story_.scenes.push_back(
        {actor(name_of_process(event.caller.context), true), event.caller.site, event.text, event.note});
  }

  void add(const RequestStep& step) {
    const std::string text = text_of(step);
    if (text.empty()) return;
    if (!step.event) {
      posts_[step.request] = story_.scenes.size();
      return add({step.time_ns, step.poster, text});
    }
    const std::string nic =
        fmt::format("NIC {} -> {}", result_.findings.who(step.poster.context).pid,
                    step.responder ? std::to_string(result_.findings.who(*step.responder).pid) : "nowhere");
    const auto post = posts_.find(step.request);
    story_.scenes.push_back({actor(nic, false), step.poster.site, text, note_on(step),
                             post == posts_.end() ? std::nullopt : std::optional(post->second)});
  }

  const TrialResult& result_;
  std::map<std::uint64_t, Life> lives_;
  std::set<std::uint64_t> shown_;
  std::map<std::uint64_t, std::size_t> posts_;
  model::Story story_;
};

}  // namespace

model::Story story_of(const TrialResult& result) { return Narrator(result).tell(); }

}  // namespace verbcheck::exec
