// When the connection manager's events arrive. The seed holds some back, as it does completions.
#include <fmt/core.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "exec/device/connections.hpp"
#include "files/quantity.hpp"

namespace verbcheck::exec {
namespace {

// Each seed takes one of these, for all its events.
constexpr std::array late_event_probabilities{0.1, 0.3, 0.6};
constexpr std::uint64_t shortest_event_delay_ns = 5'000;
constexpr std::uint64_t longest_event_delay_ns = 5'000'000;

// A program that has no queue pair on its id sees a response as it is. Otherwise it sees it as established.
std::string_view event_name(rdma_cm_event_type type) {
  static constexpr std::array<std::string_view, RDMA_CM_EVENT_DISCONNECTED + 1> names{
      "ADDR_RESOLVED", "ADDR_ERROR",  "ROUTE_RESOLVED", "ROUTE_ERROR", "CONNECT_REQUEST", "CONNECT_RESPONSE",
      "CONNECT_ERROR", "UNREACHABLE", "REJECTED",       "ESTABLISHED", "DISCONNECTED"};
  return names.at(type);
}

}  // namespace

void Connections::raise(End& end, cm::Event event) {
  Channel& channel = channels_.at(end.channel);
  event.id = end.id;
  end.last_due = std::max(end.last_due, device_.event_queue().now() + delay_of(channel, event));
  enqueue(channel, {event, end.last_due});
}

double Connections::delay_of(const Channel& channel, const cm::Event& event) {
  using model::ChoiceKind;
  const std::uint64_t number = events_raised_[{channel.process, event.type}]++;
  const model::ChoiceKey key{ChoiceKind::connection_event, {channel.process, event.type, number}};
  const auto delay = static_cast<double>(chooser_.choose(key, [&](model::Random& random) {
    const double probability =
        late_event_probabilities[chooser_.style(key.kind).below(late_event_probabilities.size())];
    return random.chance(probability) ? random.scale(shortest_event_delay_ns, longest_event_delay_ns) : 0;
  }));
  if (delay == 0 || !chooser_.is_explaining()) return delay;

  const std::string name = fmt::format("RDMA_CM_EVENT_{}", event_name(event.type));
  const std::string lateness = files::format_time(Nanoseconds(delay)) + " late";
  model::Cause cause{key, fmt::format("the event {} comes {}", name, lateness)};
  if (asker_ != nullptr) {
    const Caller caller = asker_->caller();
    cause.sites.push_back({"brought about", caller.context, caller.site});
    late_events_.push_back(
        {device_.event_queue().now(), caller, "brings about " + name, "<- comes " + lateness});
  }
  chooser_.explain(std::move(cause));
  return delay;
}

void Connections::enqueue(Channel& channel, const QueuedEvent& event) {
  channel.events.insert(std::ranges::upper_bound(channel.events, event.due, {}, &QueuedEvent::due), event);
  show_readiness(channel);
  if (event.due <= device_.event_queue().now()) return;
  set_timer(event.due, Timer::event, static_cast<std::uint32_t>(ends_.at(event.id).channel));
}

void Connections::set_timer(double time, Timer timer, std::uint32_t owner) {
  ++alarms_;
  device_.event_queue().at(time, {this, static_cast<std::uint32_t>(timer), owner});
}

// With the requests that a listener has not been told of.
std::vector<Connections::QueuedEvent> Connections::withdraw_events(const End& end) {
  Channel& channel = channels_.at(end.channel);
  std::vector<cm::Id> ids{end.id};
  std::vector<QueuedEvent> withdrawn;
  std::erase_if(channel.events, [&](const QueuedEvent& event) {
    if (event.listener == end.id) ids.push_back(event.id);
    if (std::ranges::find(ids, event.id) == ids.end()) return false;
    withdrawn.push_back(event);
    return true;
  });
  show_readiness(channel);
  return withdrawn;
}

void Connections::show_readiness(Channel& channel) {
  const bool has_event = !channel.events.empty() && channel.events.front().due <= device_.event_queue().now();
  if (std::exchange(channel.is_readable, has_event) == has_event) return;
  eventfd_t count = 0;
  has_event ? eventfd_write(channel.readable.get(), 1) : eventfd_read(channel.readable.get(), &count);
  notices_ += has_event ? 1 : 0;
}

void Connections::on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t) {
  --alarms_;
  if (const auto timer = static_cast<Timer>(step); timer != Timer::event)
    return on_stream_timer(timer, cm::Id{owner});
  if (const auto found = channels_.find(cm::ChannelId{owner}); found != channels_.end())
    show_readiness(found->second);
}

}  // namespace verbcheck::exec
