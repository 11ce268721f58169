// Where iWARP's connection manager differs from InfiniBand's. The sources are Linux's iwcm.c and cma.c.
#include <cmath>

#include "exec/device/connections.hpp"

namespace verbcheck::exec {
namespace {

// From the failure of a queue pair to the closing of its TCP connection.
constexpr double time_to_close_ns = 50'000;

}  // namespace

void Connections::require_idle(const cm::Terms& terms) const {
  if (!device_.is_idle(terms))
    throw CallRefused{EINVAL,
                      "on iWARP it needs a queue pair of the id's device that has never been connected"};
}

// There is no response for the active end to confirm, so both ends are established at once.
void Connections::accept_stream(End& passive, End& active) {
  require_idle(passive.terms);
  if (!device_.is_idle(active.terms)) {
    turn_down(passive, {});
    throw CallRefused{ECONNRESET, "the queue pair of the other end has failed or gone"};
  }
  device_.open_stream({active.id, active.terms}, {passive.id, passive.terms});
  passive.state = active.state = State::connected;
  raise(passive, {RDMA_CM_EVENT_ESTABLISHED});
  raise(active, {.type = RDMA_CM_EVENT_ESTABLISHED, .terms = passive.terms});
  // The active end can send from the moment at which its event comes.
  if (active.last_due <= device_.event_queue().now()) return device_.start_sending(active.terms);
  set_timer(std::nextafter(active.last_due, 0), Timer::start_of_stream,
            static_cast<std::uint32_t>(active.id));
}

void Connections::end_stream_soon(cm::Id id) {
  set_timer(device_.event_queue().now() + time_to_close_ns, Timer::end_of_stream,
            static_cast<std::uint32_t>(id));
}

void Connections::on_stream_timer(Timer timer, cm::Id id) {
  const auto found = ends_.find(id);
  if (found == ends_.end() || found->second.state != State::connected) return;
  timer == Timer::start_of_stream ? device_.start_sending(found->second.terms) : disconnect(found->second);
}

}  // namespace verbcheck::exec
