#include "model/fabric/bottleneck.hpp"

#include <fmt/core.h>

namespace verbcheck::model::fabric {
namespace {

constexpr double saturated = 0.9;
constexpr double dominant = 0.5;
// A thread that is this busy is seldom waiting for room in its window.
constexpr double busy_thread = 0.8;

// Of resources that are about as busy as each other, the one to name: a stream fills the sender's link and
// the receiver's alike, and a queue pair's pace includes the time that its messages are on them. A fit may
// put PCIe just under the link, where no measurement tells the two apart and a faster PCIe would gain
// nothing.
double tie_break_for(Limiter kind) {
  switch (kind) {
    case Limiter::sender_link: return 0.002;
    case Limiter::pcie: return -0.03;
    case Limiter::queue_pair: return -0.1;
    default: return 0;
  }
}

double use_that_limits(Limiter kind) {
  if (kind == Limiter::set_up) return dominant;
  return kind == Limiter::thread ? busy_thread : saturated;
}

const ResourceUse* busiest(const std::vector<ResourceUse>& resources) {
  const auto score = [](const ResourceUse& resource) { return resource.use + tie_break_for(resource.kind); };
  const auto found =
      std::max_element(resources.begin(), resources.end(),
                       [&](const ResourceUse& a, const ResourceUse& b) { return score(a) < score(b); });
  return found == resources.end() ? nullptr : &*found;
}

Bottleneck blame(const ResourceUse& resource) {
  const bool is_wait = resource.kind == Limiter::set_up || resource.kind == Limiter::receiver_not_ready;
  return {resource.kind, resource.name,
          fmt::format(fmt::runtime(is_wait ? "{:.0f}% of the time" : "{:.0f}% busy"), 100 * resource.use)};
}

// The window was refilled many times, and had more than one request in flight for most of the run.
bool is_limiting(const Window& window, double span) {
  return window.occupied >= dominant * span && window.request_time >= 1.5 * window.occupied &&
         (window.requests >= 2 * window.most_in_flight || window.read_limit != 0);
}

bool is_link(Limiter kind) { return kind >= Limiter::pcie && kind <= Limiter::network_link; }

// As in a ping-pong of large messages, where no link can be busy for more than half of the time.
bool is_mostly_sending(const std::vector<Window>& windows) {
  double balance = 0;
  for (const Window& window : windows) balance += window.sending_time - dominant * window.request_time;
  return balance > 0;
}

Bottleneck blame(const Window& window, const World& world) {
  const std::string name = "window of " + world.name_of(world.layout.qps[index_of(window.qp)]);
  if (window.read_limit != 0) {
    return {Limiter::window, name,
            fmt::format("{} outstanding READs or atomics do not cover the round trip", window.read_limit)};
  }
  return {Limiter::window, name,
          fmt::format("{} requests in flight do not cover the round trip", window.most_in_flight)};
}

}  // namespace

Bottleneck find_bottleneck(const Usage& usage, const std::vector<Window>& windows, const World& world) {
  const ResourceUse* resource = busiest(usage.resources);
  const double use = resource != nullptr ? resource->use : 0;
  if (resource != nullptr && use >= use_that_limits(resource->kind)) return blame(*resource);

  const Window* fullest = nullptr;
  for (const Window& window : windows) {
    if (!is_limiting(window, usage.span.count())) continue;
    if (fullest == nullptr || window.occupied > fullest->occupied) fullest = &window;
  }
  if (fullest != nullptr) return blame(*fullest, world);
  if (use >= dominant) return blame(*resource);
  if (use >= dominant / 2 && is_link(resource->kind) && is_mostly_sending(windows)) {
    return {resource->kind, resource->name, blame(*resource).reason + ", in turn with others"};
  }
  return {Limiter::latency, "latency",
          "steps wait for each other, and the window of requests in flight stays small"};
}

}  // namespace verbcheck::model::fabric
