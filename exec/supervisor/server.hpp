// The sockets through which the replacement libraries reach the device and the connection manager.
#pragma once

#include <map>

#include "exec/device/connections.hpp"
#include "exec/device/verbs_device.hpp"
#include "exec/supervisor/threads.hpp"

namespace verbcheck::exec {

class Server {
 public:
  Server(const std::string& socket_name, std::uint32_t node_count, VerbsDevice& device,
         Connections& connections, Findings& findings, Threads& threads);

  // Readable when `collect` has something to do.
  const Descriptor& events() const { return events_; }
  // Admits new clients, drops those that have hung up, and reads what the others have asked. Returns the
  // client that a thread under control has asked through, if one has.
  std::optional<std::size_t> collect();

  struct Answered {
    double cost_ns = 0;
    std::uint64_t summary = 0;  // The kind of call and its error, for the digest.
  };
  // Nothing if the call has to wait for the device. `caller` is asked only for a report.
  std::optional<Answered> answer(std::size_t client, const std::function<Caller()>& caller);
  // Those of programs that are not under control. Returns whether there were any.
  bool answer_uncontrolled();
  // Frees what the process had, even if its children still hold its sockets.
  void drop_process(pid_t process);

  bool was_used() const { return next_client_ > first_client; }
  bool has_clients() const { return !clients_.empty(); }
  std::optional<pid_t> uncontrolled_client() const;
  // 0 if the context is closed.
  pid_t process_of(NodeId context) const;

 private:
  static constexpr std::size_t first_client = 2;  // The listeners have the numbers before.

  struct Client {
    Descriptor socket;
    pid_t process = 0;
    bool is_cm = false;
    std::optional<NodeId> context;
    std::variant<std::monostate, Call, cm::Question> asked;
    std::vector<Descriptor> brought;
  };

  void watch(const Descriptor& socket, std::size_t number) const;
  void admit(bool is_cm);
  static bool receive(Client& client);
  void hang_up(std::size_t number);
  bool is_controlled(const Client& client) const;
  VerbsDevice::Opener opener_of(pid_t process, std::optional<std::uint32_t> node);
  VerbsDevice::Reply answer_newcomer(Client& client, const Question& question);

  std::uint32_t node_count_;
  VerbsDevice& device_;
  Connections& connections_;
  Findings& findings_;
  Threads& threads_;
  Descriptor events_;
  std::array<Descriptor, first_client> listeners_;
  std::map<std::size_t, Client> clients_;
  std::size_t next_client_ = first_client;
  std::map<pid_t, VerbsDevice::Opener> openers_;
  std::map<NodeId, pid_t> processes_by_context_;
  std::uint32_t nodes_dealt_ = 0;
  std::uint32_t uncontrolled_count_ = 0;
};

}  // namespace verbcheck::exec
