// A scenario together with the device that it is tried on.
#pragma once

#include "verbcheck/cli/command.hpp"
#include "verbcheck/harness/scenario.hpp"
#include "verbcheck/model/profiles/profile.hpp"
#include "verbcheck/transport/run_result.hpp"

namespace verbcheck::cli {

struct Subject {
  harness::Scenario scenario;
  harness::Settings settings;  // What the scenario was loaded with.
  model::Profile profile;      // With the guarantees that are assumed and taken away.
  Guarantees declared;         // The profile's own guarantees.

  const Program& program() const { return *scenario.program; }
  const std::string& file() const { return scenario.sources.front().name; }
};

harness::Settings settings_in(const Arguments& arguments);

// The first operand, as --set, --profile, --assume and --without change it.
Subject load_subject(const Arguments& arguments);

// The same, from sources that have been read before. `extra` comes after --set.
Subject load_subject(const Arguments& arguments, const std::vector<files::TextFile>& sources,
                     const harness::Settings& extra);

// What an entry of the scenario's `expect` list is about. The arguments override the entry.
Subject load_subject(const Arguments& arguments, const harness::Scenario& scenario,
                     const harness::Expectation& entry);

// Throws an InputError that names each of `refusals` at its step, if there are any.
void refuse(const Program& program, const std::vector<Remark>& refusals);

// Refuses what the profile does not support.
void require_support(const Subject& subject);

}  // namespace verbcheck::cli
