// The kernel's part of the RDMA connection manager.
//
// Not modelled: lost messages, the backlog of a listener, the time-wait state, multicast.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "exec/device/verbs_device.hpp"
#include "exec/wire/cm.hpp"
#include "exec/wire/system.hpp"

namespace verbcheck::exec {

class Connections final : model::fabric::AlarmHandler {
 public:
  enum class Owner : std::uint32_t {};  // A process's socket.

  struct Reply : cm::Answer {
    int attached = -1;
  };

  struct Asker {
    Owner owner{};
    std::uint32_t node = 0;
    std::uint32_t process = 0;       // As in VerbsDevice::Opener.
    std::function<Caller()> caller;  // It takes a while, and is asked only for a cause.
  };

  Connections(VerbsDevice& device, const Cluster& cluster, model::Chooser& chooser, Findings& findings);

  Reply answer(const Asker& asker, const cm::Question& question);
  // Its peers hear of it, as they do when a process dies.
  void close(Owner owner);

  bool in_flight() const { return alarms_ > 0; }
  // Rises with each event that a program can take.
  std::uint64_t notices() const { return notices_; }
  // If the chooser is explaining.
  const std::vector<ThreadEvent>& late_events() const { return late_events_; }

 private:
  enum class State : std::uint8_t {
    idle,
    bound,
    listening,
    resolved,
    routed,
    connecting,  // The active end has sent its request,
    requested,   // and the passive end has it.
    accepted,    // The passive end has answered,
    answered,    // and the active end has that.
    connected,
    disconnected,
    failed,
  };

  struct QueuedEvent : cm::Event {
    double due = 0;
  };

  struct Channel {
    Owner owner{};
    std::uint32_t process = 0;
    Descriptor readable;
    bool is_readable = false;
    std::deque<QueuedEvent> events;  // In the order in which they are due.
  };

  struct End {
    cm::Id id{};
    Owner owner{};
    cm::ChannelId channel{};
    rdma_port_space space{};
    bool is_datagram = false;
    State state = State::idle;
    bool holds_port = false;
    bool shares_port = false;
    Endpoint own;
    Endpoint peer;
    cm::Id other{};
    double last_due = 0;  // The events of one id keep their order.
    cm::Terms terms;      // Its own, from rdma_connect or rdma_accept.
  };

  enum class Timer : std::uint32_t { event, start_of_stream, end_of_stream };

  Reply serve(Owner owner, const cm::FindPort&);
  Reply serve(Owner owner, const cm::CreateChannel&);
  Reply serve(Owner owner, const cm::DestroyChannel& asked);
  Reply serve(Owner owner, const cm::TakeEvent& asked);
  Reply serve(Owner owner, const cm::CreateId& asked);
  Reply serve(Owner owner, const cm::Migrate& asked);
  Reply serve(Owner owner, const cm::DestroyId& asked);
  Reply serve(Owner owner, const cm::Bind& asked);
  Reply serve(Owner owner, const cm::Listen& asked);
  Reply serve(Owner owner, const cm::ResolveAddress& asked);
  Reply serve(Owner owner, const cm::ResolveRoute& asked);
  Reply serve(Owner owner, const cm::Connect& asked);
  Reply serve(Owner owner, const cm::Accept& asked);
  Reply serve(Owner owner, const cm::Reject& asked);
  Reply serve(Owner owner, const cm::Establish& asked);
  Reply serve(Owner owner, const cm::Disconnect& asked);

  Channel& channel_of(Owner owner, cm::ChannelId id);
  End& end_of(Owner owner, cm::Id id);
  End& end_in(State state, Owner owner, cm::Id id, std::string_view otherwise);
  bool is_taken(const End& end, const Endpoint& wanted) const;

  // ---- connection_events.cpp
  void raise(End& end, cm::Event event);
  double delay_of(const Channel& channel, const cm::Event& event);
  void enqueue(Channel& channel, const QueuedEvent& event);
  std::vector<QueuedEvent> withdraw_events(const End& end);
  void show_readiness(Channel& channel);
  void set_timer(double time, Timer timer, std::uint32_t owner);
  void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) override;

  // ---- iwarp_connections.cpp
  bool is_iwarp() const { return cluster_.link == LinkType::iwarp; }
  void require_idle(const cm::Terms& terms) const;
  void accept_stream(End& passive, End& active);
  void end_stream_soon(cm::Id id);
  void on_stream_timer(Timer timer, cm::Id id);

  void turn_down(End& end, const cm::Terms& terms);
  void disconnect(End& end);
  void destroy(cm::Id id);

  VerbsDevice& device_;
  const Cluster& cluster_;
  model::Chooser& chooser_;
  Findings& findings_;
  const Asker* asker_ = nullptr;  // During a call.
  std::map<cm::ChannelId, Channel> channels_;
  std::map<cm::Id, End> ends_;
  std::uint32_t last_number_ = 0;
  std::uint16_t last_port_ = 0;
  std::map<std::pair<std::uint32_t, rdma_cm_event_type>, std::uint64_t> events_raised_;  // By process.
  std::uint64_t alarms_ = 0;
  std::uint64_t notices_ = 0;
  std::vector<ThreadEvent> late_events_;
};

}  // namespace verbcheck::exec
