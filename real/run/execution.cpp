#include "real/run/execution.hpp"

#include "files/quantity.hpp"
#include "real/run/affinity.hpp"

namespace verbcheck::real {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds patrol_interval{100};
constexpr milliseconds patrol_interval_while_connecting{1};
// One failure sets off others, and the entry of the first may be the last to arrive.
constexpr milliseconds time_for_causes{30};

Pace::Variation variation_for(const Layout& layout, const RunOptions& options) {
  if (options.repeat == 1) return Pace::Variation::none;
  return layout.measures.empty() ? Pace::Variation::throughout : Pace::Variation::at_start;
}

std::uint64_t seed_for(std::uint64_t seed, std::uint64_t repeat, ThreadId thread) {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15U;
  return ((seed * golden) + repeat) * golden + index_of(thread);
}

}  // namespace

Execution::Execution(LocalNodes& local, const Workload& workload, std::uint64_t repeat, Nanoseconds earlier)
    : local_(local), side_(local.side()), workload_(workload), earlier_(earlier) {
  const Layout& layout = local.layout();
  const RunOptions& options = local.options();
  for (const ThreadId id : local.own_threads()) {
    Node& node = local.node(layout.threads[index_of(id)].node);
    const Pace pace(seed_for(options.seed, repeat, id), variation_for(layout, options), local.crowded());
    // NOLINTBEGIN(modernize-make-unique): an aggregate whose members cannot move
    threads_.push_back(
        std::unique_ptr<Thread>(new Thread{id, {layout, node, local.team(), side_, pace}, {id}}));
    // NOLINTEND(modernize-make-unique)
  }
}

msg::Report Execution::run() {
  start_threads();
  await_threads();
  if (!side_.stopped()) settle();
  stop_threads();
  if (error_) std::rethrow_exception(error_);
  collect();
  return std::move(report_);
}

void Execution::start_threads() {
  running_ = threads_.size();
  for (const auto& thread : threads_) {
    try {
      thread->system_thread = std::thread([this, own = thread.get()] { run_thread(*own); });
    } catch (const std::system_error& error) {
      fail_to("start a thread (`ulimit -u` limits them)", error.code().value());
    }
  }
  while (at_gate_ < threads_.size()) std::this_thread::yield();
  local_.team().meet();
  origin_ = Clock::now();
  deadline_ = from_now(local_.options().time_limit);
  if (side_.stopped()) patrol();
  gate_open_ = true;
}

void Execution::run_thread(Thread& thread) {
  ++at_gate_;
  try {
    const CpuPin pin(local_.cpu_of(thread.id));
    while (!gate_open_) std::this_thread::yield();
    thread.transport.start(origin_, earlier_);
    const ThreadState state = workload_.body(thread.id, thread.transport);
    thread.report.ended = true;
    thread.report.values.assign(state.values.begin(), state.values.end());
  } catch (const Stopped&) {
  } catch (const Violation& violation) {
    // The node has its own record of a failed request, which tells a cause from an effect.
    const bool is_failure = violation.kind == ViolationKind::completion_error;
    const std::lock_guard lock(mutex_);
    report_.findings.push_back({violation.kind, violation.what(),
                                violation.site == Site::none ? thread.transport.site() : violation.site,
                                is_failure ? Finding::flushed : Finding::of_thread});
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = std::current_exception();
  }
  thread.report.time = thread.transport.now();
  if (!thread.report.ended && !side_.stopped()) side_.announce(msg::Stop{});
  thread.running = false;
  if (--running_ == 0) side_.ring();
}

// This rank's failures can hold up the threads of others, so it keeps watch until those have ended too.
void Execution::await_threads() {
  const auto watch_until = [&](const std::function<bool()>& done) {
    while (!done() && goes_on()) {
      const bool was_connecting = local_.is_connecting();
      const milliseconds interval = was_connecting ? patrol_interval_while_connecting : patrol_interval;
      side_.await(std::min(deadline_, from_now(interval)),
                  [&] { return done() || side_.stopped() || (!was_connecting && local_.is_connecting()); });
      if (!done()) patrol();
    }
  };
  watch_until([&] { return running_ == 0; });
  if (side_.stopped()) return;
  side_.announce(msg::ThreadsEnded{});
  watch_until([&] { return side_.all_ended(); });
}

void Execution::settle() {
  const Instant end_of_spinning = from_now(milliseconds(2));
  bool announced = false;
  while (!side_.all_settled() && goes_on()) {
    bool settled = true;
    for (const NodeId id : local_.own_nodes()) {
      Node& node = local_.node(id);
      settled = node.settle(side_, report_.warnings) && settled;
      if (node.finding()) side_.announce(msg::Stop{});
    }
    if (settled && !std::exchange(announced, true)) side_.announce(msg::Settled{});
    if (Clock::now() < end_of_spinning) {
      std::this_thread::yield();
    } else {
      side_.await(from_now(milliseconds(1)), [&] { return side_.all_settled() || side_.stopped(); });
    }
  }
}

bool Execution::goes_on() {
  local_.team().check_health();
  if (side_.stopped()) return false;
  const RunOptions& options = local_.options();
  if (options.interrupted && options.interrupted()) {
    report_.cut_off = "it was interrupted";
  } else if (Clock::now() >= deadline_) {
    report_.cut_off = "it reached the time limit of " + files::format_time(options.time_limit);
  } else {
    return true;
  }
  side_.announce(msg::Stop{});
  return false;
}

// A node with one thread has no lock. So a running thread is told to patrol its node itself.
void Execution::patrol() {
  const Layout& layout = local_.layout();
  std::vector<bool> attended(layout.nodes.size());
  for (const auto& thread : threads_) {
    thread->transport.tap();
    if (thread->running) attended[index_of(layout.threads[index_of(thread->id)].node)] = true;
  }
  for (const NodeId id : local_.own_nodes()) {
    if (attended[index_of(id)]) continue;
    Node& node = local_.node(id);
    node.patrol();
    if (node.finding() && !side_.stopped()) side_.announce(msg::Stop{});
  }
}

void Execution::stop_threads() {
  // Without telling other ranks: they have been told, or will learn of the error that brought this about.
  if (running_ > 0) side_.handle({.message = msg::Stop{}});
  for (const auto& thread : threads_) thread->transport.tap();
  gate_open_ = true;
  for (const auto& thread : threads_) {
    if (thread->system_thread.joinable()) thread->system_thread.join();
  }
}

void Execution::collect() {
  if (side_.stopped()) std::this_thread::sleep_for(time_for_causes);
  report_.reusable = true;
  for (const NodeId id : local_.own_nodes()) {
    Node& node = local_.node(id);
    node.patrol();
    if (node.finding()) report_.findings.push_back(*node.finding());
    report_.reusable = report_.reusable && node.reusable();
    if (side_.all_ended()) {
      for (Remark& remark : node.in_flight()) report_.in_flight.push_back(std::move(remark));
    }
  }
  for (const auto& thread : threads_) {
    msg::ThreadReport& report = report_.threads.emplace_back(std::move(thread->report));
    report.site = thread->transport.site();
    report.requests = thread->transport.recorder().requests();
    report.tallies = thread->transport.recorder().tallies();
  }
}

}  // namespace verbcheck::real
