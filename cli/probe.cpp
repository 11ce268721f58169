#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/run_verbs.hpp"
#include "files/output.hpp"
#include "model/profiles/catalog.hpp"
#include "model/profiles/writer.hpp"

namespace verbcheck::cli {
namespace {

constexpr Option probed_profile_output = output_option(OutputKind::probed_profile);

constexpr const char* probed_values[] = {
    "guarantees.line-order", "features.reads",         "features.atomics",    "features.uc",
    "features.ud",           "features.srq",           "limits.max_inline",   "limits.max_gather",
    "limits.max_send_depth", "limits.max_recv_depth",  "limits.max_cq_depth", "limits.max_reads",
    "limits.max_regions",    "limits.max_message",     "limits.max_datagram", "limits.max_rdma_gather",
    "limits.max_srq_depth",  "features.memory-windows"};

int probe(const Arguments& arguments) {
  const std::string path = arguments.text(probed_profile_output).value_or("-");
  const real::DeviceChoice choice = chosen_devices(arguments);
  if (choice.names.size() > 1) throw files::InputError({"--device"}, "a profile is of one device");
  const real::Probe found = real::probe(choice);
  const model::Profile base = model::find_profile("rc");
  on_stop(nullptr);
  files::write_output(path, model::to_yaml(probed_profile(found), base));
  if (!files::is_standard_output(path)) {
    say(arguments, fmt::format("Wrote the profile of {} to {}. Its costs are still those of rc: `verbcheck "
                               "calibrate` fits them.\n",
                               found.device.at("device"), path));
  }
  return exit_status::pass;
}

}  // namespace

model::Profile probed_profile(const real::Probe& probe) {
  model::Profile profile = model::find_profile("rc");
  const real::Facts& facts = probe.device;
  profile.description = fmt::format("{} (firmware {}) of {}, as probed.", facts.at("device"),
                                    facts.at("firmware"), facts.at("host"));
  profile.device = probe.traits;
  profile.link = probe.link;
  profile.probe = {probe.device, probe.queried, probe.granted};
  for (const char* key : probed_values) profile.origins[key] = {model::Basis::probed};
  if (const std::optional<model::Profile> shipped = shipped_profile_of(probe)) {
    profile.device.habits = shipped->device.habits;
    for (const auto& [key, origin] : shipped->origins) {
      if (key.starts_with("habits.")) profile.origins[key] = origin;
    }
  }
  return profile;
}

Command probe_command() {
  Options options = device_options();
  options.insert(options.begin(), probed_profile_output);
  return {
      "probe",
      "Write a profile from a real device",
      "The profile starts from rc. It gains only the guarantees that the device reports, loses the features "
      "that it lacks, and records its limits as queried and as granted. Nothing is sent over the network.",
      {},
      options,
      {{"verbcheck probe -o cluster.yaml", "Describe the first active device"},
       {"verbcheck probe --device mlx5_1", "Print the profile of another"}},
      probe};
}

}  // namespace verbcheck::cli
