#include "replacements.hpp"

#include "dynamic_section.hpp"
#include "freestanding.hpp"
#include "kernel.hpp"
#include "state.hpp"

namespace verbcheck::exec::runtime {
namespace {

struct Replacement {
  const char* name;
  const link_map* module;  // Null until it is loaded.
};

Replacement replacements[] = {{"libibverbs"}, {"librdmacm"}, {"libefa"},  {"libhns"},
                              {"libionic"},   {"libmana"},   {"libmlx4"}, {"libmlx5"}};

// With any version, and with the hash that Python's wheels add to the names of their copies.
Replacement* replacement_of(std::string_view path) {
  for (Replacement& replacement : replacements) {
    std::string_view rest = file_name_of(path);
    if (!rest.starts_with(replacement.name)) continue;
    rest.remove_prefix(std::string_view(replacement.name).size());
    if (rest.starts_with('-')) {
      const std::size_t end = rest.find_first_not_of("-0123456789abcdef");
      constexpr std::size_t hash_digits = 8;
      if (end > hash_digits && end < rest.size()) rest.remove_prefix(end);
    }
    if (rest.starts_with(".so")) return &replacement;
  }
  return nullptr;
}

bool is_in_library_folder(std::string_view path) {
  const std::string_view folder = control->library_folder.data();
  return path.starts_with(folder) && path.size() > folder.size() && path[folder.size()] == '/';
}

// The loader has no name for the program itself.
Text<256> name_of(const link_map& module) {
  std::array<char, 4096> program{};
  if (*module.l_name == '\0') kernel(SYS_readlink, "/proc/self/exe", program.data(), program.size() - 1);
  return Text<256>() << file_name_of(*module.l_name == '\0' ? program.data() : module.l_name);
}

// The loader would refuse the module, and UCX, libfabric and MPI then choose another transport in silence.
void note_missing_symbols(const link_map& module, const Elf64_Verneed& need, const Replacement& library) {
  Text<512> missing;
  DynamicSection(module).for_each_import(need, [&](const VersionedSymbol& symbol) {
    if (DynamicSection(*library.module).exports(symbol)) return;
    Text<128> item;
    item << " " << symbol.name << " (" << symbol.version << ")";
    if (!contains(missing.c_str(), item.c_str()))
      missing << (*missing.c_str() == '\0' ? "" : ",") << item.c_str();
  });
  if (*missing.c_str() == '\0') return;

  Text<512> text;
  text << name_of(module).c_str() << " needs what verbcheck's " << library.name
       << " lacks:" << missing.c_str();
  std::array<char, 512> note{};
  copy_text(text.c_str(), note);
  if (!control->missing_symbols.has(note)) control->missing_symbols.add(note);
}

// Against the libraries that are loaded, or against one of them only.
void check_needs(const link_map& module, const Replacement* only = nullptr) {
  DynamicSection(module).for_each_need([&](std::string_view file, const Elf64_Verneed& need) {
    const Replacement* library = replacement_of(file);
    if (library != nullptr && library->module != nullptr && (only == nullptr || library == only))
      note_missing_symbols(module, need, *library);
  });
}

}  // namespace

// LD_LIBRARY_PATH does not reach a program that has DT_RPATH, or that names a library by its path.
const char* replaced_path(const char* name, unsigned stage) {
  static Text<4200> path;
  const Replacement* library = replacement_of(name);
  // Null would save the loader a try, but it can then give up the rest of the user's LD_LIBRARY_PATH.
  if (library == nullptr) return name;
  // A library that is already loaded gets a further name only if the loader searches for that name. Without
  // it, the loader's check of versions ends the process.
  if (stage == LA_SER_ORIG && library->module != nullptr && !contains(name, "/")) return name;
  path = {};
  return (path << control->library_folder.data() << "/" << library->name << ".so.1").c_str();
}

bool has_loaded_replacement() { return replacements[0].module != nullptr; }

bool is_replacement(const link_map& module) { return is_in_library_folder(module.l_name); }

// A module is mapped before the libraries that it needs, and their versions are checked with no further call.
void note_loading(const link_map& module) {
  Replacement* library = is_replacement(module) ? replacement_of(module.l_name) : nullptr;
  if (library == nullptr) return check_needs(module);
  library->module = &module;
  for (const link_map* user = module.l_prev; user != nullptr; user = user->l_prev)
    check_needs(*user, library);
}

void note_unloading(const link_map* module) {
  for (Replacement& replacement : replacements) {
    if (replacement.module == module) replacement.module = nullptr;
  }
}

}  // namespace verbcheck::exec::runtime
