#include "link.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "boundary.hpp"
#include "exec/wire/hooks.hpp"
#include "exec/wire/socket.hpp"
#include "stacks.hpp"
#include "uncancellable.hpp"

namespace verbcheck::exec {
namespace {

Descriptor connect_to_server() {
  const char* name = std::getenv(socket_variable);
  if (name == nullptr) fail(ENODEV);
  return connect_to(name);
}

// What is no number is passed on as one that no node has, for the supervisor to refuse.
std::optional<std::uint32_t> chosen_node() {
  const char* text = std::getenv(node_variable);
  if (text == nullptr || *text == '\0') return std::nullopt;
  std::uint32_t node = 0;
  const auto [end, error] = std::from_chars(text, text + std::strlen(text), node);
  return error == std::errc() && *end == '\0' ? node : ~std::uint32_t{0};
}

bool only_asks(const Question& question) {
  return std::holds_alternative<call::QueryQp>(question) ||
         std::holds_alternative<call::QuerySrq>(question) ||
         std::holds_alternative<call::QueryPort>(question) || std::holds_alternative<call::ArmCq>(question);
}

// An allocator may release pages, and so start an exchange of its own. It must not be called during one.
Link::Reply with_room() {
  Link::Reply reply;
  reply.attached.reserve(max_attached);
  return reply;
}

// Returns false if the server has gone.
bool send_and_receive(const Descriptor& socket, const Call& call, std::span<const int> attached,
                      Link::Reply& reply) {
  return send_message(socket, bytes_of(call), attached) &&
         receive_message(socket, writable_bytes_of<Answer>(reply), reply.attached);
}

bool has_hung_up(const Descriptor& socket) {
  pollfd watched{.fd = socket.get()};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace

Answer list_devices() {
  const Uncancellable uncancellable;
  const Descriptor socket = connect_to_server();
  const SupervisorCall supervisor;
  Link::Reply reply;
  if (!send_and_receive(socket, {call::ListDevices{chosen_node()}}, {}, reply)) fail(EIO);
  return reply;
}

Descriptor Link::Reply::take(std::size_t index) {
  if (index >= attached.size()) fail(EMFILE);
  return std::move(attached[index]);
}

// The server reaches this process's memory through a file that the process opens itself. That needs no right
// to trace it, and cannot lead into another program after an exit or an exec.
Link::Link() : socket_(connect_to_server()), opener_(getpid()) {
  const Descriptor memory(checked(open("/proc/self/mem", O_RDWR | O_CLOEXEC), "/proc/self/mem"));
  const Descriptor page_map(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  const std::array files{memory.get(), page_map.get()};
  Reply reply = exchange({call::Open{landmark_.address(), chosen_node()}},
                         std::span(files).first(page_map ? 2 : 1), with_room());
  board_ = Mapping(reply.take(0));
  doorbell_ = reply.take(1);
  async_events_ = reply.take(2);
  context_ = reply.value;
  if (board_.size() != sizeof(Board)) fail(EPROTO);
}

// A forked child closes only its own copy.
void Link::close() {
  if (socket_ && getpid() == opener_) {
    error_of([this] { ask(call::Close{}); });
    landmark_.remove();
  }
  socket_ = Descriptor();
  doorbell_ = Descriptor();
  async_events_ = Descriptor();
  board_ = Mapping();
}

Link::Reply Link::ask(const Question& question) { return exchange({question, site()}, {}, with_room()); }

void Link::ask_plainly(const Question& question) {
  if (getpid() != opener_) return;
  const Uncancellable uncancellable;
  exchange({question, unwind_site([this](Site site, std::string_view frames) { introduce(site, frames); })},
           {});
}

Link::Reply Link::exchange(const Call& call, std::span<const int> attached, Reply reply) {
  const Uncancellable uncancellable;
  std::unique_lock lock(exchanging_);
  SupervisorCall supervisor;
  const bool answered = send_and_receive(socket_, call, attached, reply);
  lock.unlock();
  supervisor.changes_something = reply.error == 0 && !only_asks(call.question);
  if (!answered) fail(EIO);
  if (reply.error != 0) fail(reply.error);
  return reply;
}

void Link::tell(const Record& record, Payload payload) {
  while (!board().journal.append(record, payload)) exchange({call::CatchUp{}}, {});
  const bool is_work =
      !std::holds_alternative<record::Stack>(record) && !std::holds_alternative<record::Refused>(record);
  if (const Hooks* hooks = runtime_hooks(); hooks != nullptr && is_work) hooks->journaled();
}

void Link::ring_doorbell() {
  std::atomic<bool>& asleep = board().server_asleep;
  if (asleep.load() && asleep.exchange(false)) eventfd_write(doorbell_.get(), 1);
}

void Link::refuse(int error, std::string_view verb, std::string_view reason) {
  const std::string text =
      std::string(verb) + " failed with " + strerrorname_np(error) + ": " + std::string(reason);
  tell(record::Refused{context_, site()}, std::as_bytes(std::span(text)));
  fail(error);
}

void Link::report_misuse(const std::string& message, Site destroyed_at) {
  tell(record::Misuse{context_, site(), destroyed_at}, std::as_bytes(std::span(message)));
  ask(call::CatchUp{});
}

void Link::introduce(Site site, std::string_view frames) {
  tell(record::Stack{site}, std::as_bytes(std::span(frames)));
}

Site Link::site() {
  return current_site([this](Site site, std::string_view frames) { introduce(site, frames); });
}

// Where threads run freely, the supervisor and the program's peers may need this one's core.
void Link::idle(Handle cq, std::uint32_t count) {
  constexpr std::uint32_t free_polls = 4;
  constexpr std::uint32_t polls_between_checks = 1024;
  if (const Hooks* hooks = runtime_hooks()) return hooks->polled_empty_cq(static_cast<std::uint32_t>(cq));
  if (count % polls_between_checks == 0 && has_hung_up(socket_)) fail(EIO);
  if (count > free_polls) sched_yield();
}

}  // namespace verbcheck::exec
