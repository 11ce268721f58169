// The encodings are those of Intel's Software Developer's Manual, volume 2, chapter 2 and appendix A.
#include "instruction.hpp"

#include <array>

#include "freestanding.hpp"

namespace verbcheck::exec::runtime {
namespace {

using Byte = std::uint8_t;
using Operand = Instruction::Operand;

constexpr unsigned no_index = 4;
constexpr unsigned no_base = 5;

// A set of opcodes: a row for each high digit, and in it a bit for each low digit.
using OpcodeMap = std::array<std::uint16_t, 16>;
// Those that a ModRM byte follows.
constexpr OpcodeMap one_byte_opcodes{0x0f0f, 0x0f0f, 0x0f0f, 0x0f0f, 0,      0,      0x0a08, 0,
                                     0xdfff, 0,      0,      0,      0x00c3, 0xff0f, 0,      0xc0c0};
// Without prefetches, hints and system instructions, which need not touch their operand.
constexpr OpcodeMap two_byte_opcodes{0, 0x00ff, 0xff00, 0,      0xffff, 0xffff, 0xffff, 0xf07f,
                                     0, 0xffff, 0xb838, 0xfdff, 0x00ff, 0xffff, 0xffff, 0x7f7f};

// Arithmetic into a register, comparisons, loads, direct jumps, `pause` and other no-ops.
constexpr OpcodeMap one_byte_reads{0x3c3c, 0x3c3c, 0x3c3c, 0x3f3c, 0, 0, 0x0a08, 0xffff,
                                   0x2c30, 0x0301, 0x0300, 0xffff, 0, 0, 0x0a00, 0};
constexpr OpcodeMap two_byte_reads{0, 0x8000, 0, 0, 0xffff, 0, 0, 0, 0xffff, 0, 0x8000, 0xc0c0, 0xff00};
// These store to their operand, which may be a register.
constexpr OpcodeMap one_byte_updates{0x0303, 0x0303, 0x0303, 0x0303, 0, 0,      0,
                                     0,      0x030b, 0,      0,      0, 0x0003, 0x000f};
constexpr OpcodeMap two_byte_updates{0, 0, 0, 0, 0, 0, 0, 0, 0, 0xffff};

// Arithmetic, shifts, moves and `lea`, by what follows their opcode.
constexpr OpcodeMap movable_with_operand{0x0f0f, 0x0f0f, 0x0f0f, 0x0f0f, 0, 0,      0x0a08,
                                         0,      0x2f3b, 0,      0,      0, 0x0083, 0x000f};
constexpr OpcodeMap movable_with_byte{0, 0, 0, 0, 0, 0, 0x0800, 0, 0x0009, 0, 0, 0, 0x0003};
constexpr OpcodeMap movable_with_word{0, 0, 0, 0, 0, 0, 0x0200, 0, 0x0002, 0, 0, 0xff00, 0x0080};
// Also `push`, `pop`, `nop`, sign extensions, `leave` and `ret`.
constexpr OpcodeMap movable_without_operand{0, 0, 0, 0, 0, 0xffff, 0, 0, 0, 0x0301, 0, 0xff00, 0x0208};

constexpr bool is_in(const OpcodeMap& map, Byte opcode) {
  return (map[opcode >> 4] >> (opcode & 15) & 1) != 0;
}

constexpr bool is_prefix(Byte byte) {
  return byte == 0xf0 || byte == 0xf2 || byte == 0xf3 || byte == 0x26 || byte == 0x2e || byte == 0x36 ||
         byte == 0x3e || (byte >= 0x64 && byte <= 0x67);
}

// `code` is at the opcode.
bool only_reads(const Byte* code) {
  const bool is_long = *code == 0x0f;
  const Byte opcode = code[is_long ? 1 : 0];
  if (is_in(is_long ? two_byte_reads : one_byte_reads, opcode)) return true;
  const Byte* modrm = code + (is_long ? 2 : 1);
  if (is_in(is_long ? two_byte_updates : one_byte_updates, opcode) && *modrm >> 6 == 3) return true;
  if (is_long) return opcode == 0xae && *modrm >= 0xe8 && *modrm % 8 == 0;  // The fences.
  if (opcode == 0xf6 || opcode == 0xf7) return (*modrm >> 3 & 7) == 0;      // `test` with a constant.
  return opcode >= 0x80 && opcode <= 0x83 && (*modrm >> 3 & 7) == 7;        // `cmp` with one.
}

std::uint64_t register_value(const ucontext_t& context, unsigned number) {
  static constexpr std::array order{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  return context.uc_mcontext.gregs[order[number]];
}

// `extension` has the bits X and B of a REX prefix.
void read_operand(const ucontext_t& context, const Byte* code, unsigned extension, Instruction& instruction) {
  const unsigned mode = *code >> 6;
  unsigned base = *code++ & 7;
  if (mode == 3) return;
  instruction.operand = mode == 0 && base == no_base ? Operand::relative : Operand::absolute;
  if (base == no_index) {
    const unsigned index = (*code >> 3 & 7) | (extension & 2) << 2;
    if (index != no_index) instruction.address = register_value(context, index) << (*code >> 6);
    base = *code++ & 7;
  }
  const bool has_base = mode != 0 || base != no_base;
  if (has_base) instruction.address += register_value(context, base | (extension & 1) << 3);
  if (mode == 1) instruction.address += static_cast<std::int8_t>(*code);
  if (std::int32_t displacement = 0; mode == 2 || !has_base) {
    memcpy(&displacement, code, sizeof displacement);
    instruction.address += displacement;
  }
}

}  // namespace

Instruction instruction_at(const ucontext_t& context) {
  const auto* code = reinterpret_cast<const Byte*>(context.uc_mcontext.gregs[REG_RIP]);
  Instruction instruction{};
  bool is_unusual = false;
  for (; is_prefix(*code); ++code) {
    instruction.is_atomic |= *code == 0xf0;
    instruction.is_thread_local |= *code == 0x64;
    is_unusual |= *code == 0x65 || *code == 0x67;
  }
  const unsigned extension = *code >> 4 == 4 ? *code++ : 0;
  instruction.only_reads = !is_unusual && !instruction.is_atomic && only_reads(code);
  const Byte opcode = *code++;
  instruction.tests_flags =
      opcode >> 4 == 7 || (opcode == 0x0f && (*code >> 4 == 4 || *code >> 4 == 8 || *code >> 4 == 9));

  // Vector instructions of the newer encodings are left out: a loop that counts with them changes a register.
  const bool is_indirect_branch = opcode == 0xff && (*code >> 3 & 7) >= 2 && (*code >> 3 & 7) <= 5;
  const bool has_operand =
      opcode == 0x0f ? is_in(two_byte_opcodes, *code++) : is_in(one_byte_opcodes, opcode);
  if (!has_operand || is_indirect_branch || is_unusual) return instruction;
  read_operand(context, code, extension, instruction);
  instruction.is_atomic |= (opcode == 0x86 || opcode == 0x87) && instruction.operand != Operand::none;
  if (std::uint64_t segment = 0; instruction.is_thread_local) {
    asm("mov %%fs:0, %0" : "=r"(segment));
    instruction.address += segment;
  }
  return instruction;
}

MovableInstruction movable_instruction(const Byte* start) {
  const Byte* code = start + (*start >> 4 == 4 ? 1 : 0);
  const bool is_wide = code != start && (*start & 8) != 0;
  const Byte opcode = *code++;
  MovableInstruction instruction{};
  if (opcode == 0x0f && code[0] == 0xae && code[1] >= 0xe8 && code[1] % 8 == 0) {  // The fences.
    code += 2;
  } else if (is_in(movable_with_operand, opcode) && (opcode != 0xc7 || (*code >> 3 & 7) == 0)) {
    const unsigned mode = *code >> 6;
    unsigned base = *code++ & 7;
    if (mode == 0 && base == no_base) instruction.distance_at = code - start;
    if (mode != 3 && base == no_index) base = *code++ & 7;
    code += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == no_base) ? 4 : 0;
  } else if (!is_in(movable_without_operand, opcode)) {
    return {};
  }
  if (is_in(movable_with_byte, opcode)) code += 1;
  if (is_in(movable_with_word, opcode)) code += is_wide && opcode >> 4 == 0xb ? 8 : 4;
  instruction.size = code - start;
  return instruction;
}

}  // namespace verbcheck::exec::runtime
