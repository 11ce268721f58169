// The cluster of `exec`, from its options and in its traces.
#pragma once

#include "cli/command.hpp"
#include "exec/device/cluster.hpp"
#include "files/json.hpp"

namespace verbcheck::cli {

inline constexpr Option nodes_option{"--nodes", "N", "Deal the processes out to N nodes (default: 1)"};
inline constexpr Option nics_option{"--nics", "N", "Give each node N NICs (default: 1)"};
inline constexpr Option cluster_option{
    "--cluster", "FILE", "Take the nodes and the network from a file in the form of a scenario"};
inline constexpr Option link_layer_option{"--link", "LAYER", "infiniband (the default) or roce"};
inline constexpr Option memlock_option{"--memlock", "SIZE", "What each process may pin (default: no limit)"};

// These two throw InputError.
exec::Cluster cluster_in(const Arguments& arguments);
exec::Cluster cluster_from(const files::Json& json);

files::Json cluster_json(const exec::Cluster& cluster);

}  // namespace verbcheck::cli
