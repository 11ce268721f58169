#include "real/launcher.hpp"

#include <fmt/core.h>

#include <cctype>

#include "files/quantity.hpp"

namespace verbcheck::real {
namespace {

using files::InputError;

constexpr std::pair<const char*, const char*> rank_and_size_variables[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    // A batch script has SLURM_PROCID and SLURM_NTASKS too, but is no rank.
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

// Those that are the same on all ranks of a launch, and tell it from others.
constexpr const char* job_variables[] = {"SLURM_JOB_ID", "SLURM_STEP_ID", "PMIX_NAMESPACE", "PMI_JOBID",
                                         "PBS_JOBID"};

std::uint32_t number_in(std::string_view text, const std::string& source, std::int64_t least,
                        std::int64_t most) {
  const std::int64_t number = files::parse_integer(text, {source});
  if (number < least || number > most) {
    throw InputError({source}, fmt::format("{} is not a number from {} to {}", number, least, most));
  }
  return static_cast<std::uint32_t>(number);
}

void find_rank(const RankFlags& flags, const Environment& environment, RankPlan& plan) {
  if (flags.rank.has_value() != flags.size.has_value()) throw InputError("give --rank and --ranks together");
  if (flags.rank && flags.size) {
    plan.rank = *flags.rank;
    plan.size = *flags.size;
    if (plan.rank < plan.size) return;
    throw InputError({"--rank"},
                     fmt::format("ranks count from 0, so {} is not one of {}", plan.rank, plan.size));
  }
  for (const auto& [rank, size] : rank_and_size_variables) {
    if (environment(rank) == nullptr || environment(size) == nullptr) continue;
    plan.size = number_in(environment(size), size, 1, std::numeric_limits<std::int32_t>::max());
    plan.rank = number_in(environment(rank), rank, 0, plan.size - 1);
    return;
  }
}

std::string default_file(const Environment& environment) {
  std::string name = ".verbcheck-rendezvous";
  for (const char* variable : job_variables) {
    const char* value = environment(variable);
    if (value == nullptr) continue;
    name += '-';
    for (const unsigned char c : std::string_view(value))
      name += std::isalnum(c) != 0 ? static_cast<char>(c) : '_';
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
  find_rank(flags, environment, plan);
  if (plan.size == 1) return plan;

  if (const char* token = environment("VERBCHECK_TOKEN")) plan.token = token;
  const std::string& place = flags.rendezvous;
  if (place.find(':') != std::string::npos && place.find('/') == std::string::npos) {
    if (!flags.listen.empty())
      throw InputError({"--listen"}, "it goes with a rendezvous file, not with HOST:PORT");
    set_address(place, plan);
  } else {
    plan.file = place.empty() ? default_file(environment) : place;
    plan.host = flags.listen;
  }
  return plan;
}

}  // namespace verbcheck::real
