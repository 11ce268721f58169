// A profile, which must come back unchanged from the YAML that is written for it.
#include "fuzz/own_files.hpp"
#include "model/profiles/reader.hpp"
#include "model/profiles/shipped.hpp"
#include "model/profiles/writer.hpp"
#include "support/scratch.hpp"

namespace verbcheck::fuzz {
namespace {

model::Profile profile_in(std::string_view bytes) {
  return model::parse_standalone_profile(files::decode_text("fuzz.yaml", bytes));
}

bool run_profile(std::string_view bytes) {
  const auto profile = unless_refused([&] { return profile_in(bytes); });
  if (!profile) return false;
  const std::string written = model::to_yaml(*profile);
  require(model::to_yaml(profile_in(written)) == written, "a profile that was written reads back the same");
  return true;
}

Inputs profile_seeds() {
  Inputs seeds{tests::content_of("tests/model/profiles/samples/version-1.yaml"),
               model::to_yaml(profile_in("version: 1"))};
  for (const model::ShippedProfile& shipped : model::shipped_profiles()) seeds.emplace_back(shipped.text);
  return seeds;
}

}  // namespace

const Target profile_target{"profile", run_profile, profile_seeds};

}  // namespace verbcheck::fuzz
