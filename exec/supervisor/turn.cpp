#include "exec/supervisor/turn.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>

#include "exec/supervisor/process_tree.hpp"

namespace verbcheck::exec {
namespace {

using namespace std::chrono_literals;
using Duration = std::chrono::nanoseconds;

constexpr Duration tick = 5ms;
constexpr unsigned ticks_asleep_to_escape = 10;
// In CPU time, so that a thread on a busy machine gets on between two probes.
constexpr Duration between_probes = 20ms;
constexpr unsigned first_probes = 4;

// In CPU time, so that a busy machine does not make a run escape.
Duration patience_for(const ThreadSlot& slot, bool is_impatient) {
  if (slot.is_execing) return 100ms;
  if (slot.activity == Activity::waiting) return 0ms;
  if (slot.activity == Activity::may_be_waiting) return is_impatient ? 0ms : 300ms;
  return is_impatient ? 100ms : 5s;
}

Duration cpu_time_of(const Process& process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process.real_id, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// What has been seen of a thread since it last entered the runtime.
struct Silence {
  std::uint32_t entries = 0;
  Duration cpu_time_before{};
  Duration probed_at{};
  unsigned probes = 0;
  unsigned ticks_asleep = 0;
};

std::optional<Escape> escape_of(const Thread& thread, Silence& silence, const TurnWatch& watch) {
  const ThreadSlot& slot = thread.slot;
  const char state = state_of_thread(slot.real_id);
  silence.ticks_asleep = state == 'S' || state == 'T' || state == 't' ? silence.ticks_asleep + 1 : 0;
  if (silence.ticks_asleep >= ticks_asleep_to_escape)
    return slot.is_execing ? Escape::uncontrolled_program : Escape::blocked_in_kernel;
  const Duration cpu_time = cpu_time_of(thread.process);
  if (cpu_time - silence.cpu_time_before > patience_for(slot, watch.is_impatient)) {
    if (slot.is_execing) return Escape::uncontrolled_program;
    if (watch.holds_others_up()) return Escape::long_turn;
  }
  if (silence.probes < first_probes || cpu_time - silence.probed_at >= between_probes) {
    ++silence.probes;
    silence.probed_at = cpu_time;
    probe(thread);
  }
  return std::nullopt;
}

}  // namespace

void begin_turn(const Thread& thread) {
  thread.slot.turn.store(ThreadSlot::threads_turn, std::memory_order_release);
  wake_all(thread.slot.turn);
}

TurnEnd await_turn_end(const Thread& thread, const TurnWatch& watch) {
  ThreadSlot& slot = thread.slot;
  for (std::optional<Silence> silence;;) {
    await_change(slot.turn, ThreadSlot::threads_turn, tick);
    if (slot.turn.load(std::memory_order_acquire) != ThreadSlot::threads_turn) return {};
    if (has_ended(thread.process)) return {TurnEnd::Kind::died};
    if (watch.must_stop()) return {TurnEnd::Kind::stopped};
    if (!silence || silence->entries != slot.entries || slot.must_be_awaited) {
      silence = Silence{slot.entries, cpu_time_of(thread.process)};
    } else if (const std::optional<Escape> escape = escape_of(thread, *silence, watch)) {
      return {TurnEnd::Kind::escaped, *escape};
    }
  }
}

bool await_thread_exit(const Thread& thread, const TurnWatch& watch) {
  for (await_change(thread.slot.alive, 1, tick); thread.slot.alive == 1;
       await_change(thread.slot.alive, 1, tick)) {
    if (has_ended(thread.process)) break;
    if (watch.must_stop()) return false;
  }
  return true;
}

bool has_same_spin_words(const Thread& thread) {
  const SpinWords& known = thread.slot.spin_words;
  constexpr std::size_t most = std::tuple_size_v<decltype(known.words)>;
  const std::size_t count = std::min<std::size_t>(known.count, most);
  std::array<std::uint64_t, most> values{};
  std::array<iovec, most> to{};
  std::array<iovec, most> from{};
  ssize_t total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t size = std::min(known.words[i].size, sizeof values[i]);
    to[i] = {&values[i], size};
    from[i] = {reinterpret_cast<void*>(known.words[i].address), size};
    total += static_cast<ssize_t>(size);
  }
  return count > 0 &&
         process_vm_readv(thread.slot.real_id, to.data(), count, from.data(), count, 0) == total &&
         std::equal(values.begin(), values.begin() + count, known.words.begin(),
                    [](std::uint64_t value, const SpinWords::Word& word) { return value == word.value; });
}

void probe(const Thread& thread) {
  siginfo_t info{.si_signo = probe_signal, .si_code = SI_QUEUE};
  info.si_value.sival_int = probe_mark;
  syscall(SYS_rt_tgsigqueueinfo, thread.process.real_id, thread.slot.real_id, probe_signal, &info);
}

}  // namespace verbcheck::exec
