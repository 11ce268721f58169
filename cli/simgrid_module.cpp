#include "cli/simgrid_module.hpp"

#include <dlfcn.h>

#include "cli/installation.hpp"
#include "model/simgrid/platform.hpp"
#include "transport/violation.hpp"

namespace verbcheck::cli {
namespace {

using NewPlatform = decltype(&model::fabric::verbcheck_new_platform);

NewPlatform load_simgrid() {
  void* module = ::dlopen(own_library("libverbcheck_simgrid.so").c_str(), RTLD_LAZY);
  void* entry = module != nullptr ? ::dlsym(module, "verbcheck_new_platform") : nullptr;
  if (entry == nullptr) {
    throw EnvironmentError(std::string("this network needs SimGrid, which cannot be loaded: ") + ::dlerror() +
                           ". Install that version of SimGrid, or build verbcheck on this system. A single "
                           "switch (topology: star), "
                           "`check` and `--backend verbs` do not need it");
  }
  return reinterpret_cast<NewPlatform>(entry);
}

NewPlatform simgrid_entry() {
  static const NewPlatform entry = load_simgrid();
  return entry;
}

}  // namespace

void preload_simgrid() {
  try {
    simgrid_entry();
  } catch (const EnvironmentError&) {
    return;
  }
}

}  // namespace verbcheck::cli

namespace verbcheck::model::fabric {

// This definition keeps the linker from pulling in the one of model/simgrid.
Platform* verbcheck_new_platform(const PlatformSpec& spec) { return cli::simgrid_entry()(spec); }

}  // namespace verbcheck::model::fabric
