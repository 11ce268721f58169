#include "static_tls.hpp"

#include "freestanding.hpp"
#include "kernel.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr std::string_view tunables_variable = "GLIBC_TUNABLES=";
// With a leading zero, so that it is not taken for the user's own.
constexpr std::string_view room_setting = ":glibc.rtld.optional_static_tls=0x0";
constexpr std::uint64_t spare_room = 1024;  // What the loader keeps in any case.

struct Start {
  char** arguments;
  char** environment;
  std::uint64_t room;
  std::uint64_t needed;
};
Start start_up;

std::uint64_t storage_of(const link_map& library) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(library.l_addr);
  const auto* segments = reinterpret_cast<const Elf64_Phdr*>(library.l_addr + header.e_phoff);
  for (int i = 0; i < header.e_phnum; ++i) {
    if (segments[i].p_type == PT_TLS) return segments[i].p_memsz + segments[i].p_align;
  }
  return 0;
}

}  // namespace

// The setting is taken out again, or the program's children would inherit it.
void note_start(char** arguments, char** environment) {
  start_up = {arguments, environment, spare_room};
  for (; *environment != nullptr; ++environment) {
    const std::string_view assignment = *environment;
    const std::size_t at =
        assignment.starts_with(tunables_variable) ? assignment.find(room_setting) : std::string_view::npos;
    if (at == std::string_view::npos) continue;
    std::uint64_t room = 0;
    for (const char* digit = *environment + at + room_setting.size(); *digit != '\0'; ++digit)
      room = room << 4 | (*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
    start_up.room += room;
    (*environment)[at] = '\0';
  }
}

bool has_room_for(const link_map& library) {
  if (start_up.arguments == nullptr || library.l_addr == 0 || !contains(library.l_name, "/")) return true;
  start_up.needed += storage_of(library);
  return start_up.needed <= start_up.room;
}

void start_again_with_room() {
  const std::uint64_t room = start_up.needed + 4 * spare_room;
  std::size_t count = 0;
  while (start_up.environment[count] != nullptr) ++count;
  auto** environment = static_cast<const char**>(__builtin_alloca((count + 2) * sizeof(char*)));
  std::string_view tunables = tunables_variable;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view assignment = start_up.environment[i];
    assignment.starts_with(tunables_variable) ? void(tunables = assignment)
                                              : void(environment[kept++] = assignment.data());
  }
  Text<2048> setting;
  setting << tunables << room_setting;
  for (int shift = 28; shift >= 0; shift -= 4)
    setting << std::string_view(&"0123456789abcdef"[room >> shift & 15], 1);
  environment[kept++] = setting.c_str();
  environment[kept] = nullptr;
  std::array<char, 4096> program{};
  kernel(SYS_readlink, "/proc/self/exe", program.data(), program.size() - 1);
  trapped(SYS_execve, word_of(program.data()), word_of(start_up.arguments), word_of(environment));
}

void note_end_of_start() { start_up.arguments = nullptr; }

}  // namespace verbcheck::exec::runtime
