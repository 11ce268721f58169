#include "model/profiles/profile.hpp"

namespace verbcheck::model {

Spellings spellings(Basis) {
  static constexpr std::string_view names[] = {"assumed", "documented", "probed", "fitted", "undetermined"};
  return names;
}

Origin Profile::origin_of(const std::string& key) const {
  const auto found = origins.find(key);
  return found == origins.end() ? Origin{} : found->second;
}

Profile adjusted(Profile profile, Guarantees assume, Guarantees without) {
  const Guarantees before = profile.device.guarantees;
  const Guarantees after = (before | assume) - without;
  for (const Guarantee guarantee : all_of<Guarantee>()) {
    if (before.has(guarantee) != after.has(guarantee)) {
      profile.origins.erase("guarantees." + std::string(name_of(guarantee)));
    }
  }
  profile.device.guarantees = after;
  return profile;
}

}  // namespace verbcheck::model
