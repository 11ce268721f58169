#include "real/launcher.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "files/quantity.hpp"

namespace verbcheck::real {
namespace {

using files::InputError;

struct Launcher {
  const char* marker;  // It is set if this launcher started the process.
  const char* rank;
  const char* size;  // Null if the launcher tells it only through its own protocol.
  // They tell a launch from others, and each is the same on all of its ranks, or set on none.
  std::array<const char*, 3> job;
};

// A launcher comes before those that may have started it, since it passes their variables on. They can differ
// between its ranks: mpirun starts those of its own machine directly, and the others within a step of Slurm.
constexpr Launcher launchers[] = {
    // torchrun. Its id can be "none", and its MASTER_ADDR is whatever each machine was given.
    {"TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE", {"SLURM_JOB_ID", "TORCHELASTIC_RUN_ID", "MASTER_PORT"}},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE"}},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {"MPIRUN_ID"}},
    // Hydra, which has no id of its own but copies its environment to all ranks, and `srun --mpi=pmi2`.
    {"PMI_RANK", "PMI_RANK", "PMI_SIZE", {"SLURM_JOB_ID", "PBS_JOBID", "PMI_JOBID"}},
    // Hydra with -pmi-port.
    {"PMI_PORT", "PMI_ID", nullptr, {"SLURM_JOB_ID", "PBS_JOBID"}},
    {"FLUX_TASK_RANK", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    // srun, also with --mpi=pmix. A batch script has SLURM_PROCID too, but is no rank.
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"PMIX_RANK", "PMIX_RANK", nullptr, {"PMIX_NAMESPACE"}},
    // Cray's mpiexec and aprun. Slurm's plugins for Cray set these too, so they come after srun.
    {"PALS_RANKID", "PALS_RANKID", nullptr, {"PALS_APID"}},
    {"ALPS_APP_PE", "ALPS_APP_PE", nullptr, {"ALPS_APP_ID"}},
};

// Ranks that the user numbers may each be a launch of their own.
constexpr std::array<const char*, 3> batch_job{"SLURM_JOB_ID", "PBS_JOBID"};

std::uint32_t number_in(std::string_view text, const std::string& source, std::int64_t least,
                        std::int64_t most) {
  const std::int64_t number = files::parse_integer(text, {source});
  if (number < least || number > most) {
    throw InputError({source}, fmt::format("{} is not a number from {} to {}", number, least, most));
  }
  return static_cast<std::uint32_t>(number);
}

bool tells_size(const Launcher& launcher, const Environment& environment) {
  return launcher.size != nullptr && environment(launcher.size) != nullptr;
}

// A rank whose usual size variable is missing may be another launcher's copy of its own, so it comes last. It
// still counts, or every process would run all nodes alone.
const Launcher* find_launcher(const Environment& environment) {
  const Launcher* incomplete = nullptr;
  for (const Launcher& launcher : launchers) {
    if (environment(launcher.marker) == nullptr || environment(launcher.rank) == nullptr) continue;
    if (launcher.size == nullptr || tells_size(launcher, environment)) return &launcher;
    if (incomplete == nullptr) incomplete = &launcher;
  }
  return incomplete;
}

void find_rank(const RankFlags& flags, const Launcher* launcher, const Environment& environment,
               RankPlan& plan) {
  if (flags.rank && flags.size) {
    plan.rank = *flags.rank;
    plan.size = *flags.size;
    if (plan.rank < plan.size) return;
    throw InputError({"--rank"},
                     fmt::format("ranks count from 0, so {} is not one of {}", plan.rank, plan.size));
  }
  const bool lacks_size = launcher != nullptr && !tells_size(*launcher, environment);
  if (flags.rank || (flags.size && !lacks_size)) throw InputError("give --rank and --ranks together");
  if (launcher == nullptr) return;
  if (lacks_size && !flags.size) {
    throw InputError({launcher->rank},
                     "this launcher tells the rank but not how many there are; give --ranks");
  }
  plan.size = flags.size ? *flags.size
                         : number_in(environment(launcher->size), launcher->size, 1,
                                     std::numeric_limits<std::int32_t>::max());
  plan.rank = number_in(environment(launcher->rank), launcher->rank, 0, plan.size - 1);
}

std::string default_file(const std::array<const char*, 3>& job, const Environment& environment) {
  constexpr std::size_t longest_part = 64;  // A file's name has at most 255 bytes.
  std::string name = ".verbcheck-rendezvous";
  for (const char* variable : job) {
    const char* set = variable == nullptr ? nullptr : environment(variable);
    if (set == nullptr) continue;
    std::string_view value = set;
    value.remove_prefix(value.size() - std::min(value.size(), longest_part));
    name += '-';
    for (const unsigned char c : value) name += std::isalnum(c) != 0 ? static_cast<char>(c) : '_';
  }
  return name;
}

void set_address(const std::string& address, RankPlan& plan) {
  const std::size_t colon = address.rfind(':');
  plan.port = static_cast<std::uint16_t>(number_in(address.substr(colon + 1), "--rendezvous", 1, 65535));
  plan.host = address.substr(0, colon);
  if (plan.host.starts_with('[') && plan.host.ends_with(']'))
    plan.host = plan.host.substr(1, plan.host.size() - 2);
  if (plan.host.empty()) throw InputError({"--rendezvous"}, "name rank 0's machine before the colon");
  if (!plan.token.empty()) return;
  throw InputError(
      {"--rendezvous"},
      "ranks that meet at HOST:PORT need a secret. Set VERBCHECK_TOKEN to the same random text on "
      "all of them, or name a shared file instead");
}

}  // namespace

RankPlan plan_ranks(const RankFlags& flags, const Environment& environment) {
  RankPlan plan;
  const Launcher* launcher = find_launcher(environment);
  find_rank(flags, launcher, environment, plan);
  if (plan.size == 1) return plan;

  if (const char* token = environment("VERBCHECK_TOKEN")) plan.token = token;
  const std::string& place = flags.rendezvous;
  if (place.find(':') != std::string::npos && place.find('/') == std::string::npos) {
    if (!flags.listen.empty())
      throw InputError({"--listen"}, "it goes with a rendezvous file, not with HOST:PORT");
    set_address(place, plan);
  } else {
    const auto& job = launcher == nullptr || flags.rank ? batch_job : launcher->job;
    plan.file = place.empty() ? default_file(job, environment) : place;
    plan.host = flags.listen;
  }
  return plan;
}

}  // namespace verbcheck::real
