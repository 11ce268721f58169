// Which rank this process is, and where it meets the others.
#pragma once

#include <functional>

#include "real/options.hpp"

namespace verbcheck::real {

struct RankFlags {
  std::optional<Rank> rank;
  std::optional<Rank> size;
  std::string rendezvous;  // HOST:PORT, or the path of a file.
  std::string listen;      // With a file, the name or address at which the others reach rank 0.
};

// The value of a variable, or null.
using Environment = std::function<const char*(const char*)>;

// Flags come first; then the variables of torchrun, Open MPI, MVAPICH, Hydra, Flux, Slurm, PMIx and Cray.
// With none, there is one rank. The token is VERBCHECK_TOKEN. Throws files::InputError.
RankPlan plan_ranks(const RankFlags& flags, const Environment& environment);

}  // namespace verbcheck::real
