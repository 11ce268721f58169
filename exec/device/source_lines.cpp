#include "exec/device/source_lines.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>

#include <memory>

#include "files/descriptor.hpp"
#include "files/paths.hpp"

namespace verbcheck::exec {
namespace {

// By asking each, since clang writes no index of addresses.
std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, std::uint64_t offset) {
  Dwarf_Die unit{};
  for (Dwarf_CU* at = nullptr; dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, offset) == 1) return unit;
  }
  return std::nullopt;
}

// Adds the functions below `scope` that hold the offset, from the innermost. A lambda's lies inside a
// function that does not, so every scope is searched.
bool find_functions(Dwarf_Die scope, std::uint64_t offset, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die child{};
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const bool found_below = find_functions(child, offset, functions);
    const bool is_function =
        dwarf_tag(&child) == DW_TAG_subprogram || dwarf_tag(&child) == DW_TAG_inlined_subroutine;
    const bool holds = is_function && dwarf_haspc(&child, offset) == 1;
    if (holds) functions.push_back(child);
    if (holds || found_below) return true;
  }
  return false;
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

std::string text_or_nothing(const char* text) { return text == nullptr ? "" : text; }

std::string path_in(Dwarf_Die& unit, const char* file) {
  Dwarf_Attribute attribute{};
  const std::string folder = text_or_nothing(dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute)));
  return files::path_beside(folder + "/.", text_or_nothing(file));
}

std::vector<Frame> frames_in(Dwarf_Die unit, std::uint64_t offset) {
  Dwarf_Line* place = dwarf_getsrc_die(&unit, offset);
  Dwarf_Files* sources = nullptr;
  int line = 0;
  if (place == nullptr || dwarf_lineno(place, &line) != 0 || dwarf_getsrcfiles(&unit, &sources, nullptr) != 0)
    return {};
  const char* file = dwarf_linesrc(place, nullptr, nullptr);
  std::vector<Dwarf_Die> functions;
  find_functions(unit, offset, functions);
  std::vector<Frame> frames;
  for (Dwarf_Die& function : functions) {
    frames.push_back(
        {text_or_nothing(dwarf_diename(&function)), path_in(unit, file), static_cast<std::uint32_t>(line)});
    file = dwarf_filesrc(sources, number_of(function, DW_AT_call_file), nullptr, nullptr);
    line = static_cast<int>(number_of(function, DW_AT_call_line));
  }
  return frames;
}

// Without template arguments and parameters, which can fill a page.
std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!name || !symbol.starts_with("_Z")) return symbol;
  std::string brief;
  int depth = 0;
  for (const char letter : std::string_view(name.get())) {
    if (depth == 0 && brief.ends_with("operator")) return brief;
    depth += letter == '<' || letter == '(' ? 1 : 0;
    if (depth == 0) brief += letter;
    depth -= letter == '>' || letter == ')' ? 1 : 0;
  }
  return brief.substr(brief.starts_with("::") ? 2 : 0);
}

std::string symbol_at(int file, std::uint64_t offset) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file, ELF_C_READ_MMAP, nullptr), elf_end);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
      continue;
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && offset - symbol.st_value < symbol.st_size)
        return demangled(text_or_nothing(elf_strptr(elf.get(), header.sh_link, symbol.st_name)));
    }
  }
  return "";
}

}  // namespace

std::vector<Frame> frames_at(const std::string& binary, std::uint64_t offset) {
  const files::Descriptor file(open(binary.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(file ? dwarf_begin(file.get(), DWARF_C_READ) : nullptr,
                                                      dwarf_end);
  const std::optional<Dwarf_Die> unit = dwarf ? unit_at(dwarf.get(), offset) : std::nullopt;
  std::vector<Frame> frames = unit ? frames_in(*unit, offset) : std::vector<Frame>{};
  if (frames.empty())
    frames.push_back({symbol_at(file.get(), offset), fmt::format("{}+{:#x}", binary, offset)});
  return frames;
}

}  // namespace verbcheck::exec
