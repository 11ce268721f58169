#include "cli/exec/cluster.hpp"

#include <fmt/core.h>

#include "cli/options.hpp"
#include "files/members.hpp"
#include "harness/scenario.hpp"
#include "model/fabric/platform_file.hpp"
#include "model/fabric/wiring.hpp"

namespace verbcheck::cli {
namespace {

exec::Cluster cluster_of(const harness::Scenario& file) {
  const Layout& layout = file.program->layout();
  const std::size_t ports = model::fabric::count_ports(layout);
  if (ports == 0 || ports > exec::max_ports) {
    throw files::InputError(
        {file.sources.front().name},
        fmt::format("its nodes have {} NICs, but a cluster has 1 to {}", ports, exec::max_ports));
  }
  model::fabric::check_platform_file(layout.network, ports);
  return {.nodes = layout.nodes, .network = layout.network, .sources = file.sources};
}

}  // namespace

model::Profile profile_with_link(const Arguments& arguments) {
  const auto name = arguments.one_of(link_layer_option, spellings(LinkType{}));
  if (!name) return chosen_profile(arguments);
  const LinkType link = *named<LinkType>(*name);
  model::Profile profile = chosen_profile(arguments, link == LinkType::efa     ? "efa"
                                                     : link == LinkType::iwarp ? "intel-e810-iwarp"
                                                                               : default_profile);
  profile.link = link;
  return profile;
}

exec::Cluster cluster_in(const Arguments& arguments, LinkType link) {
  exec::Cluster cluster;
  if (const std::optional<std::string> path = arguments.text(cluster_option)) {
    arguments.refuse({nodes_option, nics_option}, "cannot go with --cluster, whose file gives the nodes");
    cluster = cluster_of(harness::load_scenario(*path, {}, harness::Threads::optional));
  } else {
    const std::uint64_t nodes = arguments.count(nodes_option, 1, exec::max_ports).value_or(1);
    cluster.nodes = exec::Cluster::alike_nodes(
        nodes, arguments.count(nics_option, 1, exec::max_ports / nodes).value_or(1));
  }
  cluster.link = link;
  cluster.memlock = arguments.size(memlock_option);
  return cluster;
}

exec::Cluster cluster_from(const files::Json& json) {
  exec::Cluster cluster;
  if (json.contains("sources")) {
    std::vector<files::TextFile> sources;
    for (const files::Json& source : files::list_at(json, "sources"))
      sources.push_back(files::decode_text(files::text_at(source, "name"), files::text_at(source, "text")));
    if (sources.empty()) throw files::InputError("its cluster has no file");
    cluster = cluster_of(harness::load_scenario(sources, {}, harness::Threads::optional));
  } else {
    const std::uint64_t nodes = files::integer_at(json, "nodes", 1, exec::max_ports);
    cluster.nodes = exec::Cluster::alike_nodes(
        nodes, files::integer_at(json, "nics", 1, static_cast<std::int64_t>(exec::max_ports / nodes)));
  }
  cluster.link = files::member_named<LinkType>(files::text_at(json, "link"), "link layer");
  if (json.contains("memlock")) cluster.memlock = files::integer_at(json, "memlock", 0);
  return cluster;
}

files::Json cluster_json(const exec::Cluster& cluster) {
  using files::Json;
  Json json = Json::object({{"link", name_of(cluster.link)}});
  if (cluster.sources.empty()) {
    json["nodes"] = std::uint64_t{cluster.nodes.size()};
    json["nics"] = cluster.nodes.front().hardware.nic_count;
  } else {
    json["sources"] = files::list_of(cluster.sources, [](const files::TextFile& source) {
      return Json::object({{"name", source.name}, {"text", source.text}});
    });
  }
  if (cluster.memlock) json["memlock"] = *cluster.memlock;
  return json;
}

}  // namespace verbcheck::cli
