#include "exec/supervisor/unwinder.hpp"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <memory>

#include "exec/wire/system.hpp"

namespace verbcheck::exec {
namespace {

constexpr std::size_t most_frames_walked = 64;

struct Walk {
  const ThreadSlot& thread;
  const std::string& library_folder;
  Descriptor memory;
  ThreadStack stack;
  std::size_t frames = 0;
};

bool read_word(Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* walk) {
  const int memory = static_cast<Walk*>(walk)->memory.get();
  return pread(memory, word, sizeof *word, static_cast<off_t>(address)) == sizeof *word;
}

bool set_registers(Dwfl_Thread* unwound, void* walk) {
  const auto& registers = static_cast<Walk*>(walk)->thread.registers;
  return dwfl_thread_state_registers(unwound, 0, registers.size(), registers.data());
}

bool is_system_library(std::string_view path, const std::string& library_folder) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  for (const char* name :
       {"libc.so", "libstdc++.so", "libgcc_s.so", "ld-linux", "libasan.so", "libtsan.so"}) {
    if (file.starts_with(name)) return true;
  }
  return path.starts_with(library_folder) || !path.starts_with('/');
}

// Of glibc's several names for a function, libdw may pick an inner one.
std::string public_name(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@'));
  while (symbol.starts_with('_') && !symbol.starts_with("_Z") && symbol != "_exit") symbol.remove_prefix(1);
  if (symbol.starts_with("libc_")) symbol.remove_prefix(std::string_view("libc_").size());
  return symbol.starts_with("_Z") ? "" : std::string(symbol);
}

int visit_frame(Dwfl_Frame* frame, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  Dwarf_Addr address = 0;
  bool is_innermost = false;
  if (!dwfl_frame_pc(frame, &address, &is_innermost)) return DWARF_CB_ABORT;
  if (!is_innermost) --address;
  Dwfl_Module* module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(frame)), address);
  if (GElf_Addr bias = 0; module != nullptr && dwfl_module_getelf(module, &bias) != nullptr) {
    const char* path =
        dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    if (!is_system_library(path, walk.library_folder)) {
      walk.stack.frames += fmt::format("{:x} {}\n", address - bias, path);
    } else if (walk.stack.frames.empty()) {
      GElf_Off offset = 0;
      GElf_Sym symbol{};
      const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
      const bool is_exported =
          name != nullptr && GELF_ST_BIND(symbol.st_info) != STB_LOCAL && offset < symbol.st_size;
      walk.stack.called = is_exported ? public_name(name) : "";
    }
  }
  return ++walk.frames < most_frames_walked ? DWARF_CB_OK : DWARF_CB_ABORT;
}

// The tables for unwinding are in the binary itself, and libdw's own search may ask a server.
int no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                  char**) {
  return -1;
}

// Code is mapped privately. A program may have thousands of shared mappings, and libdw takes their square.
bool report_modules(Dwfl* modules, pid_t process) {
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  std::string lines;
  for (std::string line; std::getline(maps, line);) {
    const std::size_t last_permission = line.find(' ') + 4;
    if (last_permission < line.size() && line[last_permission] == 'p') lines += line + '\n';
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fmemopen(lines.data(), lines.size(), "r"), fclose);
  return file && dwfl_linux_proc_maps_report(modules, file.get()) == 0 &&
         dwfl_report_end(modules, nullptr, nullptr) == 0;
}

}  // namespace

ThreadStack unwind(const ThreadSlot& thread, const std::string& library_folder) {
  static constexpr Dwfl_Callbacks finders{.find_elf = dwfl_linux_proc_find_elf,
                                          .find_debuginfo = no_debug_file};
  static constexpr Dwfl_Thread_Callbacks readers{
      .next_thread = [](Dwfl*, void*, void**) -> pid_t { return 0; },
      .get_thread =
          [](Dwfl*, pid_t, void* walk, void** of_thread) {
            *of_thread = walk;
            return true;
          },
      .memory_read = read_word,
      .set_initial_registers = set_registers};
  const pid_t id = thread.real_id;
  Walk walk{thread, library_folder,
            Descriptor(open(fmt::format("/proc/{}/mem", id).c_str(), O_RDONLY | O_CLOEXEC))};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> modules(dwfl_begin(&finders), dwfl_end);
  if (modules && report_modules(modules.get(), id) &&
      dwfl_attach_state(modules.get(), nullptr, id, &readers, &walk)) {
    dwfl_getthread_frames(modules.get(), id, visit_frame, &walk);
  }
  return walk.stack;
}

}  // namespace verbcheck::exec
