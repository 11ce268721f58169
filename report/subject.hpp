// A scenario together with the device that it is tried on.
#pragma once

#include "files/spelling.hpp"
#include "harness/scenario.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::report {

struct Subject {
  harness::Scenario scenario;
  harness::Settings settings;  // What the scenario was loaded with.
  model::Profile profile;      // With the guarantees that are assumed and taken away.
  Guarantees declared;         // The profile's own guarantees.

  const Program& program() const { return *scenario.program; }
  const std::string& file() const { return scenario.sources.front().name; }

  // The scenario's file alone, for Site::none.
  files::Place place(Site site) const;

  // "rc", or "rc with line-order, without write-once".
  std::string device_label() const;

  // "x = 1, y = 0"
  std::string outcome_text(const Outcome& outcome) const;
};

template <class Enum>
files::Names names_in(EnumSet<Enum> set) {
  files::Names names;
  for (const Enum member : all_of<Enum>()) {
    if (set.has(member)) names.push_back(name_of(member));
  }
  return names;
}

}  // namespace verbcheck::report
