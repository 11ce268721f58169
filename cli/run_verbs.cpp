#include "cli/run_verbs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cli/backend.hpp"
#include "cli/interrupt.hpp"
#include "files/quantity.hpp"
#include "model/profiles/catalog.hpp"
#include "model/profiles/writer.hpp"
#include "real/launcher.hpp"
#include "report/version.hpp"

namespace verbcheck::cli {
namespace {

constexpr Option device_option{
    "--device", "NAME[,NAME...]",
    "RDMA devices, assigned in turn to the nodes' NICs (default: the first active)"};
constexpr Option port_option{"--port", "N", "The device's port (default: the first active)"};
constexpr Option gid_option{"--gid-index", "N",
                            "The port's GID (default: RoCEv2 over IPv4, if there is one)"};
constexpr Option mtu_option{"--mtu", "BYTES", "The path MTU (default: the port's)"};
constexpr Option pkey_option{"--pkey-index", "N",
                             "The partition, as an index of the port's P_Keys (default: 0)"};
constexpr Option sl_option{"--sl", "N", "The service level, from 0 to 15"};
constexpr Option traffic_class_option{"--traffic-class", "N",
                                      "The traffic class, from 0 to 255; on RoCEv2, 4 times the DSCP"};
constexpr Option connect_option{"--connect", "HOW",
                                "direct, or cm for librdmacm (default: direct, but cm on iWARP)"};
constexpr Option pin_option{"--pin", "CPU[,CPU...]",
                            "Pin this process's threads to these CPUs in turn, with their memory near them"};
constexpr Option rank_option{"--rank", "N",
                             "Run only node N, counting from 0 (default: the launcher's rank)"};
constexpr Option ranks_option{"--ranks", "N", "How many ranks there are: one for each node"};
constexpr Option rendezvous_option{"--rendezvous", "FILE_OR_HOST:PORT",
                                   "Where ranks meet (default: a file in the current folder)"};
constexpr Option listen_option{"--listen", "HOST", "Rank 0's name or address, for the rendezvous file"};
constexpr Option peer_timeout_option{"--peer-timeout", "TIME",
                                     "How long a rank may be missing or silent (default: 60s)"};

constexpr std::uint32_t most_cpus = 1 << 20;

std::vector<std::string> items_of(const Arguments& arguments, const Option& option) {
  std::vector<std::string> items;
  const std::optional<std::string> list = arguments.text(option);
  if (!list) return items;
  for (const std::string_view item : files::comma_separated(*list)) {
    if (item.empty()) throw files::InputError({std::string(option.name)}, "the list has an empty item");
    items.emplace_back(item);
  }
  return items;
}

std::vector<std::uint32_t> chosen_cpus(const Arguments& arguments) {
  const files::Place place{std::string(pin_option.name)};
  std::vector<std::uint32_t> cpus;
  for (const std::string& item : items_of(arguments, pin_option)) {
    const std::size_t dash = item.find('-', 1);
    const std::int64_t first = files::parse_integer(item.substr(0, dash), place);
    const std::int64_t last =
        dash == std::string::npos ? first : files::parse_integer(item.substr(dash + 1), place);
    if (first < 0 || last < first || last >= most_cpus) {
      throw files::InputError(place, "'" + item + "' is neither a CPU nor a range such as 0-3");
    }
    for (std::int64_t cpu = first; cpu <= last; ++cpu) cpus.push_back(static_cast<std::uint32_t>(cpu));
  }
  return cpus;
}

// By content, since the files may lie at other paths on other machines.
std::string description_of(const RunRequest& request) {
  const Subject& subject = request.subject;
  std::string text = fmt::format("{} repeat {}\n", report::version(), request.repeat);
  for (const files::TextFile& source : subject.scenario.sources) {
    text += fmt::format("{} {}", source.text.size(), source.text);
  }
  for (const harness::Parameter& parameter : subject.scenario.params) {
    text += fmt::format("{}={}\n", parameter.name, parameter.value);
  }
  return text + model::to_yaml({.device = subject.profile.device});
}

real::RunOptions options_for(const RunRequest& request) {
  real::RunOptions options{.profile = request.subject.profile.device,
                           .devices = chosen_devices(request.arguments),
                           .ranks = chosen_ranks(request.arguments),
                           .repeat = request.repeat,
                           .seed = request.seed,
                           .cpus = chosen_cpus(request.arguments),
                           .interrupted = [&flag = interrupt_flag()] { return flag.load(); }};
  if (options.ranks.size > 1) options.ranks.description = description_of(request);
  options.time_limit = request.time_limit.value_or(options.time_limit);
  return options;
}

files::Json facts_json(const real::Facts& facts, const real::RunOptions& options) {
  files::Json device = files::Json::object();
  files::Json host = files::Json::object();
  for (const auto& [name, value] : facts) {
    const bool of_host =
        name == "host" || name == "kernel" || name == "architecture" || name.starts_with("cpu");
    (of_host ? host : device)[name == "host" || name == "device" ? "name" : name] = value;
  }
  return files::Json::object({{"device", device}, {"host", host}, {"ranks", options.ranks.size}});
}

}  // namespace

Options device_options() { return {device_option, port_option, gid_option, mtu_option, pkey_option}; }

real::DeviceChoice chosen_devices(const Arguments& arguments) {
  real::DeviceChoice choice{items_of(arguments, device_option), arguments.count(port_option, 1, 255),
                            arguments.count(gid_option, 0, 255)};
  if (const std::optional<ByteCount> mtu = arguments.size(mtu_option)) {
    if (*mtu < 256 || *mtu > 4096 || (*mtu & (*mtu - 1)) != 0) {
      throw files::InputError({std::string(mtu_option.name)}, "an MTU is 256, 512, 1024, 2048 or 4096");
    }
    choice.mtu = static_cast<std::uint32_t>(*mtu);
  }
  choice.pkey_index = arguments.count(pkey_option, 0, 65535);
  choice.service_level = arguments.count(sl_option, 0, 15);
  choice.traffic_class = arguments.count(traffic_class_option, 0, 255);
  if (const auto how = arguments.one_of(connect_option, {"direct", "cm"}))
    choice.connect = *how == "cm" ? real::ConnectMode::cm : real::ConnectMode::direct;
  return choice;
}

std::optional<model::Profile> shipped_profile_of(const real::Probe& probe) {
  // Soft-RoCE has no vendor, and says so with this number.
  if (probe.device.at("vendor_id") != "0xffffff") return std::nullopt;
  return model::find_profile("soft-roce");
}

Options verbs_options() {
  Options options = device_options();
  options.insert(options.end(), {sl_option, traffic_class_option, connect_option, pin_option, rank_option,
                                 ranks_option, rendezvous_option, listen_option, peer_timeout_option});
  return options;
}

DeviceTraits verbs_device(const Arguments& arguments, const DeviceTraits& wanted) {
  const real::Probe probe = real::probe(chosen_devices(arguments), real::Effort::guarantees);
  DeviceTraits device = probe.traits;
  const std::optional<model::Profile> shipped = shipped_profile_of(probe);
  device.habits = shipped                       ? shipped->device.habits
                  : probe.link == LinkType::efa ? probe.traits.habits
                                                : wanted.habits;
  device.habits.completes_unacknowledged |= probe.traits.habits.completes_unacknowledged;
  device.habits.reads_need_remote_write |= probe.traits.habits.reads_need_remote_write;

  // The backend enforces these, even where the device would allow more.
  device.habits.frees_slots_unpolled = wanted.habits.frees_slots_unpolled;
  device.habits.refuses_unaligned_atomics = wanted.habits.refuses_unaligned_atomics;
  device.habits.keeps_entries_of_dead_qps &= wanted.habits.keeps_entries_of_dead_qps;
  device.habits.reuses_queue_pairs &= wanted.habits.reuses_queue_pairs;
  device.features -=
      Features{Feature::reads,     Feature::atomics,       Feature::fence,         Feature::unsignaled,
               Feature::solicited, Feature::inline_writes, Feature::send_immediate} -
      wanted.features;
  for (const auto limit :
       {&Limits::max_inline, &Limits::max_gather, &Limits::max_rdma_gather, &Limits::max_regions}) {
    device.limits.*limit = std::min(device.limits.*limit, wanted.limits.*limit);
  }
  device.limits.max_message = std::min(device.limits.max_message, wanted.limits.max_message);
  // Memory is then registered with relaxed ordering.
  if (!wanted.guarantees.has(Guarantee::write_order))
    device.guarantees -= {Guarantee::write_order, Guarantee::line_order};
  return device;
}

std::vector<Remark> verbs_refusals(const Layout& layout, const DeviceTraits& device) {
  return real::refusals(layout, device);
}

real::RankPlan chosen_ranks(const Arguments& arguments) {
  constexpr std::uint64_t most = std::numeric_limits<std::int32_t>::max();
  const real::RankFlags flags{arguments.count(rank_option, 0, most), arguments.count(ranks_option, 1, most),
                              arguments.text(rendezvous_option).value_or(""),
                              arguments.text(listen_option).value_or("")};
  real::RankPlan plan = real::plan_ranks(flags, [](const char* name) { return std::getenv(name); });
  if (plan.size == 1 && !flags.size) {
    arguments.refuse({rendezvous_option, listen_option},
                     "needs --rank and --ranks, or a launcher such as mpirun");
  }
  plan.patience = arguments.time(peer_timeout_option).value_or(plan.patience);
  return plan;
}

bool is_first_rank(const Arguments& arguments) { return chosen_ranks(arguments).rank == 0; }

Arguments as_rank(Arguments arguments, std::size_t rank, std::size_t count) {
  const real::RankPlan plan = chosen_ranks(arguments);
  arguments.values[std::string(rank_option.name)] = {std::to_string(rank)};
  arguments.values[std::string(ranks_option.name)] = {std::to_string(count)};
  if (!plan.file.empty()) arguments.values[std::string(rendezvous_option.name)] = {plan.file};
  return arguments;
}

BackendRun run_verbs(const RunRequest& request) { return run_verbs(request, {}); }

BackendRun run_verbs(const RunRequest& request, const real::Agreement& agree) {
  on_stop(nullptr);  // Ranks must agree on the end, so each ends by itself.
  const real::RunOptions options = options_for(request);
  const real::Facts facts = real::identify(options.devices);
  BackendRun run{.result = real::run(request.subject.program(), options, agree)};
  run.where = fmt::format("{} port {}", facts.at("device"), facts.at("port"));
  if (options.ranks.size > 1) run.where += " with " + files::counted(options.ranks.size, "rank");
  run.facts = facts_json(facts, options);
  run.reports = options.ranks.rank == 0;
  return run;
}

}  // namespace verbcheck::cli
