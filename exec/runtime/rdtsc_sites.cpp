// A jump needs five bytes, and rdtsc has two, so the instructions after it move into the stub that it jumps
// to. A thread may be stopped at one of those, or jump there. So the stub lies at a distance whose bytes are
// instructions that fault, and such a thread is sent after them. This is known as instruction punning.
#include "rdtsc_sites.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <span>
#include <utility>

#include "state.hpp"

extern "C" {
void verbcheck_rdtsc();
void verbcheck_rdtscp();
}

// These leave all registers and flags as the instructions do; the runtime is built without vector registers.
// popf would also restore the trap flag, which a probe may have changed meanwhile. The stub has moved the
// stack pointer past the red zone, and has pushed an address in the program for unwinders.
asm(R"(
  .macro push_all registers:vararg
    .irp register, \registers
      push %\register
      .cfi_adjust_cfa_offset 8
    .endr
  .endm
  .macro pop_all registers:vararg
    .irp register, \registers
      pop %\register
      .cfi_adjust_cfa_offset -8
    .endr
  .endm

  .text
  .globl verbcheck_rdtsc, verbcheck_rdtscp
  .hidden verbcheck_rdtsc, verbcheck_rdtscp
    .cfi_startproc
    .cfi_def_cfa_offset 144
    .cfi_offset rip, -136
  verbcheck_rdtscp:
    mov $0, %ecx
  verbcheck_rdtsc:
    lahf
    seto %al
    push_all rax, rcx, rsi, rdi, r8, r9, r10, r11, rbp
    .cfi_rel_offset rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    and $-16, %rsp
    call verbcheck_read_counter
    mov %rbp, %rsp
    .cfi_def_cfa_register rsp
    mov %eax, %ecx
    shr $32, %rax
    mov %eax, %edx
    mov 64(%rsp), %eax
    add $127, %al
    sahf
    mov %rcx, 64(%rsp)
    pop_all rbp
    .cfi_restore rbp
    pop_all r11, r10, r9, r8, rdi, rsi, rcx, rax
    ret $136
    .cfi_endproc
)");

namespace verbcheck::exec::runtime {
namespace {

using Byte = std::uint8_t;

// One in this many traps is rewritten, so those that are frequent soon are. It is a prime, for the sake of
// loops that read the counter at several places.
constexpr std::uint32_t traps_between_rewrites = 61;
// More than one for each thread that was stopped there: a loop leads past the rdtsc, and its jump must go
// again.
constexpr std::uint32_t most_faults_at_jump = 2 * Control::max_threads;

constexpr Byte jump_opcode = 0xe9;
constexpr std::size_t size_of_jump = 5;
using Jump = std::array<Byte, size_of_jump>;
// Both are privileged. As the top byte of a distance, the first leads down and the second up.
constexpr Byte hlt_opcode = 0xf4;
constexpr Byte ins_opcode = 0x6c;

struct Stub {
  std::uint64_t after_site;
  void (*entry)();
  // lea -128(%rsp), %rsp; push after_site(%rip); call *entry(%rip)
  std::array<Byte, 17> call{0x48, 0x8d, 0x64, 0x24, 0x80, 0xff, 0x35, 0xe5, 0xff,
                            0xff, 0xff, 0xff, 0x15, 0xe7, 0xff, 0xff, 0xff};
  std::array<Byte, 23> moved{};  // And the jump back.
};

struct Rewrite {
  std::uint64_t site;
  std::uint64_t stub;
  std::size_t size;  // Of the rdtsc.
  Jump original;
  std::uint32_t faults;
};

const link_map* main_program = nullptr;
std::uint32_t traps = 0;
std::array<Rewrite, 256> rewrite_storage;
std::size_t rewrite_count = 0;

std::span<Rewrite> rewrites() { return {rewrite_storage.data(), rewrite_count}; }
const Byte* code_at(std::uint64_t address) { return reinterpret_cast<const Byte*>(address); }

// Null for code that was made at run time, which its maker may move or change.
const link_map* module_with(std::uint64_t site) {
  for (const link_map* module = main_program; module != nullptr; module = module->l_next) {
    if (site >= module->l_addr && site < reinterpret_cast<std::uint64_t>(module->l_ld)) return module;
  }
  return nullptr;
}

bool write_code(std::uint64_t address, const void* code, std::size_t size) {
  const long memory = kernel(SYS_open, "/proc/self/mem", O_WRONLY | O_CLOEXEC);
  const bool is_written = kernel(SYS_pwrite64, memory, code, size, address) == word_of(size);
  kernel(SYS_close, memory);
  return is_written;
}

// Returns false if the sum does not fit.
bool add_to_distance(Byte* place, std::uint64_t more) {
  std::int32_t distance = 0;
  memcpy(&distance, place, sizeof distance);
  if (__builtin_add_overflow(distance, static_cast<std::int64_t>(more), &distance)) return false;
  memcpy(place, &distance, sizeof distance);
  return true;
}

// Copies what the jump covers, for a stub at that address.
bool fill(Stub& stub, const Rewrite& rewrite) {
  const std::uint64_t shift = stub.after_site - (rewrite.stub + offsetof(Stub, moved));
  std::size_t done = 0;
  while (rewrite.size + done < size_of_jump) {
    const MovableInstruction next = movable_instruction(code_at(stub.after_site + done));
    memcpy(&stub.moved[done], code_at(stub.after_site + done), next.size);
    if (next.distance_at != 0 && !add_to_distance(&stub.moved[done + next.distance_at], shift)) return false;
    done += next.size;
  }
  stub.moved[done] = jump_opcode;
  return add_to_distance(&stub.moved[done + 1], shift - size_of_jump);
}

bool make_room_for_stub(std::uint64_t address) {
  const std::uint64_t page = address / page_size * page_size;
  bool has_page = false;
  for (const Rewrite& other : rewrites()) {
    if (address < other.stub + sizeof(Stub) && other.stub < address + sizeof(Stub)) return false;
    has_page |= other.stub - page < page_size;
  }
  if (address + sizeof(Stub) > page + page_size) return false;
  return has_page || kernel(SYS_mmap, page, page_size, PROT_READ | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == word_of(page);
}

// The top byte of the distance chooses one of 256 places, which are 16 MiB apart.
bool rewrite_with(std::uint64_t site, Byte top) {
  Rewrite rewrite{.site = site, .size = size_of_rdtsc_at(site)};
  memcpy(rewrite.original.data(), code_at(site), size_of_jump);
  for (const Byte lowest : {0, 64, 128, 192}) {
    const Jump jump{jump_opcode, lowest, hlt_opcode, hlt_opcode, top};
    std::int32_t distance = 0;
    memcpy(&distance, &jump[1], sizeof distance);
    rewrite.stub = site + size_of_jump + distance - offsetof(Stub, call);
    Stub stub{site + rewrite.size, rewrite.size == size_of_rdtscp ? verbcheck_rdtscp : verbcheck_rdtsc};
    if (!fill(stub, rewrite) || !make_room_for_stub(rewrite.stub)) continue;
    rewrite_storage[rewrite_count++] = rewrite;
    if (write_code(rewrite.stub, &stub, sizeof stub)) write_code(site, jump.data(), jump.size());
    return true;
  }
  return false;
}

// Above the program is the room for its heap, and above the libraries that for the stack. So a stub goes
// below if it can, and otherwise as far from the program or as near to the library as it can.
void rewrite(std::uint64_t site, bool is_in_program) {
  std::size_t last_start = 0;
  for (std::size_t start = size_of_rdtsc_at(site); start < size_of_jump;) {
    const std::size_t size = movable_instruction(code_at(site + start)).size;
    if (size == 0) return;
    last_start = std::exchange(start, start + size);
  }
  if (last_start == size_of_jump - 1) {
    if (!rewrite_with(site, hlt_opcode) && is_in_program) rewrite_with(site, ins_opcode);
    return;
  }
  constexpr int highest_upwards = 0x7f;
  for (int top = 0xff; top >= 0; --top) {
    if (rewrite_with(site, top > highest_upwards || is_in_program ? top : highest_upwards - top)) return;
  }
}

}  // namespace

void note_module(const link_map& module) {
  if (main_program == nullptr) main_program = &module;
}

std::size_t size_of_rdtsc_at(std::uint64_t site) {
  const Byte* code = code_at(site);
  if (code[0] != 0x0f) return 0;
  return code[1] == 0x31 ? 2 : code[1] == 0x01 && code[2] == 0xf9 ? size_of_rdtscp : 0;
}

void note_trapped_rdtsc(std::uint64_t site) {
  if (++traps % traps_between_rewrites != 0) return;
  const auto was_taken_back = [site](const Rewrite& earlier) {
    return earlier.site == site && earlier.faults >= most_faults_at_jump;
  };
  if (rewrite_count == rewrite_storage.size() || std::ranges::any_of(rewrites(), was_taken_back)) return;
  if (const link_map* module = module_with(site)) rewrite(site, module == main_program);
}

// The latest rewrite counts, since a library may have been loaded again.
bool follow_moved_instruction(ucontext_t& context) {
  greg_t& next = context.uc_mcontext.gregs[REG_RIP];
  for (std::size_t i = rewrite_count; i-- > 0;) {
    Rewrite& rewrite = rewrite_storage[i];
    const std::uint64_t offset = next - rewrite.site;
    if (offset >= size_of_jump || *code_at(rewrite.site) != jump_opcode) continue;
    // A thread that has escaped can trap on the rdtsc itself, just before another one rewrites it.
    if (offset >= rewrite.size) next = word_of(rewrite.stub + offsetof(Stub, moved) + offset - rewrite.size);
    if (++rewrite.faults == most_faults_at_jump)
      write_code(rewrite.site, rewrite.original.data(), size_of_jump);
    return true;
  }
  return false;
}

bool is_in_rdtsc_stub(std::uint64_t address) {
  return std::ranges::any_of(rewrites(),
                             [address](const Rewrite& any) { return address - any.stub < sizeof(Stub); });
}

}  // namespace verbcheck::exec::runtime
