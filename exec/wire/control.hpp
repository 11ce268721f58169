// The memory through which the supervisor lets one thread of the process tree run at a time. A thread's slot
// belongs to whoever has the turn, so only the words that pass the turn are atomic.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>

namespace verbcheck::exec {

// The environment variable that holds the path of this memory.
inline constexpr const char* control_variable = "VERBCHECK_CONTROL";

// Simulated nanoseconds since the run began.
using Time = std::uint64_t;
inline constexpr Time no_deadline = ~Time{0};
// A wait that would end after this, in some thirty years, never does.
inline constexpr Time farthest_time = 1'000'000'000'000'000'000;

// What the programs' clocks show when a run begins: a machine that has been up for a while, on 1 January
// 2026.
inline constexpr Time uptime_at_start_ns = 1'000'000'000'000;
inline constexpr Time date_at_start_ns = 1'767'225'600'000'000'000;

// A sleep of this length shows that a thread does not merely wait for another.
inline constexpr Time long_sleep_ns = 100'000'000;

// Asks a running thread what it is doing. A process without the runtime ignores it.
inline constexpr int probe_signal = SIGURG;
inline constexpr int probe_mark = 0x76657262;

// Why a thread has given up its turn.
enum class Stop : std::uint8_t {
  ready,       // It has had its share.
  point,       // It has reached the next of its SwitchPoints.
  idle,        // Its polls find nothing.
  sleep,       // Until its deadline, or a signal.
  futex,       // Until another thread wakes it.
  io,          // A system call would block. It tries again at its next turn.
  spin,        // It loops on memory that does not change.
  call,        // It has asked the device, and needs the answer.
  spawned,     // `subject` is the slot of a new thread or process.
  started,     // It is a new program, after execve.
  signaled,    // It has sent the signal `number` to `subject`, which is as for kill.
  fixed_port,  // It is about to use a port that other jobs may want.
  thread_exit,
  exit,     // The process is about to end with the status `number`.
  death,    // The process is about to die of the signal `number`.
  loaded,   // It is Control::held_file, and none of its own code has run yet.
  listing,  // It is about to list the processes of the machine.
};

// These must leave no mark on the run: the turn goes on as if the thread had not stopped.
constexpr bool is_question(Stop stop) {
  return stop == Stop::point || stop == Stop::fixed_port || stop == Stop::loaded || stop == Stop::listing;
}

// What a thread was last found doing, in a turn that took long.
enum class Activity : std::uint8_t { unknown, computing, may_be_waiting, waiting };

// What had a say in a run, apart from the seed.
enum class Escape : std::uint8_t {
  counting_spin,
  outside_input,
  cpu_timer,
  uncontrolled_program,
  long_turn,
  blocked_in_kernel,
  late_input,
  random_addresses,
  ids_in_use,
  real_clock,
  tcp_backlog,
};

// Waiting is counted in units of about 10 ns of real time, so that the supervisor can make each pass of a
// loop take longer, and reach the stall limit soon, without looking at a real clock.
namespace idle_work {
inline constexpr std::uint32_t poll = 1;
inline constexpr std::uint32_t trap = 250;
inline constexpr std::uint32_t turn = 800;
inline constexpr std::uint32_t single_steps = 20'000;
}  // namespace idle_work

using CpuSet = std::array<std::uint64_t, 16>;

// What the supervisor allows for one turn.
struct Grant {
  Time horizon = 0;                 // A thread that only waits hands over when its clock gets here.
  std::int64_t idle_budget = 0;     // And when it has done this much idle work.
  std::uint64_t unit_ns = 0;        // What a unit of idle work takes at least.
  std::uint8_t stop_at_atomic = 0;  // Step to that atomic instruction, counted from 1, and hand over there.
  bool check_idleness = false;  // Find out whether the first passes of the loop do more than the later ones.
};

// What a thread has done in one turn.
struct Effects {
  std::uint64_t idle_work = 0;
  bool ran = false;                // The program's own code, and not only a second try at a system call.
  bool progressed = false;         // Something else than waiting.
  bool moved_data = false;         // From or to a file, or a stream that leads out of the process tree.
  bool changed_io = false;         // Another thread's system call may now go on.
  bool posted = false;             // The journal has records.
  bool woke = false;               // Some slot's `is_woken` has been set.
  bool may_have_unlocked = false;  // It has stopped at an atomic instruction, for the sake of other threads.
  bool worked_first = false;       // The answer to Grant::check_idleness.
  bool fired_timer = false;        // Any thread of the process may have a signal, or a file to read.
};

// Places at which a thread could be switched out.
struct SwitchPoints {
  bool is_due() const { return passed >= next; }

  std::uint64_t passed;
  std::uint64_t next;  // At which it asks the supervisor.
};

// The CQs that a thread has found empty since it last made progress.
struct EmptyPolls {
  void add(std::uint32_t cq) {
    if (may_lack_some()) return;
    for (std::uint32_t i = 0; i < count; ++i) {
      if (cqs[i] == cq) return;
    }
    cqs[count++] = cq;
  }
  bool may_lack_some() const { return count >= cqs.size(); }

  std::uint32_t count;
  std::array<std::uint32_t, 17> cqs;
};

// The words that a loop reads, if it stores nothing. It stays a spin while they keep their values.
struct SpinWords {
  struct Word {
    std::uint64_t address;
    std::uint64_t size;
    std::uint64_t value;
  };

  std::uint32_t count;  // 0 if they are not known.
  std::array<Word, 6> words;
};

struct alignas(64) ThreadSlot {
  static constexpr std::uint32_t supervisors_turn = 0;
  static constexpr std::uint32_t threads_turn = 1;

  bool polls_cq() const { return empty_polls.count > 0; }

  std::atomic<std::uint32_t> turn;
  std::atomic<std::uint32_t> alive;  // The kernel clears it when the thread has left its memory.
  std::atomic<std::uint32_t>
      entries;                 // Into the runtime. It stands still while the thread computes or spins.
  std::atomic<bool> detached;  // The supervisor no longer waits for this turn to end.
  std::atomic<Activity> activity;
  std::atomic<bool> must_be_awaited;  // Such as while a slow reader takes its output.
  std::atomic<bool> is_execing;

  pid_t real_id;
  std::uint32_t process;  // The slot of its first thread.
  CpuSet cpus;            // As the program sees them. Really all threads share one.

  Time time;
  Grant grant;
  Effects effects;
  std::uint64_t idle_streak;  // Polls and naps that have found nothing, since it last made progress.
  // Locks in a loop that only polls are counted apart, since their number changes with every delay.
  SwitchPoints points;
  SwitchPoints idle_points;

  Stop stop;
  Time deadline;
  std::int32_t subject;
  std::int32_t number;
  bool sleeps_long;
  bool waits_outside;
  bool spins;            // Its idle loop has no poll or nap in it.
  SpinWords spin_words;  // For Stop::spin.

  std::uint64_t futex_address;  // 0 unless it waits.
  std::uint64_t futex_ticket;
  std::uint32_t futex_bits;
  bool futex_is_shared;
  bool futex_is_mutex;
  bool is_woken;

  // Of the process. The real-time timer outlives execve.
  bool has_used_timers;
  Time alarm_at;
  Time alarm_interval;
  std::uint64_t random_state;

  EmptyPolls empty_polls;
  std::array<std::uint64_t, 17> registers;  // In DWARF's order.
  std::array<char, 32> call_at_point;
  std::array<char, 64> program;     // The one that it is starting.
  std::array<char, 160> waits_for;  // In the library's words, if it knows.
};

struct FileId {
  dev_t device;
  ino_t inode;

  bool operator==(const FileId&) const = default;
};

// Keeps the latest N.
template <class Item, std::size_t N>
struct RecentSet {
  void add(const Item& item) { items[added++ % N] = item; }
  bool has(const Item& item) const {
    for (std::size_t i = 0; i < N && i < added; ++i) {
      if (items[i] == item) return true;
    }
    return false;
  }

  std::size_t added;
  std::array<Item, N> items;
};

// It starts as zeros.
struct Control {
  // Programs see the id `first_id` plus the index of the slot. Slot 0 stands for the supervisor.
  static constexpr std::uint32_t max_threads = 4096;

  void note(Escape escape) { escapes |= 1U << static_cast<unsigned>(escape); }

  pid_t first_id;
  std::uint32_t last_slot;
  std::uint32_t slots_used;
  std::uint64_t tsc_khz;
  bool keeps_true_times;  // The seed adds no delays, so what programs measure is a prediction.
  bool has_other_jobs;
  bool lets_debugger_attach;
  std::array<char, 4096> library_folder;
  std::array<char, 4096> held_file;                   // The command's program, until it starts.
  std::array<std::array<char, 4200>, 3> environment;  // What a program needs, even if its parent drops it.

  std::atomic<std::uint32_t> escapes;
  Time latest_reading;  // Of any clock. No later one may be smaller.
  std::uint64_t futex_tickets;
  std::uint64_t random_digest;
  std::uint32_t next_port;

  RecentSet<FileId, 64> inherited;  // Pipes, sockets and terminals that the command was started with.
  RecentSet<FileId, 64> outside_sockets;
  RecentSet<std::uint64_t, 4096> bound_names;
  RecentSet<std::array<char, 128>, 256> shared_memory_files;
  RecentSet<std::array<char, 512>, 16> missing_symbols;  // Notes on what modules need and our libraries lack.

  std::array<ThreadSlot, max_threads> slots;
};

}  // namespace verbcheck::exec
