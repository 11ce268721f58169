// One repeat, on this rank: its threads from start to end, and then whatever they left in flight.
#pragma once

#include "real/run/local_nodes.hpp"
#include "real/run/verbs_transport.hpp"
#include "real/runner.hpp"

namespace verbcheck::real {

class Execution {
 public:
  // `earlier` is the length of the repeats before this one.
  Execution(LocalNodes& local, const Workload& workload, std::uint64_t repeat, Nanoseconds earlier);
  ~Execution() { stop_threads(); }

  msg::Report run();

 private:
  struct Thread {
    ThreadId id;
    VerbsTransport transport;
    msg::ThreadReport report;
    std::atomic<bool> running = true;
    std::thread system_thread;
  };

  void start_threads();
  void run_thread(Thread& thread);
  void await_threads();
  void settle();
  bool goes_on();
  void patrol();
  void stop_threads();
  void collect();

  LocalNodes& local_;
  SideChannel& side_;
  const Workload& workload_;
  const Nanoseconds earlier_;
  std::vector<std::unique_ptr<Thread>> threads_;
  std::atomic<std::size_t> at_gate_ = 0;
  std::atomic<bool> gate_open_ = false;
  std::atomic<std::size_t> running_ = 0;
  Instant origin_;
  Instant deadline_;

  std::mutex mutex_;  // For what threads add to these two.
  msg::Report report_;
  std::exception_ptr error_;
};

}  // namespace verbcheck::real
