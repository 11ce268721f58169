#include "exec/supervisor/server.hpp"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "exec/supervisor/process_tree.hpp"
#include "exec/wire/socket.hpp"
#include "files/input_error.hpp"

namespace verbcheck::exec {
namespace {

constexpr double cm_call_ns = 2000;
// For processes that are not under control, and so have no ordinal.
constexpr std::uint32_t first_uncontrolled_ordinal = 1U << 30;

template <class Message>
bool receive_into(const Descriptor& socket, Message& message, std::vector<Descriptor>& brought) {
  return receive_message(socket, writable_bytes_of(message), brought);
}

}  // namespace

Server::Server(const std::string& socket_name, std::uint32_t node_count, VerbsDevice& device,
               Connections& connections, Findings& findings, Threads& threads)
    : node_count_(node_count),
      device_(device),
      connections_(connections),
      findings_(findings),
      threads_(threads),
      events_(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      listeners_{listen_at(socket_name), listen_at(socket_name + cm::socket_suffix)} {
  for (std::size_t i = 0; i < listeners_.size(); ++i) watch(listeners_[i], i);
}

void Server::watch(const Descriptor& socket, std::size_t number) const {
  epoll_event event{EPOLLIN, {.u64 = number}};
  checked(epoll_ctl(events_.get(), EPOLL_CTL_ADD, socket.get(), &event), "epoll_ctl");
}

std::optional<std::size_t> Server::collect() {
  std::optional<std::size_t> asking;
  for (bool has_more = true; std::exchange(has_more, false);) {
    std::array<epoll_event, 64> events;
    const std::span ready(events.data(),
                          std::max(epoll_wait(events_.get(), events.data(), events.size(), 0), 0));
    has_more = ready.size() == events.size();
    std::ranges::sort(ready, {}, [](const epoll_event& event) { return event.data.u64; });
    for (const epoll_event& event : ready) {
      const std::size_t number = event.data.u64;
      if (number < first_client) {
        admit(number == 1);
        has_more = true;
      } else if (!receive(clients_.at(number))) {
        hang_up(number);
      } else if (is_controlled(clients_.at(number))) {
        asking = number;
      }
    }
  }
  return asking;
}

void Server::admit(bool is_cm) {
  Descriptor socket(accept4(listeners_[is_cm ? 1 : 0].get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket && errno != ECONNABORTED) fail(errno, "accept");
  const std::optional<pid_t> process = trusted_peer(socket);
  if (!process) return;
  watch(socket, next_client_);
  clients_[next_client_++] = {std::move(socket), *process, is_cm};
}

bool Server::receive(Client& client) {
  client.brought.clear();
  if (client.is_cm) {
    cm::Question& question = client.asked.emplace<cm::Question>();
    return receive_into(client.socket, question, client.brought) &&
           question.index() < std::variant_size_v<cm::Question>;
  }
  Call& call = client.asked.emplace<Call>();
  if (!receive_into(client.socket, call, client.brought) ||
      call.question.index() >= std::variant_size_v<Question>)
    return false;
  return client.context || std::holds_alternative<call::ListDevices>(call.question) ||
         (std::holds_alternative<call::Open>(call.question) && !client.brought.empty());
}

void Server::hang_up(std::size_t number) {
  const Client& client = clients_.at(number);
  device_.read_journal();
  if (client.is_cm) connections_.close(id_at<Connections::Owner>(number));
  if (client.context) {
    device_.close(*client.context);
    processes_by_context_.erase(*client.context);
  }
  clients_.erase(number);
}

void Server::drop_process(pid_t process) {
  std::vector<std::size_t> own;
  for (const auto& [number, client] : clients_) {
    if (client.process == process) own.push_back(number);
  }
  for (const std::size_t number : own) hang_up(number);
  openers_.erase(process);
}

bool Server::is_controlled(const Client& client) const {
  return std::ranges::any_of(threads_.all(), [&](const Thread& thread) {
    return thread.process.real_id == client.process && !thread.slot.is_execing;
  });
}

VerbsDevice::Opener Server::opener_of(pid_t process, std::optional<std::uint32_t> node) {
  if (node && *node >= node_count_) {
    throw files::InputError({node_variable},
                            fmt::format("{} has it set to no node's number; those go from 0 to {}",
                                        program_name(process), node_count_ - 1));
  }
  const auto [entry, is_new] = openers_.try_emplace(process);
  VerbsDevice::Opener& opener = entry->second;
  if (is_new) {
    const Process* known = threads_.find(process);
    opener = {node ? *node : nodes_dealt_++ % node_count_,
              known != nullptr ? known->ordinal : first_uncontrolled_ordinal + uncontrolled_count_++};
  }
  opener.node = node.value_or(opener.node);
  return opener;
}

VerbsDevice::Reply Server::answer_newcomer(Client& client, const Question& question) {
  if (const auto* list = std::get_if<call::ListDevices>(&question))
    return device_.devices_of(opener_of(client.process, list->node).node);
  const auto& asked = std::get<call::Open>(question);
  client.brought.resize(2);
  const Process* known = threads_.find(client.process);
  VerbsDevice::Reply reply = device_.open(
      {client.process, std::move(client.brought[0]), std::move(client.brought[1]), asked.landmark},
      opener_of(client.process, asked.node));
  findings_.add_context(
      {program_name(client.process), is_controlled(client) ? known->shown_id : client.process});
  client.context = id_at<NodeId>(reply.value);
  processes_by_context_[*client.context] = client.process;
  return reply;
}

std::optional<Server::Answered> Server::answer(std::size_t number, const std::function<Caller()>& caller) {
  const auto found = clients_.find(number);
  if (found == clients_.end()) return Answered{};
  Client& client = found->second;
  Answered answered;
  if (const auto* question = std::get_if<cm::Question>(&client.asked)) {
    const VerbsDevice::Opener opener = opener_of(client.process, std::nullopt);
    const Connections::Reply reply = connections_.answer(
        {id_at<Connections::Owner>(number), opener.node, opener.process, caller}, *question);
    send_message(client.socket, bytes_of<cm::Answer>(reply), {&reply.attached, reply.attached < 0 ? 0U : 1U});
    answered = {cm_call_ns, 1U << 24 | question->index() << 16 | reply.error};
  } else if (const auto* call = std::get_if<Call>(&client.asked)) {
    const VerbsDevice::Reply reply =
        client.context ? device_.answer(*client.context, *call) : answer_newcomer(client, call->question);
    if (reply.blocked) return std::nullopt;
    std::vector<int> attached(reply.attached.size());
    std::ranges::transform(reply.attached, attached.begin(), &Descriptor::get);
    send_message(client.socket, bytes_of<Answer>(reply), attached);
    answered = {reply.cost, call->question.index() << 16 | reply.error};
  }
  client.asked = {};
  return answered;
}

bool Server::answer_uncontrolled() {
  bool has_any = false;
  for (auto& [number, client] : clients_) {
    if (std::holds_alternative<std::monostate>(client.asked) || is_controlled(client)) continue;
    const pid_t process = client.process;
    answer(number, [&] { return Caller{findings_.add_thread({program_name(process), process})}; });
    has_any = true;
  }
  return has_any;
}

std::optional<pid_t> Server::uncontrolled_client() const {
  for (const auto& [number, client] : clients_) {
    if (!is_controlled(client)) return client.process;
  }
  return std::nullopt;
}

pid_t Server::process_of(NodeId context) const {
  const auto found = processes_by_context_.find(context);
  return found == processes_by_context_.end() ? 0 : found->second;
}

}  // namespace verbcheck::exec
