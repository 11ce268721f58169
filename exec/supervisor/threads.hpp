// The threads and processes that are under control, as the supervisor keeps them.
#pragma once

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <span>

#include "exec/supervisor/control_memory.hpp"
#include "exec/wire/calls.hpp"

namespace verbcheck::exec {

struct Process {
  pid_t real_id = 0;
  int shown_id = 0;
  std::uint32_t ordinal = 0;  // In the order of their births.
  std::string program;
  Descriptor handle;  // A pidfd.
  bool is_stopped = false;
  bool uses_library = false;  // Or its parent did, when it forked.
  std::uint32_t pollers = 0;  // Its threads that have ever waited on a CQ.
};

// The block of switch points that a thread is in, and the delay that waits at the next of them.
struct SwitchPlan {
  std::uint64_t block_begin = 0;
  std::uint64_t block_end = 1;
  Time delay_ns = 0;
};

// What a thread has done in the turns at which the CQs that it polls were still empty. See pollers.cpp.
struct Polling {
  bool has_polled = false;
  bool is_unprompted = false;    // The present turn is such a turn.
  std::uint64_t vain_turns = 0;  // In a row.
  unsigned surprises = 0;        // The turns in which it has made progress all the same.
  bool is_aside = false;
  std::vector<Handle> awaited;  // The CQs that would bring it back.
};

struct Thread {
  // It has something to do, and does not only wait.
  bool is_busy() const { return is_runnable && slot.idle_streak == 0; }
  bool spins() const { return slot.stop == Stop::spin || (is_idle() && slot.spins); }
  bool is_idle() const { return !is_detached && slot.stop == Stop::idle; }
  bool naps() const { return slot.stop == Stop::sleep && !slot.sleeps_long && slot.idle_streak > 0; }
  bool sleeps_long() const { return slot.stop == Stop::sleep && slot.sleeps_long && wake_at != no_deadline; }
  // It goes round a loop of polls or naps, and may be doing more than it seems to.
  bool loops() const { return !is_detached && (slot.stop == Stop::idle ? !slot.spins : naps()); }
  void note_news(Time time) {
    idle_since = time;
    has_news = is_idle();
  }

  ThreadSlot& slot;
  Process& process;
  int shown_id = 0;
  // Stands for it in choices. It follows from who started it, and not from the order of other births.
  std::uint64_t key = 0;
  std::uint64_t ordinal = 0;  // In the order of their births.
  std::uint64_t children = 0;

  bool is_runnable = false;  // Otherwise a turn only lets it look again at what it waits for.
  bool is_detached = false;
  // The device has changed something for its process since it last polled, so it may be about to work.
  bool has_news = false;
  Time wake_at = no_deadline;
  std::uint64_t ticket = 0;  // Of two that are due at once, the one that was woken first runs first.
  Time busy_until = 0;
  Time idle_since = 0;
  std::uint64_t idle_turns = 0;
  std::uint64_t signal_chances_seen = 0;  // When its last turn ended.

  Polling polling;

  std::optional<std::size_t> unanswered;  // The client through which it has asked the device.

  SwitchPlan plan;
  SwitchPlan idle_plan;
};

class Threads {
 public:
  explicit Threads(const ControlMemory& control) : control_(control) {}

  // `parent` is null for the command.
  Thread& add(std::uint32_t slot, Thread* parent);
  void remove(Thread& thread);
  void remove_others(const Thread& thread);
  void remove(const Process& process);

  std::list<Thread>& all() { return threads_; }
  const std::list<Thread>& all() const { return threads_; }
  // All but those that are set aside, in the same order.
  const std::vector<Thread*>& active() const { return active_; }
  std::list<Process>& processes() { return processes_; }
  Process* find(pid_t real_id);
  std::size_t count_in(const Process& process) const;

  // Its `wake_at` and `ticket` must stay as they are until it is brought back.
  void set_aside(Thread& thread, std::span<const std::uint32_t> cqs);
  void bring_back(Thread& thread);  // If it is set aside.
  Thread* any_aside() const { return aside_.empty() ? nullptr : *aside_.begin(); }
  // Of those that are set aside, one that waits for the CQ, or null.
  Thread* first_awaiting(Handle cq) const;
  // The one that is due first, or null.
  Thread* next_due() const;
  Thread* next_due_aside() const;

 private:
  struct IsDueEarlier {
    bool operator()(const Thread* one, const Thread* other) const {
      return std::pair(one->wake_at, one->ticket) < std::pair(other->wake_at, other->ticket);
    }
  };

  template <class Predicate>
  void remove_if(Predicate is_chosen);

  const ControlMemory& control_;
  std::list<Process> processes_;
  std::list<Thread> threads_;
  std::vector<Thread*> active_;
  std::set<Thread*, IsDueEarlier> aside_;
  std::map<std::pair<Handle, std::uint64_t>, Thread*> aside_by_cq_;  // And by their ordinals.
  std::uint32_t births_ = 0;
  std::uint64_t thread_births_ = 0;
};

// A program may have overwritten the end of a text in its slot.
template <std::size_t N>
std::string text_in(const std::array<char, N>& letters) {
  return {letters.begin(), std::ranges::find(letters, '\0')};
}

// Waits at most that long.
bool has_ended(const Process& process, std::chrono::milliseconds patience = {});

}  // namespace verbcheck::exec
