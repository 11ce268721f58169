// The runtime is an audit module of the loader (see rtld-audit(7)). So it starts before any code of the
// program, leaves the program's symbols alone, and has a say in which libraries are loaded.
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <utility>

#include "clocks.hpp"
#include "dynamic_section.hpp"
#include "early_calloc.hpp"
#include "hooks.hpp"
#include "rdtsc_sites.hpp"
#include "replacements.hpp"
#include "static_tls.hpp"
#include "tasks.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {

Control* control = nullptr;

namespace {

bool is_under_control = false;
bool is_loading = false;
bool is_held = false;

const char* variable(char** environment, std::string_view name) {
  for (; *environment != nullptr; ++environment) {
    const std::string_view assignment = *environment;
    if (assignment.starts_with(name) && (*environment)[name.size()] == '=')
      return *environment + name.size() + 1;
  }
  return "";
}

std::uint64_t auxiliary_value(char** environment, std::uint64_t type) {
  while (*environment++ != nullptr) {
  }
  for (auto* entry = reinterpret_cast<const Elf64_auxv_t*>(environment); entry->a_type != AT_NULL; ++entry) {
    if (entry->a_type == type) return entry->a_un.a_val;
  }
  return 0;
}

Control* map_control(const char* path) {
  const long file = kernel(SYS_open, path, O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  const long address = kernel(SYS_mmap, 0, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  kernel(SYS_close, file);
  return address < 0 ? nullptr : reinterpret_cast<Control*>(address);
}

// Null if the parent was not under control.
ThreadSlot* own_slot() {
  const long process = kernel(SYS_getpid);
  for (std::uint32_t i = 1; i < control->slots_used; ++i) {
    ThreadSlot& slot = control->slots[i];
    if (slot.is_execing && control->slots[slot.process].real_id == process) return &slot;
  }
  return nullptr;
}

// A debugger would stop at each trapped call, and Valgrind makes the program's calls for it.
bool is_watched(char** environment) {
  std::array<char, 512> status{};
  const long file = kernel(SYS_open, "/proc/self/status", O_RDONLY | O_CLOEXEC);
  kernel(SYS_read, file, status.data(), status.size() - 1);
  kernel(SYS_close, file);
  const bool is_traced = contains(status.data(), "TracerPid:") && !contains(status.data(), "TracerPid:\t0");
  return is_traced || contains(variable(environment, "LD_PRELOAD"), "vgpreload");
}

[[gnu::constructor]] void start(int, char** arguments, char** environment) {
  note_start(arguments, environment);
  control = map_control(variable(environment, control_variable));
  ThreadSlot* slot = control == nullptr ? nullptr : own_slot();
  Thread* thread = slot == nullptr || is_watched(environment) ? nullptr : new_thread(*slot, nullptr);
  if (thread == nullptr || !take_over_vdso(auxiliary_value(environment, AT_SYSINFO_EHDR))) return;

  const SignalSet mask = set_mask(~SignalSet{0});
  is_under_control = become(*thread);
  take_over_signals();
  const stack_t stack = signal_stack_of(*thread);
  kernel(SYS_sigaltstack, &stack, nullptr);
  kernel(SYS_prctl, PR_GET_TID_ADDRESS, &thread->exit_futex);
  kernel(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV);
  if (control->lets_debugger_attach) kernel(SYS_prctl, PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  slot->real_id = static_cast<pid_t>(kernel(SYS_gettid));
  slot->is_execing = false;
  // If the file is another, a program outside control has run first, and has started this one.
  const auto* file = reinterpret_cast<const char*>(auxiliary_value(environment, AT_EXECFN));
  is_held = file != nullptr && std::string_view(file) == control->held_file.data();
  control->held_file[0] = '\0';
  set_mask(mask & ~reserved_signals);
  trapped(hand_over_call, word_of(Stop::started));
  // Until the program's own code starts, the loader only maps files. That concerns no other thread, and
  // trapping it would be half of all traps in a short run.
  kernel(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0);
  is_loading = true;
}

void end_loading() {
  if (std::exchange(is_loading, false)) trap_system_calls();
}

// Even if nobody waits for it, so that every run leaves the same bytes on the stack.
void hold() {
  if (std::exchange(is_held, false)) trapped(hand_over_call, word_of(Stop::loaded));
}

bool has_sanitizer(const link_map& module) {
  const std::string_view file = file_name_of(module.l_name);
  if (!file.empty()) return contains(file, "san.so") || file.starts_with("libclang_rt.");
  return contains(DynamicSection(module).strings(), "__sanitizer_");
}

}  // namespace
}  // namespace verbcheck::exec::runtime

using namespace verbcheck::exec::runtime;

#pragma GCC visibility push(default)

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

char* la_objsearch(const char* name, uintptr_t*, unsigned flag) {
  return const_cast<char*>(control == nullptr ? name : replaced_path(name, flag));
}

// The locks of the replacement libraries are no places to switch threads.
unsigned la_objopen(link_map* module, Lmid_t, uintptr_t*) {
  note_module(*module);
  const bool is_ours = control != nullptr && is_replacement(*module);
  if (control != nullptr) note_loading(*module);
  if (!is_ours && !has_room_for(*module)) {
    end_loading();
    start_again_with_room();
  }
  if (is_under_control) this_thread().process->has_sanitizer |= has_sanitizer(*module);
  return is_ours ? 0 : LA_FLG_BINDFROM | LA_FLG_BINDTO;
}

unsigned la_objclose(uintptr_t* module) {
  note_unloading(reinterpret_cast<const link_map*>(*module));
  return 0;
}

void la_activity(uintptr_t*, unsigned flag) {
  if (flag != LA_ACT_CONSISTENT) return;
  end_loading();
  note_end_of_start();
  EarlyCalloc::end();
  hold();
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned, uintptr_t*, uintptr_t*, unsigned* flags,
                       const char* name) {
  if ((*flags & LA_SYMB_DLSYM) == 0)
    return is_under_control ? wrapper_of(name, symbol->st_value) : symbol->st_value;
  return std::string_view(name) == "calloc" ? EarlyCalloc::wrap(symbol->st_value) : symbol->st_value;
}

#pragma GCC visibility pop
