// The cluster of `exec`, from its options and in its traces.
#pragma once

#include "cli/command.hpp"
#include "exec/device/cluster.hpp"
#include "files/json.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::cli {

inline constexpr Option nodes_option{"--nodes", "N", "Deal the processes out to N nodes (default: 1)"};
inline constexpr Option nics_option{"--nics", "N", "Give each node N NICs (default: 1)"};
inline constexpr Option cluster_option{
    "--cluster", "FILE", "Take the nodes and the network from a file in the form of a scenario"};
inline constexpr Option link_layer_option{"--link", "TYPE",
                                          "infiniband, roce, iwarp or efa (default: the profile's)"};
inline constexpr Option memlock_option{"--memlock", "SIZE", "What each process may pin (default: no limit)"};

// These three throw InputError.
// That of --profile, with the link of --link. Without --profile, a shipped one that suits that link.
model::Profile profile_with_link(const Arguments& arguments);
exec::Cluster cluster_in(const Arguments& arguments, LinkType link);
exec::Cluster cluster_from(const files::Json& json);

files::Json cluster_json(const exec::Cluster& cluster);

}  // namespace verbcheck::cli
