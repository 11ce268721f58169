// Picks the scenario and the device that a command works on.
#pragma once

#include "cli/command.hpp"
#include "report/subject.hpp"
#include "transport/run_result.hpp"

namespace verbcheck::cli {

using report::Subject;

harness::Settings settings_in(const Arguments& arguments);

// The first operand, as --set, --profile, --assume and --without change it.
Subject load_subject(const Arguments& arguments);

// The same, from sources that have been read before. `extra` comes after --set.
Subject load_subject(const Arguments& arguments, const std::vector<files::TextFile>& sources,
                     const harness::Settings& extra);

// What an entry of the scenario's `expect` list is about. The entry overrides the arguments.
Subject load_subject(const Arguments& arguments, const harness::Scenario& scenario,
                     const harness::Expectation& entry);

// Throws an InputError that names each of `refusals` at its step, if there are any.
void refuse(const Subject& subject, const std::vector<Remark>& refusals);

// Refuses what the profile does not support.
void require_support(const Subject& subject);

}  // namespace verbcheck::cli
