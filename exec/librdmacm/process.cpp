#include "process.hpp"

#include <poll.h>

#include <csignal>
#include <cstdlib>
#include <memory>

#include "../libibverbs/uncancellable.hpp"
#include "exec/wire/hooks.hpp"
#include "exec/wire/socket.hpp"

namespace verbcheck::exec::cm {

namespace {

// The kernel would restart a wait for an event after such a handler, but never restarts a poll. Which signal
// has come is not known here.
bool all_handlers_restart() {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    const bool is_handled = sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
                            action.sa_handler != SIG_IGN;
    const bool is_fault =
        signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGABRT;
    if (is_handled && !is_fault && (action.sa_flags & SA_RESTART) == 0) return false;
  }
  return true;
}

}  // namespace

Process& Process::current() {
  static std::mutex mutex;
  static Process* process = nullptr;
  const Uncancellable uncancellable;
  const std::lock_guard lock(mutex);
  if (process == nullptr || process->pid_ != getpid()) process = new Process;
  return *process;
}

Process::Process() {
  const char* name = std::getenv(socket_variable);
  if (name == nullptr) fail(ENODEV);
  socket_ = connect_to(std::string(name) + socket_suffix);
  // Listing the devices settles the process's node.
  ibv_free_device_list(created(ibv_get_device_list(nullptr)));
  port_ = ask(FindPort{}).port;
  open_devices(false);
  domain_ = created(ibv_alloc_pd(device()));
  ibv_device_attr limits{};
  ibv_port_attr port{};
  require_success(ibv_query_device(device(), &limits));
  require_success(ibv_query_port(device(), port_number, &port));
  max_reads_ = limits.max_qp_rd_atom;
  mtu_ = port.active_mtu;
}

void Process::open_devices(bool all) {
  int count = 0;
  const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> listed(created(ibv_get_device_list(&count)),
                                                                    ibv_free_device_list);
  if (port_.nic >= static_cast<unsigned>(count)) fail(ENODEV);
  devices_.resize(count);
  for (std::size_t nic = 0; nic < devices_.size(); ++nic) {
    if (devices_[nic] == nullptr && (all || nic == port_.nic))
      devices_[nic] = created(ibv_open_device(listed.get()[nic]));
  }
}

std::vector<ibv_context*> Process::all_devices() {
  const std::lock_guard lock(events_mutex);
  open_devices(true);
  return devices_;
}

Answer Process::ask(const Question& question, Descriptor* attached) {
  const Uncancellable uncancellable;
  std::unique_lock lock(asking_);
  SupervisorCall supervisor;
  Answer answer;
  std::vector<Descriptor> brought;
  if (!send_message(socket_, bytes_of(question), {}) ||
      !receive_message(socket_, writable_bytes_of(answer), brought))
    fail(EIO);
  lock.unlock();
  supervisor.changes_something =
      answer.error == 0 && (answer.event || !std::holds_alternative<TakeEvent>(question));
  require_success(answer.error);
  if (attached == nullptr) return answer;
  if (brought.empty()) fail(EMFILE);
  *attached = std::move(brought.front());
  return answer;
}

void Process::await(const Descriptor& readable) const {
  std::array watched{pollfd{readable.get(), POLLIN}, pollfd{socket_.get()}};
  if (poll(watched.data(), watched.size(), -1) < 0 && (errno != EINTR || !all_handlers_restart()))
    fail(EINTR);
  if (watched[1].revents != 0) fail(EIO);
}

}  // namespace verbcheck::exec::cm

using namespace verbcheck::exec;

ibv_context** rdma_get_devices(int* num_devices) {
  if (num_devices != nullptr) *num_devices = 0;
  return null_on_error([&] {
    const std::vector<ibv_context*> devices = cm::Process::current().all_devices();
    auto* list = new ibv_context*[devices.size() + 1]();
    std::ranges::copy(devices, list);
    if (num_devices != nullptr) *num_devices = static_cast<int>(devices.size());
    return list;
  });
}

void rdma_free_devices(ibv_context** list) { delete[] list; }
