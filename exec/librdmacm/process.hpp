// What all ids of a process share: the socket to the server, and the device.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <vector>

#include "../libibverbs/boundary.hpp"
#include "exec/wire/cm.hpp"
#include "exec/wire/system.hpp"

namespace verbcheck::exec::cm {

struct Identifier;

class Process {
 public:
  // A forked child gets one of its own. It is never destroyed, since programs use ids in their destructors.
  static Process& current();

  // Throws the answer's error, if it has one.
  Answer ask(const Question& question, Descriptor* attached = nullptr);

  // Until the descriptor is readable. Fails if the server has gone, or a signal ends the wait.
  void await(const Descriptor& readable) const;

  // The device to which the node's IP addresses belong.
  ibv_context* device() const { return devices_[port_.nic]; }
  const Port& port() const { return port_; }
  // Opens those that are not open yet.
  std::vector<ibv_context*> all_devices();
  ibv_pd* default_domain() const { return domain_; }
  std::uint8_t max_reads() const { return max_reads_; }
  ibv_mtu mtu() const { return mtu_; }

  // Held from taking an event to counting it, so that its id cannot go meanwhile.
  std::mutex events_mutex;
  std::condition_variable acknowledged;
  std::map<Id, Identifier*> ids;

 private:
  Process();
  void open_devices(bool all);

  pid_t pid_ = getpid();  // A raw clone runs no handler of pthread_atfork, but changes this.
  std::mutex asking_;
  Descriptor socket_;
  Port port_;
  std::vector<ibv_context*> devices_;
  ibv_pd* domain_ = nullptr;
  std::uint8_t max_reads_ = 0;
  ibv_mtu mtu_{};
};

inline Answer ask(const Question& question) { return Process::current().ask(question); }

// For the verbs that return an error number, and those that return null.
inline void require_success(int error) {
  if (error != 0) fail(error);
}
template <class Object>
Object* created(Object* object) {
  if (object == nullptr) fail(errno);
  return object;
}

}  // namespace verbcheck::exec::cm
