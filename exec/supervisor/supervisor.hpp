// Runs one trial: picks whose turn it is by the timed engine's clock, and sees how the run ends.
#pragma once

#include "exec/supervisor/digest.hpp"
#include "exec/supervisor/idleness.hpp"
#include "exec/supervisor/process_tree.hpp"
#include "exec/supervisor/server.hpp"
#include "exec/supervisor/switches.hpp"
#include "exec/supervisor/tuning.hpp"
#include "exec/supervisor/turn.hpp"

namespace verbcheck::exec {

class Supervisor {
 public:
  // Starts the command. `result` gets all that is found.
  Supervisor(const Trial& trial, const Conditions& conditions, TrialResult& result);
  void run();

 private:
  using RealClock = std::chrono::steady_clock;

  // A process that has ended with a failure.
  struct FailedProcess {
    int status = 0;
    bool has_crashed = false;
    Report report;
  };

  // ---- supervisor.cpp: the clock, and whose turn it is.
  Time now() { return static_cast<Time>(std::ceil(device_.event_queue().now())); }
  void step();
  // Runs the device's alarms up to that time. Returns false if one has woken a thread, or has ended all
  // that was in flight, and stops there.
  bool advance_to(Time time);
  void handle_device_changes();
  void note_decisions();
  bool is_anybody_working(const Thread* but = nullptr) const;
  void schedule(Thread& thread, Time time, bool is_runnable);
  void wake(Thread& thread, Time time);
  template <class Predicate>
  void wake(Time time, Predicate is_chosen) {
    ++signal_chances_;
    for (Thread& thread : threads_.all()) {
      if (is_chosen(thread)) wake(thread, time);
    }
  }
  // For what happens all the time. It leaves out the threads that are set aside.
  template <class Predicate>
  void wake_active(Time time, Predicate is_chosen) {
    for (Thread* thread : threads_.active()) {
      if (time < thread->wake_at && is_chosen(*thread)) wake(*thread, time);
    }
  }
  void wake_for_io(Time time);
  void note_progress(Time time);

  // ---- turns.cpp: one turn, and what follows from it.
  void give_turn(Thread& thread, bool checks_idleness = false);
  bool would_spin_on(const Thread& thread);
  Grant grant_for(Thread& thread);
  void await_end_of_turn(Thread& thread);
  bool answers_question(Thread& thread);
  void end_turn(Thread& thread);
  void wake_affected_threads(const Thread& thread, Time end);
  void schedule_after_stop(Thread& thread, Time end);
  void answer_call(Thread& thread);
  void record(const Thread& thread, std::uint64_t what);

  // ---- pollers.cpp: threads that wait for nothing but their CQs.
  bool polls_empty_cqs(const Thread& thread) const;
  void begin_polling_turn(Thread& thread);
  void judge_polling_turn(Thread& thread);
  void consider_setting_aside(Thread& thread, Time end);
  void wake_for_filled_cqs(Time time);
  void bring_back(Thread& thread, Time time);
  void bring_all_back();

  // ---- lives.cpp: births, signals and deaths.
  void add_child(Thread& parent, Time time);
  void deliver_signal(const Thread& sender, Time time);
  void begin_exit(Thread& thread, Time time);
  void finish_exit(Thread& thread);
  void remove_process(const Process& process);
  void remove_ended_processes();
  void kill_victims();

  // ---- outside.cpp: real time, and what is not under control.
  bool must_stop();
  void poll_real_world();
  // For the port that the thread wants, for the start of its run, or for another run to leave its sight.
  void await_other_runs(const Thread& thread);
  // Whether anything outside control can affect the run at present.
  bool is_open();
  void detach(Thread& thread, Escape escape);
  void note_escape(Escape escape, const std::string& program);
  // Waits until the real clock has caught up with that time, or less. Returns how far the run may go.
  Time keep_pace(Time time);
  void handle_outside_changes();
  std::optional<pid_t> uncontrolled_process();
  bool finds_outside_activity();

  // ---- endings.cpp: deadlocks, and the result.
  bool is_over();
  Time stall_deadline();
  bool are_loops_working();
  void look_for_deadlock();
  Caller caller_of(const Thread& thread, std::string* called = nullptr);
  Report waiting_threads(std::string message);
  void note_survivors();
  void blame_process();
  void pause_at(const Thread* thread);
  void conclude();

  const Trial& trial_;
  const Conditions& conditions_;
  TrialResult& result_;
  const std::optional<std::string> why_uncontrolled_;
  const std::string socket_name_;
  model::Chooser chooser_;
  Switches switches_{chooser_, trial_.seed};
  VerbsDevice device_;
  Connections connections_;
  ControlMemory control_;
  Threads threads_;
  Server server_;
  // After the device, so that the processes end first, and none sees it go and complains.
  std::optional<ProcessTree> processes_;
  Tuning tuning_;
  TurnWatch watch_;

  std::uint64_t tickets_ = 0;
  std::uint64_t signal_chances_ = 0;  // Counts all that may have left a signal for some thread.
  std::uint64_t changes_seen_ = 0;
  std::uint64_t notices_seen_ = 0;
  std::size_t decisions_seen_ = 0;
  std::vector<Handle> filled_cqs_;
  Idleness idleness_{trial_.friendly};
  bool must_check_loops_ = false;
  Time quiet_since_ = 0;
  std::uint64_t progress_count_ = 0;
  Digest digest_;

  std::vector<FailedProcess> failed_processes_;
  Thread* running_ = nullptr;
  Thread* latest_ = nullptr;  // The one that has last had a turn.
  std::optional<Time> command_ended_at_;
  bool has_verdict_ = false;
  bool has_paused_ = false;

  RealClock::time_point deadline_ = RealClock::time_point::max();
  RealClock::time_point next_look_;
  RealClock::time_point next_retry_;
  std::optional<RealClock::time_point> paced_at_;
  Time paced_time_ = 0;
  bool has_uncontrolled_processes_ = false;
  std::map<Escape, std::string> escaped_programs_;
};

}  // namespace verbcheck::exec
