// A scenario file, validated and compiled. Every function here throws files::InputError for bad input.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/text.hpp"
#include "harness/edition.hpp"
#include "harness/expectation.hpp"
#include "transport/program.hpp"

namespace verbcheck::harness {

struct Parameter {
  std::string name;
  std::int64_t value = 0;  // A time counts picoseconds, and a rate bits a second.
  std::string text;        // The value as a Setting takes it back: "128", "720ns".

  bool operator==(const Parameter&) const = default;
};

struct Scenario {
  std::shared_ptr<const Program> program;
  std::string description;
  std::optional<ProfileName> profile;  // Without one, the profile is rc.
  Guarantees assume;
  std::vector<Parameter> params;
  std::vector<Expectation> expect;

  // Every file that was read, the scenario's own first. With the same settings, load_scenario makes the same
  // program from these alone.
  std::vector<files::TextFile> sources;
};

// "NAME=VALUE", as `--set` takes it.
Setting parse_setting(std::string_view text);

// A file that only describes a cluster needs none.
enum class Threads : std::uint8_t { required, optional };

// `path` may be "-". Of two settings of one parameter, the later wins.
Scenario load_scenario(const std::string& path, const Settings& settings = {},
                       Threads threads = Threads::required);

// Never reads the disk: the first of `sources` is the scenario, and what it includes must be among the rest.
Scenario load_scenario(const std::vector<files::TextFile>& sources, const Settings& settings = {},
                       Threads threads = Threads::required, Edition edition = Edition::current);

// The JSON Schema of scenario files, for editors.
std::string scenario_schema();

}  // namespace verbcheck::harness
