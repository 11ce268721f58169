#include "exec/device/connections.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "exec/device/table.hpp"

namespace verbcheck::exec {
namespace {

// InfiniBand's reasons for a rejection, and its statuses for the lookup of a datagram service.
constexpr int no_such_service = 8;
constexpr int rejected_by_consumer = 28;
constexpr int lookup_unsupported = 1;
constexpr int lookup_rejected = 2;

constexpr std::uint16_t first_free_port = 32768;
constexpr std::uint16_t free_ports = 28232;

}  // namespace

Connections::Connections(VerbsDevice& device, const Cluster& cluster, model::Chooser& chooser,
                         Findings& findings)
    : device_(device), cluster_(cluster), chooser_(chooser), findings_(findings) {
  device_.watch_streams([this](cm::Id id) { end_stream_soon(id); });
}

Connections::Reply Connections::answer(const Asker& asker, const cm::Question& question) {
  asker_ = &asker;
  const Reply reply = std::visit(
      [&](const auto& asked) -> Reply {
        try {
          return serve(asker.owner, asked);
        } catch (const CallRefused& refused) {
          findings_.note(fmt::format("{} failed with {}: {}", asked.verb, strerrorname_np(refused.error),
                                     refused.reason),
                         {});
          return {{.error = refused.error}};
        }
      },
      question);
  asker_ = nullptr;
  return reply;
}

void Connections::close(Owner owner) {
  std::vector<cm::ChannelId> own;
  for (const auto& [id, channel] : channels_) {
    if (channel.owner == owner) own.push_back(id);
  }
  for (const cm::ChannelId id : own) serve(owner, cm::DestroyChannel{id});
}

Connections::Channel& Connections::channel_of(Owner owner, cm::ChannelId id) {
  const auto found = channels_.find(id);
  if (found == channels_.end() || found->second.owner != owner)
    throw CallRefused{EBADF, "this process has no such event channel"};
  return found->second;
}

Connections::End& Connections::end_of(Owner owner, cm::Id id) {
  const auto found = ends_.find(id);
  if (found == ends_.end() || found->second.owner != owner)
    throw CallRefused{ENOENT, "this process has no such id"};
  return found->second;
}

Connections::End& Connections::end_in(State state, Owner owner, cm::Id id, std::string_view otherwise) {
  End& end = end_of(owner, id);
  if (end.state != state) throw CallRefused{EINVAL, std::string(otherwise)};
  return end;
}

// Programs expect an address to lead to the same device each time, so the seed picks one for the whole node.
Connections::Reply Connections::serve(Owner, const cm::FindPort&) {
  const NodeInfo& node = cluster_.nodes[asker_->node];
  const model::ChoiceKey key{model::ChoiceKind::nic, {asker_->node}};
  const std::uint32_t count = node.hardware.nic_count;
  const auto nic = static_cast<std::uint32_t>(
      chooser_.choose(key, [&](model::Random& random) { return random.below(count); }) % count);
  if (nic != 0 && chooser_.is_explaining())
    chooser_.explain({key, fmt::format("the addresses of {} belong to {}{}, and not to its first device",
                                       node.name, device_prefix, nic)});
  return {{.port = device_.port_at(asker_->node, nic)}};
}

// ---- Channels

Connections::Reply Connections::serve(Owner owner, const cm::CreateChannel&) {
  Descriptor readable(eventfd(0, EFD_CLOEXEC));
  if (!readable) throw CallRefused{errno, "verbcheck itself has no more descriptors"};
  const Reply reply{{.value = ++last_number_}, readable.get()};
  channels_[cm::ChannelId{reply.value}] = {owner, asker_->process, std::move(readable)};
  return reply;
}

Connections::Reply Connections::serve(Owner owner, const cm::DestroyChannel& asked) {
  channel_of(owner, asked.channel);
  std::vector<cm::Id> own;
  for (const auto& [id, end] : ends_) {
    if (end.channel == asked.channel) own.push_back(id);
  }
  for (const cm::Id id : own) destroy(id);
  channels_.erase(asked.channel);
  return {};
}

Connections::Reply Connections::serve(Owner owner, const cm::TakeEvent& asked) {
  Channel& channel = channel_of(owner, asked.channel);
  if (!channel.is_readable) return {};
  const Reply reply{{.event = channel.events.front()}};
  channel.events.pop_front();
  show_readiness(channel);
  return reply;
}

// ---- Ids and their addresses

Connections::Reply Connections::serve(Owner owner, const cm::CreateId& asked) {
  channel_of(owner, asked.channel);
  const cm::Id id{++last_number_};
  ends_[id] = {id, owner, asked.channel, asked.space, asked.is_datagram};
  return {{.value = last_number_}};
}

Connections::Reply Connections::serve(Owner owner, const cm::Migrate& asked) {
  channel_of(owner, asked.channel);
  End& end = end_of(owner, asked.id);
  const std::vector<QueuedEvent> events = withdraw_events(end);
  end.channel = asked.channel;
  for (const QueuedEvent& event : events) {
    ends_.at(event.id).channel = asked.channel;
    enqueue(channels_.at(asked.channel), event);
  }
  return {};
}

Connections::Reply Connections::serve(Owner owner, const cm::DestroyId& asked) {
  destroy(end_of(owner, asked.id).id);
  return {};
}

void Connections::destroy(cm::Id id) {
  const auto found = ends_.find(id);
  if (found == ends_.end()) return;
  End& end = found->second;
  if (end.state == State::connected || end.state == State::accepted) disconnect(end);
  if (end.other != cm::Id::none) turn_down(end, {});
  for (const cm::Event& event : withdraw_events(end)) {
    if (event.listener == id) destroy(event.id);
  }
  ends_.erase(id);
}

bool Connections::is_taken(const End& end, const Endpoint& wanted) const {
  return std::ranges::any_of(ends_, [&](const auto& entry) {
    const End& other = entry.second;
    const bool both_share = end.shares_port && other.shares_port && other.state != State::listening;
    return other.id != end.id && other.holds_port && other.space == end.space && !both_share &&
           (other.own.covers(wanted) || wanted.covers(other.own));
  });
}

Connections::Reply Connections::serve(Owner owner, const cm::Bind& asked) {
  End& end = end_in(State::idle, owner, asked.id, "the id has an address already");
  Endpoint own = asked.own;
  end.shares_port = asked.shares_port;
  for (int tried = 0; asked.own.port() == 0 && tried < free_ports; ++tried) {
    last_port_ = (last_port_ + 1) % free_ports;
    own = own.with_port(htons(first_free_port + last_port_));
    if (!is_taken(end, own)) break;
  }
  if (is_taken(end, own)) throw CallRefused{EADDRINUSE, fmt::format("port {} is taken", ntohs(own.port()))};
  end.own = own;
  end.holds_port = true;
  end.state = State::bound;
  return {{.value = own.port()}};
}

Connections::Reply Connections::serve(Owner owner, const cm::Listen& asked) {
  End& end = end_in(State::bound, owner, asked.id, "the id is listening or connecting already");
  end.shares_port = false;
  if (is_taken(end, end.own)) throw CallRefused{EADDRINUSE, "another id shares the port"};
  end.state = State::listening;
  return {};
}

Connections::Reply Connections::serve(Owner owner, const cm::ResolveAddress& asked) {
  End& end = end_in(State::bound, owner, asked.id, "the id is listening, or has been resolved already");
  if (!asked.is_reachable) {
    findings_.note("rdma_resolve_addr was given an address that is not this machine's", {});
    raise(end, {.type = RDMA_CM_EVENT_ADDR_ERROR, .status = -EHOSTUNREACH});
    return {};
  }
  end.own = asked.own;
  end.peer = asked.peer;
  end.state = State::resolved;
  raise(end, {RDMA_CM_EVENT_ADDR_RESOLVED});
  return {};
}

Connections::Reply Connections::serve(Owner owner, const cm::ResolveRoute& asked) {
  End& end = end_in(State::resolved, owner, asked.id, "it must come once, after rdma_resolve_addr");
  end.state = State::routed;
  raise(end, {RDMA_CM_EVENT_ROUTE_RESOLVED});
  return {};
}

// ---- Connections

Connections::Reply Connections::serve(Owner owner, const cm::Connect& asked) {
  End& active = end_in(State::routed, owner, asked.id, "it must come once, after rdma_resolve_route");
  if (is_iwarp()) require_idle(asked.terms);
  active.terms = asked.terms;
  const auto found = std::ranges::find_if(ends_, [&](const auto& entry) {
    const End& any = entry.second;
    return any.state == State::listening && any.space == active.space &&
           any.is_datagram == active.is_datagram && any.own.covers(active.peer);
  });
  if (found == ends_.end()) {
    findings_.note(fmt::format("rdma_connect found nobody listening at port {}", ntohs(active.peer.port())),
                   {});
    active.state = State::failed;
    raise(active, active.is_datagram
                      ? cm::Event{.type = RDMA_CM_EVENT_UNREACHABLE, .status = lookup_unsupported}
                      : cm::Event{.type = RDMA_CM_EVENT_REJECTED,
                                  .status = is_iwarp() ? -ECONNRESET : no_such_service});
    return {};
  }
  const End& listener = found->second;
  active.state = State::connecting;
  active.other = cm::Id{++last_number_};
  End& passive = ends_[active.other] = {.id = active.other,
                                        .owner = listener.owner,
                                        .channel = listener.channel,
                                        .space = listener.space,
                                        .is_datagram = listener.is_datagram,
                                        .state = State::requested,
                                        .other = active.id};
  raise(passive, {.type = RDMA_CM_EVENT_CONNECT_REQUEST,
                  .terms = asked.terms,
                  .listener = listener.id,
                  .own = active.peer,
                  .peer = active.own});
  return {};
}

Connections::Reply Connections::serve(Owner owner, const cm::Accept& asked) {
  End& passive = end_in(State::requested, owner, asked.id, "the id has no request that waits for an answer");
  End& active = ends_.at(passive.other);
  passive.terms = asked.terms;
  if (is_iwarp()) {
    accept_stream(passive, active);
    return {};
  }
  if (passive.is_datagram) {
    passive.state = active.state = State::disconnected;
    passive.other = active.other = cm::Id::none;
    raise(active, {.type = RDMA_CM_EVENT_ESTABLISHED, .terms = asked.terms});
    return {};
  }
  passive.state = State::accepted;
  active.state = State::answered;
  raise(active, {.type = RDMA_CM_EVENT_CONNECT_RESPONSE, .terms = asked.terms});
  return {};
}

Connections::Reply Connections::serve(Owner owner, const cm::Establish& asked) {
  // The other end may have hung up since it answered. Its event follows.
  if (end_of(owner, asked.id).state == State::disconnected) return {};
  End& active = end_in(State::answered, owner, asked.id, "the id has had no response");
  End& passive = ends_.at(active.other);
  active.state = passive.state = State::connected;
  raise(passive, {RDMA_CM_EVENT_ESTABLISHED});
  return {};
}

Connections::Reply Connections::serve(Owner owner, const cm::Reject& asked) {
  End& end = end_of(owner, asked.id);
  if (end.state != State::requested && end.state != State::answered)
    throw CallRefused{EINVAL, "the id has no request or response that waits for an answer"};
  turn_down(end, asked.terms);
  return {};
}

void Connections::turn_down(End& end, const cm::Terms& terms) {
  End& other = ends_.at(std::exchange(end.other, cm::Id::none));
  other.other = cm::Id::none;
  end.state = other.state = State::failed;
  raise(other, {.type = other.is_datagram ? RDMA_CM_EVENT_UNREACHABLE : RDMA_CM_EVENT_REJECTED,
                .status = other.is_datagram ? lookup_rejected
                          : is_iwarp()      ? -ECONNREFUSED
                                            : rejected_by_consumer,
                .terms = terms});
}

Connections::Reply Connections::serve(Owner owner, const cm::Disconnect& asked) {
  End& end = end_of(owner, asked.id);
  if (end.state == State::connected || end.state == State::accepted) disconnect(end);
  if (end.state != State::disconnected && end.state != State::failed)
    throw CallRefused{EINVAL, "the id is not connected"};
  return {};
}

// The news follows the data over the wire, so it does not pass the completions of what has been delivered.
void Connections::disconnect(End& end) {
  is_iwarp() ? device_.close_stream(end.terms, ends_.at(end.other).terms) : device_.settle();
  for (End* each : {&ends_.at(end.other), &end}) {
    each->state = State::disconnected;
    each->other = cm::Id::none;
    raise(*each, {RDMA_CM_EVENT_DISCONNECTED});
  }
}

}  // namespace verbcheck::exec
