#include "cli/exec/cluster.hpp"

#include <fmt/core.h>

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

std::uint64_t size_in(const files::Json& json, const std::string& key, std::int64_t least,
                      std::int64_t most) {
  const std::int64_t size = json.at(key).integer();
  if (size < least || size > most) throw files::InputError(fmt::format("{} is {}", key, size));
  return size;
}

}  // namespace

exec::Cluster cluster_in(const Arguments& arguments) {
  exec::Cluster cluster;
  if (const std::optional<std::string> path = arguments.text(cluster_option)) {
    arguments.refuse({nodes_option, nics_option}, "cannot go with --cluster, whose file gives the nodes");
    cluster = cluster_of(harness::load_scenario(*path, {}, harness::Threads::optional));
  } else {
    const std::uint64_t nodes = arguments.count(nodes_option, 1, exec::max_ports).value_or(1);
    cluster.nodes = exec::Cluster::alike_nodes(
        nodes, arguments.count(nics_option, 1, exec::max_ports / nodes).value_or(1));
  }
  if (const auto link = arguments.one_of(link_layer_option, spellings(exec::LinkLayer{})))
    cluster.link = *named<exec::LinkLayer>(*link);
  cluster.memlock = arguments.size(memlock_option);
  return cluster;
}

exec::Cluster cluster_from(const files::Json& json) {
  exec::Cluster cluster;
  if (json.find("sources")) {
    std::vector<files::TextFile> sources;
    for (const files::Json& source : json.at("sources").items())
      sources.push_back(files::decode_text(source.at("name").text(), source.at("text").text()));
    if (sources.empty()) throw files::InputError("its cluster has no file");
    cluster = cluster_of(harness::load_scenario(sources, {}, harness::Threads::optional));
  } else {
    const std::uint64_t nodes = size_in(json, "nodes", 1, exec::max_ports);
    cluster.nodes = exec::Cluster::alike_nodes(
        nodes, size_in(json, "nics", 1, static_cast<std::int64_t>(exec::max_ports / nodes)));
  }
  const std::string link = json.at("link").text();
  const std::optional<exec::LinkLayer> layer = named<exec::LinkLayer>(link);
  if (!layer) throw files::InputError(files::unknown_name("link layer", link, spellings(exec::LinkLayer{})));
  cluster.link = *layer;
  if (json.find("memlock"))
    cluster.memlock = size_in(json, "memlock", 0, std::numeric_limits<std::int64_t>::max());
  return cluster;
}

files::Json cluster_json(const exec::Cluster& cluster) {
  using files::Json;
  Json json = Json::object({{"link", name_of(cluster.link)}});
  if (cluster.sources.empty()) {
    json.set("nodes", std::uint64_t{cluster.nodes.size()})
        .set("nics", cluster.nodes.front().hardware.nic_count);
  } else {
    json.set("sources", Json::list_of(cluster.sources, [](const files::TextFile& source) {
               return Json::object({{"name", source.name}, {"text", source.text}});
             }));
  }
  if (cluster.memlock) json.set("memlock", *cluster.memlock);
  return json;
}

}  // namespace verbcheck::cli
