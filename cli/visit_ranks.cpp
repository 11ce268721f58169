#include "cli/visit_ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/run_verbs.hpp"
#include "model/profiles/catalog.hpp"
#include "real/ranks/team.hpp"
#include "report/version.hpp"

namespace verbcheck::cli {
namespace {

using files::Json;

// The benchmarks ask only for what their profile has. The probed one would not do, since all ranks must have
// the same.
std::string benchmark_profile(const real::Probe& probe) {
  if (probe.link == LinkType::efa) return "efa";
  if (probe.link == LinkType::iwarp) return "intel-e810-iwarp";
  const std::optional<model::Profile> shipped = shipped_profile_of(probe);
  return shipped ? shipped->device.name : default_profile;
}

// A GID names a port in the whole cluster.
Json describe_end(const real::Probe& probe) {
  return Json::object({{"host", probe.device.at("host")},
                       {"gid", probe.device.at("gid")},
                       {"profile", benchmark_profile(probe)},
                       {"message_size", probe.traits.limits.max_message},
                       {"send_size", probe.traits.limits.max_send_size}});
}

// With a list of devices, the second node of a run takes the second.
Json describe_second_end(const Arguments& arguments, const real::Probe& first) {
  real::DeviceChoice choice = chosen_devices(arguments);
  if (choice.names.size() < 2) return describe_end(first);
  choice.names.erase(choice.names.begin());
  return describe_end(real::probe(choice, real::Effort::guarantees));
}

std::vector<Json> gather(const real::RankPlan& plan, const Json& own) {
  real::Team team(plan);
  team.assemble([] { return interrupt_flag().load(); }, [](const real::Envelope&) { return false; });
  std::vector<Json> all;
  for (const std::string& text : team.all_gather(files::json_text(own)))
    all.push_back(files::parse_json({"a message of another rank", text}));
  return all;
}

std::vector<std::size_t> spread_out(const std::vector<Json>& ends) {
  std::set<std::string> hosts;
  std::set<std::string> ports;
  std::vector<std::pair<bool, bool>> shares;
  for (const Json& end : ends) {
    const bool shares_port = !ports.insert(end.at("gid").get<std::string>()).second;
    shares.emplace_back(shares_port, !hosts.insert(end.at("host").get<std::string>()).second);
  }
  std::vector<std::size_t> order(ends.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t rank) { return shares[rank]; });
  return order;
}

}  // namespace

Survey survey_ranks(const Arguments& arguments, const real::Probe& probe, std::int64_t most_iterations) {
  real::RankPlan plan = chosen_ranks(arguments);
  plan.description = fmt::format("{} visit {}", report::version(), most_iterations);
  std::vector<Json> ends =
      gather(plan, plan.rank == 0 ? describe_end(probe) : describe_second_end(arguments, probe));
  if (plan.size == 1) ends.push_back(describe_second_end(arguments, probe));

  const std::vector<std::size_t> order = spread_out(ends);
  const Json& first = ends[order[0]];
  const Json& second = ends[order[1]];
  const std::string profile = first.at("profile").get<std::string>();
  const Limits enforced = model::find_profile(profile).device.limits;
  const auto least = [&](const char* key, std::int64_t most) {
    return std::min({most, first.at(key).get<std::int64_t>(), second.at(key).get<std::int64_t>()});
  };
  return {.place = static_cast<std::size_t>(std::ranges::find(order, plan.rank) - order.begin()),
          .is_loopback = first.at("gid") == second.at("gid"),
          .profile = profile,
          .limits = {most_iterations, least("message_size", static_cast<std::int64_t>(enforced.max_message)),
                     least("send_size", enforced.max_send_size)}};
}

}  // namespace verbcheck::cli
